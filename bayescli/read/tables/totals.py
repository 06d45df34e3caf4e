"""Rows that are labelled as totals or subtotals: left out if they add up, and else refused."""

import math
import re
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress

import numpy as np

from bayescli.core.numerics.arrays import Array
from bayescli.errors import BayesError
from bayescli.read.tables.cells import OUTCOMES, Marks, either_way_mark, kind_of, usual_kind
from bayescli.read.tables.chunks import Cells, Chunk, Coded, File
from bayescli.read.tables.coverage import SUMMING_ERROR, Claim, Coverage
from bayescli.read.tables.fields import BadCellError, LabelReader
from bayescli.read.tables.total_labels import TOTAL, Labelled, TotalLabels
from bayescli.text import counted, listing, quoted

_AVERAGE = re.compile(r"mean|average", re.IGNORECASE)
_TELLING_SUM = 100
"""A lone smaller count equals the sum of the others too often by chance."""
_FEWEST_WITH_A_TOTAL = 3
"""Two rows and their sum."""
_MOST_OPEN = 20
"""Totals that await the rows below them. Headings nest less deeply, so among more, some are no sums."""
_MOST_NAMED = 3
_RARE = 0.01
"""Where it cannot be checked, a label on a larger share of the rows is taken for data."""
_UNCHECKED = "cannot be checked, since no column of numbers is used"


