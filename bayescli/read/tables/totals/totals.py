"""Rows of totals or subtotals: left out if they add up, and refused if they are so labelled and do not."""

from collections.abc import Callable

import numpy as np

from bayescli.core.numerics.arrays import Array
from bayescli.errors import BayesError
from bayescli.read.tables.cells import kind_of
from bayescli.read.tables.chunks import Chunk, Coded, File
from bayescli.read.tables.totals.coverage import Claim, Coverage
from bayescli.read.tables.totals.labels import TOTAL, Labelled, TotalLabels
from bayescli.read.tables.totals.rollups import NULLS, rolled_up_rows
from bayescli.read.tables.totals.sums import RunningSums
from bayescli.text import counted, listing, quoted

_MOST_OPEN = 20
"""Totals that await the rows below them. Headings nest less deeply, so among more, some are no sums."""
_MOST_NAMED = 3
_RARE = 0.01
"""Where it cannot be checked, a label on a larger share of the rows is taken for data."""
_UNCHECKED = "cannot be checked, since no column of numbers is used"


class Totals:
    """Those of one file. `drops_any` is --totals drop."""

    def __init__(self, file: File, labels: TotalLabels, sums: RunningSums, drops_any: bool) -> None:
        self._name, self._labels, self._sums, self._drops_any = file.name, labels, sums, drops_any
        self._seeks_rollups = file.is_small and sums.are_used and not labels.are_asked_for()
        self._sure = {TOTAL} if sums.are_used or drops_any else set()
        """The kinds of label that mean a total here. The others do if their first row adds up."""
        self._edges = np.zeros((1, len(sums.so_far)))
        """The running sums at the start, and at the latest totals."""
        self._open: list[Claim] = []
        """Rows that were left out, and have yet to add up."""
        self._undecided: dict[str, Claim] = {}
        """By kind: its only row so far, which was kept as data but may yet prove to head the rows below it."""
        self._kept: list[Claim] = []
        """Those of them that stand at an end, as a total would."""
        self._first_left_out: Claim | None = None
        self._any_telling = False
        self._places: list[str] = []
        self.dropped = 0

    @property
    def awaits_sums(self) -> bool:
        return not self._drops_any and bool(self._sure or TOTAL in self._undecided)

    def span_in(self, data: bytes) -> tuple[int, int] | None:
        """The stretch of a text of which every column is needed."""
        if self._seeks_rollups:
            return 0, len(data)
        span = self._labels.span_in(data)
        needs_unused_sums = not self._sums.are_used and self._sums.positions and (span or self.awaits_sums)
        return (0, len(data)) if needs_unused_sums else span

    def without_totals(self, chunk: Chunk, selected: Callable[[Chunk], Array]) -> Chunk:
        """`selected` tells the rows that --where keeps. The totals among the others need not add up."""
        chunk = self._without_labelled(chunk, selected)
        return self._without_rollups(chunk) if self._seeks_rollups and chunk.rows else chunk

    def _without_rollups(self, chunk: Chunk) -> Chunk:
        labels = self._label_columns(chunk)
        if all(NULLS.isdisjoint(map(str.strip, column.values)) for column in labels):
            return chunk
        with np.errstate(all="ignore"):
            rows = rolled_up_rows(labels, np.nan_to_num(np.stack(self._sums.numbers(chunk, []), axis=1)))
        for row in rows:
            self._count(chunk.place(row), is_telling=True)
        return chunk.take(np.delete(np.arange(chunk.rows), rows)) if rows else chunk

    def _without_labelled(self, chunk: Chunk, selected: Callable[[Chunk], Array]) -> Chunk:
        if not chunk.may_hold_totals or not (found := self._labels.rows_in(chunk)):
            return chunk
        found = {row: labelled for row, labelled in found.items() if self._may_be_total(chunk, row, labelled)}
        passing = selected(chunk)
        with np.errstate(all="ignore"):
            numbers = np.stack([*self._sums.numbers(chunk, list(found)), np.ones(chunk.rows)], axis=1)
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

    def _may_be_total(self, chunk: Chunk, row: int, labelled: Labelled) -> bool:
        """Not if it has an outcome such as `yes` where a sum would be."""
        has_outcome = "outcome" in map(kind_of, self._sums.texts(chunk, row))
        return not has_outcome or (self._drops_any and labelled.kind == TOTAL)

    def _label_columns(self, chunk: Chunk) -> list[Coded]:
        summed = set(self._sums.positions)
        return [c for position, c in chunk.columns.items() if isinstance(c, Coded) and position not in summed]

    def _coverage(self, chunk: Chunk, numbers: Array, totals: list[int]) -> Coverage:
        return Coverage(self._label_columns(chunk), numbers, totals, self._sums.so_far, self._edges)

    def _claim(self, chunk: Chunk, row: int, label: str, numbers: Array, coverage: Coverage) -> Claim:
        stated = np.append(numbers[row, :-1], np.nan)
        slack = np.array([*self._sums.slack(chunk, row, stated), 0])
        return Claim(label, chunk.place(row), stated, slack, coverage.running[row].copy())

    def _settle(self, kind: str, chunk: Chunk, numbers: Array, found: dict[int, Labelled], passing: Array) -> None:
        """Whether a kind of label that may be data means totals in this file, as its first row shows."""
        rows = [row for row, labelled in found.items() if labelled.kind == kind]
        totals = [row for row, labelled in found.items() if labelled.kind in (kind, *self._sure)]
        first, coverage = rows[0], self._coverage(chunk, numbers, totals)
        claim = self._claim(chunk, first, found[first].label, numbers, coverage)
        is_rare = len(rows) <= max(1, _RARE * chunk.rows)
        is_checkable = self._sums.are_complete and self._sums.are_in(chunk)
        adds_up = coverage.suggests(claim, first) or coverage.are_margins(numbers[rows])
        is_dropped_unchecked = self._drops_any and not is_checkable and rows == [chunk.rows - 1]
        if kind in self._undecided:
            self._refuse_if_heading(self._undecided.pop(kind), coverage.edges)
            self._labels.take_as_data(kind)
        elif claim.is_telling() and (adds_up or is_dropped_unchecked):
            self._sure.add(kind)
        elif kind == TOTAL and is_rare and not is_checkable and passing[first]:
            raise self._refusal(claim, _UNCHECKED)
        elif claim.is_telling() and len(rows) == 1 and passing[first]:
            self._undecided[kind] = claim._replace(above=claim.above + np.nan_to_num(numbers[first]))
            if not claim.above[-1] or first == chunk.rows - 1:
                self._kept.append(claim)
        else:
            self._labels.take_as_data(kind)

    def _refuse_if_heading(self, claim: Claim, edges: Array) -> None:
        if claim.reaches_any_of(edges, fewest_rows=2):
            raise BayesError(
                f"{self._described(claim)} and is the sum of the rows below; "
                "leave such rows out with --lines or --where, or give --totals keep if they are data"
            )

    def _count(self, place: str, is_telling: bool) -> None:
        self.dropped += 1
        self._places = [*self._places, place][:_MOST_NAMED]
        self._any_telling |= is_telling

    def _leave_out(self, claim: Claim, row: int, coverage: Coverage) -> None:
        self._count(claim.place, claim.is_telling())
        self._first_left_out = self._first_left_out or claim
        if not self._drops_any and not coverage.confirms(claim, row):
            self._open.append(claim)
            if len(self._open) > _MOST_OPEN:
                raise self._refusal(self._open[_MOST_OPEN // 2])

    def _described(self, claim: Claim) -> str:
        return f"{self._name}, {claim.place}, is labelled {quoted(claim.label)}"

    def _refusal(self, claim: Claim, fault: str = "is not the sum of the rows that it covers") -> BayesError:
        return BayesError(
            f"{self._described(claim)} but {fault}; "
            "give --totals drop to leave such rows out, or --totals keep if they are data"
        )

    def conclude(self) -> list[str]:
        """Once all rows are in: refuses a total that did not add up, and gives the warnings."""
        end = self._sums.so_far[None]
        with np.errstate(all="ignore"):
            if unsettled := [claim for claim in self._open if not claim.reaches_any_of(end)]:
                raise self._refusal(unsettled[0])
            for claim in self._undecided.values():
                self._refuse_if_heading(claim, end)
        for kind, claim in self._undecided.items():
            is_last = claim.above[-1] == self._sums.so_far[-1]
            if (kind == TOTAL or is_last) and not self._sums.are_complete:
                raise self._refusal(claim, _UNCHECKED)
        if self._first_left_out and self.dropped > 1 and not self._any_telling and not self._drops_any:
            raise self._refusal(self._first_left_out, "holds only zeros and ones, as data would")
        warnings = [f"{self._described(claim)} but is no sum, so it is kept" for claim in self._kept]
        if self.dropped:
            places = listing(self._places) + (", ..." if self.dropped > _MOST_NAMED else "")
            rows = "the totals row" if self.dropped == 1 else counted(self.dropped, "totals row")
            warnings.append(f"left out {rows} ({self._name}, {places})")
        return warnings