class Totals:
    """`measures` holds the position and the reader of each used column of numbers or outcomes, by its role."""

    def __init__(
        self,
        file: File,
        measures: Mapping[str, tuple[int, LabelReader]],
        choice: str | None,
        exempt: Mapping[int, Collection[str]],
    ) -> None:
        self._file, self._roles, self._drops_any = file, list(measures), choice == "drop"
        self.labels = None if choice == "keep" else TotalLabels(file.delimiter, exempt)
        self._columns = list(measures.values())
        # The kinds of label that mean a total here. The others do if their first row adds up.
        self._sure = {TOTAL} if measures or self._drops_any else set()
        if not measures:
            kinds = enumerate(map(usual_kind, zip(*file.sample)))
            self._columns = [(position, LabelReader()) for position, kind in kinds if kind == "number"]
        self._sums = np.zeros(len(self._columns) + 1)
        self._edges = np.zeros((1, len(self._sums)))
        self._ends: dict[str, list[float]] = {}
        self._open: list[Claim] = []
        self._undecided: dict[str, Claim] = {}
        """By kind: its only row so far, which was kept as data but may yet prove to head the rows below it."""
        self._kept: list[Claim] = []
        """Those of them that stand at an end, as a total would."""
        self._named: list[Claim] = []
        self._any_telling = False
        self._has_all_sums = True
        self.dropped = 0

    def span_in(self, data: bytes) -> tuple[int, int] | None:
        """The stretch of a text of which every column is needed."""
        assert self.labels
        span = self.labels.span_in(data)
        needs_unused_sums = not self._roles and self._columns and (span or self._awaits_totals())
        return (0, len(data)) if needs_unused_sums else span

    def _awaits_totals(self) -> bool:
        return not self._drops_any and bool(self._sure or TOTAL in self._undecided)

    def add(self, chunk: Chunk, values: dict[str, Cells]) -> None:
        """Rows of data, with their used columns as they were interpreted."""
        columns = [column for role in self._roles if isinstance(column := values[role], np.ndarray)]
        self._ends.setdefault("first", [column[0] for column in columns])
        self._ends["last"] = [column[-1] for column in columns]
        if not self._roles and self._awaits_totals() and self._has_every_number(chunk):
            columns = self._numbers(chunk, [])
        self._has_all_sums &= len(columns) == len(self._columns)
        self._sums[-1] += chunk.rows
        with np.errstate(all="ignore"):
            for position, column in enumerate(columns):
                total = column.sum()
                self._sums[position] += total if total == total else np.nansum(column)

    def _has_every_number(self, chunk: Chunk) -> bool:
        return all(position in chunk.columns for position, _ in self._columns)

    def without_totals(self, chunk: Chunk, selected: Callable[[Chunk], Array]) -> Chunk:
        """`selected` tells the rows that --where keeps. The totals among the others need not add up."""
        if not self.labels or not chunk.may_hold_totals or not (found := self.labels.rows_in(chunk)):
            return chunk
        found = {row: labelled for row, labelled in found.items() if self._may_be_total(chunk, row, labelled)}
        passing = selected(chunk)
        with np.errstate(all="ignore"):
            numbers = np.stack([*self._numbers(chunk, list(found)), np.ones(chunk.rows)], axis=1)
            for kind in dict.fromkeys(labelled.kind for labelled in found.values() if labelled.kind not in self._sure):
                self._settle(kind, chunk, numbers, found, passing)
            if not (rows := [row for row, labelled in found.items() if labelled.kind in self._sure]):
                return chunk
            coverage = self._coverage(chunk, numbers, rows)
            self._open = [claim for claim in self._open if not claim.reaches_any_of(coverage.edges)]
            for row in filter(passing.__getitem__, rows):
                self._leave_out(self._claim(chunk, row, found[row].label, numbers, coverage), row, coverage)
        self._edges = coverage.recent_edges()
        return chunk.take(np.delete(np.arange(chunk.rows), rows))

    def _cells(self, chunk: Chunk, row: int) -> list[str]:
        """The row's texts in the summed columns; empty where the file has parsed a number itself."""
        columns = [chunk.columns.get(position) for position, _ in self._columns]
        return [c.values[c.codes[row]].strip() if isinstance(c, Coded) else "" for c in columns]

    def _may_be_total(self, chunk: Chunk, row: int, labelled: Labelled) -> bool:
        """Not if it has an outcome such as `yes` where a sum would be."""
        has_outcome = any(kind_of(cell) == "outcome" for cell in self._cells(chunk, row))
        return not has_outcome or (self._drops_any and labelled.kind == TOTAL)

    def _numbers(self, chunk: Chunk, labelled: list[int]) -> list[Array]:
        """Whatever is no number is NaN here; it is refused when its row is read as data."""
        columns = []
        for position, reader in self._columns:
            column = reader.blanked(chunk.columns.get(position, np.full(chunk.rows, np.nan)))
            if isinstance(column, Coded):
                # The data settle the decimal mark, which a total alone may leave in doubt.
                with suppress(BadCellError):
                    reader.read(column.keep(np.delete(np.arange(chunk.rows), labelled)))
                column = np.array([_number(text, reader.marks) for text in column.values])[column.codes]
            columns.append(column)
        return columns

    def _coverage(self, chunk: Chunk, numbers: Array, totals: list[int]) -> Coverage:
        summed = {position for position, _ in self._columns}
        labels = [c for position, c in chunk.columns.items() if isinstance(c, Coded) and position not in summed]
        return Coverage(labels, numbers, totals, self._sums, self._edges)

    def _claim(self, chunk: Chunk, row: int, label: str, numbers: Array, coverage: Coverage) -> Claim:
        stated = np.append(numbers[row, :-1], np.nan)
        slack = [_last_digit(text, value) for text, value in zip(self._cells(chunk, row), stated)]
        return Claim(label, chunk.place(row), stated, np.array([*slack, 0]), coverage.running[row].copy())

    def _settle(self, kind: str, chunk: Chunk, numbers: Array, found: dict[int, Labelled], selected: Array) -> None:
        """Whether a kind of label that may be data means totals in this file, as its first row shows."""
        assert self.labels
        rows = [row for row, labelled in found.items() if labelled.kind == kind]
        totals = [row for row, labelled in found.items() if labelled.kind in (kind, *self._sure)]
        coverage = self._coverage(chunk, numbers, totals)
        claim = self._claim(chunk, rows[0], found[rows[0]].label, numbers, coverage)
        is_first, is_last = not claim.above[-1], rows[0] == chunk.rows - 1
        is_rare = len(rows) <= max(1, _RARE * chunk.rows)
        is_checkable = self._has_all_sums and self._has_every_number(chunk)
        if kind in self._undecided:
            self._refuse_if_heading(self._undecided.pop(kind), coverage.edges)
        elif claim.is_telling() and (_adds_up(claim, rows[0], coverage, is_last) or self._are_margins(numbers, rows)):
            self._sure.add(kind)
            return
        elif kind == TOTAL and is_rare and not is_checkable and selected[rows[0]]:
            raise self._refusal(claim, _UNCHECKED)
        elif claim.is_telling() and len(rows) == 1 and selected[rows[0]]:
            self._undecided[kind] = claim._replace(above=claim.above + np.nan_to_num(numbers[rows[0]]))
            self._kept += [claim] if is_first or is_last else []
            return
        self.labels.take_as_data(kind)

    def _are_margins(self, numbers: Array, rows: list[int]) -> bool:
        """Whether the rows together, or the last alone, sum up a file whose other rows have mostly gone by."""
        labelled = np.nan_to_num(numbers[rows, :-1])
        others = self._sums[:-1] + np.nansum(np.delete(numbers, rows, axis=0)[:, :-1], axis=0)
        together_and_last = np.stack([labelled.sum(axis=0), labelled[-1]])
        is_sum = bool(np.isclose(together_and_last, others, rtol=SUMMING_ERROR, atol=0).all(axis=1).any())
        return is_sum and self._sums[-1] > len(numbers)

    def _refuse_if_heading(self, claim: Claim, edges: Array) -> None:
        if claim.reaches_any_of(edges, fewest_rows=2):
            raise BayesError(
                f"{self._file.name}, {claim.place}, is labelled {quoted(claim.label)} and is the sum of the rows "
                "below; leave such rows out with --lines or --where, or give --totals keep if they are data"
            )

    def _leave_out(self, claim: Claim, row: int, coverage: Coverage) -> None:
        self.dropped += 1
        self._named = [*self._named, claim][:_MOST_NAMED]
        self._any_telling |= claim.is_telling()
        if not self._drops_any and not coverage.confirms(claim, row):
            self._open.append(claim)
            if len(self._open) > _MOST_OPEN:
                raise self._refusal(self._open[_MOST_OPEN // 2])

    def _refusal(self, claim: Claim, fault: str = "is not the sum of the rows that it covers") -> BayesError:
        return BayesError(
            f"{self._file.name}, {claim.place}, is labelled {quoted(claim.label)} but {fault}; "
            "give --totals drop to leave such rows out, or --totals keep if they are data"
        )

    def conclude(self) -> list[str]:
        """Once all rows are in: refuses a total that did not add up, and gives the warnings."""
        name, end = self._file.name, self._sums[None]
        with np.errstate(all="ignore"):
            if unsettled := [claim for claim in self._open if not claim.reaches_any_of(end)]:
                raise self._refusal(unsettled[0])
            for claim in self._undecided.values():
                self._refuse_if_heading(claim, end)
        if TOTAL in self._undecided and not self._has_all_sums:
            raise self._refusal(self._undecided[TOTAL], _UNCHECKED)
        if self.dropped > 1 and not self._any_telling and not self._drops_any:
            raise self._refusal(self._named[0], "holds only zeros and ones, as data would")
        warnings = [
            f"{name}, {c.place}, is labelled {quoted(c.label)} but is no sum, so it is kept" for c in self._kept
        ]
        if self.dropped:
            places = listing(claim.place for claim in self._named) + (", ..." if self.dropped > _MOST_NAMED else "")
            rows = "the totals row" if self.dropped == 1 else counted(self.dropped, "totals row")
            warnings.append(f"left out {rows} ({name}, {places})")
        return warnings

    def suspicions(self) -> list[str]:
        """Warnings of rows that were used as data, and have no total's label, but look like summaries."""
        name, sample = self._file.name, self._file.sample
        if not self._roles or not self.labels or self._sums[-1] < _FEWEST_WITH_A_TOTAL:
            return []
        cure = "it is used as data, so leave it out if it is"
        labels = [cell.strip() for cells in sample for cell in cells if _AVERAGE.fullmatch(cell.strip())]
        if 0 < 2 * len(labels) < len(sample):
            return [f"the row {quoted(labels[0])} of {name} may be a summary of others; {cure}"]
        for end, row in self._ends.items():
            values = list(map(float, row))
            telling = sum(values) >= _TELLING_SUM or (len(values) > 1 and min(values) > 1)
            if telling and all(math.isclose(2 * value, total) for value, total in zip(values, self._sums)):
                return [f"the {end} row of {name} equals the sum of the others and may be a total; {cure}"]
        return []


def _adds_up(claim: Claim, row: int, coverage: Coverage, is_last: bool) -> bool:
    # One number may well equal that of one other row.
    if coverage.confirms(claim, row, fewest_rows=1 if len(claim.numbers()) > 1 else 2):
        return True
    return is_last and claim.above[-1] > 1 and bool(claim.agrees_with(claim.above).any())


def _number(text: str, marks: Marks | None) -> float:
    """Where the data have shown no mark they are whole, so one in their total groups thousands."""
    if marks is None and (mark := either_way_mark(text)):
        text = text.replace(mark, "")
    elif marks is None and "," in text:
        marks = Marks.with_decimal(",") if Marks().read(text) is None else None
    value = (marks or Marks()).read(text)
    return OUTCOMES.get(text.strip().lower(), math.nan) if value is None else value


def _last_digit(text: str, value: float) -> float:
    """How far a total may be off, because a spreadsheet rounds it to the digits shown."""
    decimals = re.search(r"[.,](\d+)$", text)
    return 10.0 ** -len(decimals[1]) if decimals and value % 1 else 0.0
