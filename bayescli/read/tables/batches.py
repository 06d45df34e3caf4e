"""One file's chunks as batches: totals and unwanted rows left out, cells interpreted, and missing values settled."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial

import numpy as np

from bayescli.core.numerics.arrays import Array
from bayescli.core.statistics import KEY_SEPARATOR
from bayescli.errors import BayesError
from bayescli.read.settings import Reading
from bayescli.read.tables import cells
from bayescli.read.tables.chunks import Batch, Cells, Chunk, Coded, File, taken, up_to_a_fault
from bayescli.read.tables.column_index import ColumnIndex
from bayescli.read.tables.fields import (
    TEXT_KINDS,
    BadCellError,
    Field,
    LabelReader,
    LevelReader,
    NameReader,
    NumberReader,
    OutcomeReader,
)
from bayescli.read.tables.matchers import Matcher
from bayescli.read.tables.totals.labels import TotalLabels
from bayescli.read.tables.totals.sums import RunningSums
from bayescli.read.tables.totals.totals import Totals
from bayescli.text import quoted

COUNT, BY, WHERE = "--count", "--by", "--where"
"""How the roles of the columns that these flags name begin."""


class RowFates:
    """What has become of the rows of all the files so far."""

    def __init__(self) -> None:
        self.seen = 0
        self.left_out = 0
        """Totals and repeated headers."""
        self.missing: Counter[str] = Counter()
        self.warnings: list[str] = []
        self.groups_with_gaps: set[str] = set()


class FileBatches:
    """`matchers` are for the roles whose condition is on labels; they outlast the file."""

    def __init__(
        self, file: File, fields: dict[str, Field], matchers: dict[str, Matcher], reading: Reading, fates: RowFates
    ) -> None:
        self._file, self._fields, self._reading, self._fates = file, fields, reading, fates
        self._missing = cells.Missing.of(reading.na)
        index = ColumnIndex(file)
        self._columns = {role: index.position(field.column) for role, field in fields.items()}
        hint = cells.decimal_mark_shown((cell for row in file.sample for cell in row), by_fractions_only=True)
        self._readers = {role: matchers.get(role) or self._reader(role, hint) for role in fields}
        # Labels go first, since the rows that they leave out may hold anything.
        self._filters = sorted((role for role in fields if role.startswith(WHERE)), key=lambda r: r not in matchers)
        measures = {
            role: (self._columns[role], reader)
            for role, reader in self._readers.items()
            if isinstance(reader, NumberReader | OutcomeReader) and role not in self._filters
        }
        named: dict[int, list[str]] = {}
        for role, matcher in matchers.items():
            named.setdefault(self._columns[role], []).extend(matcher.named())
        file.expect_labels(named.get(0, []))
        self._sums = RunningSums(file, measures)
        self._totals = Totals(file, TotalLabels(file.delimiter, named), self._sums, reading.totals == "drop")

    def _reader(self, role: str, hint: str | None) -> LabelReader:
        field, sample = self._fields[role], self._file.sample_of(self._columns[role])
        if field.kind == "label":
            return NameReader(field.column, self._missing)
        if field.kind == "level":
            return LevelReader(field.column, self._missing)
        if field.kind == "outcome" and field.match is None:
            return OutcomeReader(field, self._file, sample, self._missing)
        return NumberReader(field, self._file, sample, self._reading, hint)

    def read(self, position: int) -> Iterator[Batch]:
        """`position` is the file's place among the inputs."""
        file, totals, fates = self._file, self._totals, self._fates
        users: dict[int, list[LabelReader]] = {}
        for role, column in self._columns.items():
            users.setdefault(column, []).append(self._readers[role])
        wanted = {column: partial(_shared_mark, readers) for column, readers in (users or {0: []}).items()}
        seeks_totals = self._reading.totals != "keep"
        for chunk in file.chunks(wanted, totals.span_in if seeks_totals else None):
            if seeks_totals and not (chunk := totals.without_totals(chunk, self._passing)).rows:
                continue
            yield from (batch for batch in self._batches(position, chunk) if batch.rows)
        fates.left_out += totals.dropped + file.headers_left_out()
        fates.warnings += [*file.warnings(), *totals.conclude()]
        fates.warnings += [r.warning for r in self._readers.values() if isinstance(r, NameReader) and r.warning]
        # Groups and filters may well keep a summary row apart.
        if seeks_totals and not self._filters:
            grouping = [column for role, column in self._columns.items() if self._fields[role].kind in TEXT_KINDS]
            if not totals.dropped:
                self._sums.refuse_rollup(grouping)
            if not any(role.startswith(BY) for role in self._fields):
                fates.warnings += self._sums.suspicions()

    def _batches(self, position: int, chunk: Chunk) -> Iterable[Batch]:
        if not self._reading.follow:
            return [self._batch(position, chunk)]
        return up_to_a_fault(lambda rows: self._batch(position, chunk.take(rows)), np.arange(chunk.rows))

    def _batch(self, position: int, chunk: Chunk) -> Batch:
        selected = self._selected(chunk)
        values = self._interpreted(chunk, [role for role in self._fields if role not in self._filters], selected)
        self._sums.add(chunk, values, with_unused=self._totals.awaits_sums)
        batch = self._kept(position, chunk, {r: self._tested(r, v) for r, v in values.items()}, selected)
        if chunk.strays:
            _refuse_strays(chunk, batch)
        self._fates.seen += chunk.rows
        return batch

    def _passing(self, chunk: Chunk) -> Array:
        """The rows that no condition on labels rules out."""
        keep = np.ones(chunk.rows, dtype=bool)
        for role in self._filters:
            if isinstance(reader := self._readers[role], Matcher) and not reader.condition.is_threshold:
                keep &= reader.read(chunk.columns[self._columns[role]]) == 1
        return keep

    def _selected(self, chunk: Chunk) -> Array:
        """The rows that pass --where."""
        keep = np.ones(chunk.rows, dtype=bool)
        for role in self._filters:
            passes = self._tested(role, self._interpreted(chunk, [role], keep)[role])
            assert not isinstance(passes, Coded)
            self._fates.missing[self._fields[role].column] += int(np.count_nonzero(keep & np.isnan(passes)))
            keep &= passes == 1
        return keep

    def _tested(self, role: str, column: Cells) -> Cells:
        """Numbers that a threshold applies to become outcomes."""
        condition = self._fields[role].condition()
        if not condition or not condition.is_on_numbers or isinstance(column, Coded):
            return column
        return np.where(np.isnan(column), np.nan, condition.passes(column))

    def _interpreted(self, chunk: Chunk, roles: list[str], selected: Array) -> dict[str, Cells]:
        values, failures = {}, []
        for role in roles:
            try:
                values[role] = _read_selected(self._readers[role], chunk.columns[self._columns[role]], selected)
            except BadCellError as error:
                failures.append((error, self._fields[role].column))
        if failures:
            bad, column = min(failures, key=lambda failure: failure[0].row)
            cure = self._file.cure(chunk.number(bad.row), bad.text)
            raise BayesError(f"{self._cell(chunk, bad.row, column)}: {quoted(bad.text)} {bad.problem}{cure}")
        return values

    def _kept(self, position: int, chunk: Chunk, values: dict[str, Cells], selected: Array) -> Batch:
        keep, by = self._complete(chunk, values, selected), [role for role in values if role.startswith(BY)]
        rows = None if keep.all() else np.flatnonzero(keep)
        if rows is not None and by and (lost := np.flatnonzero(selected & ~keep)).size:
            keys = _joined([column.keep(lost) for role in by if isinstance(column := values[role], Coded)]).values
            self._fates.groups_with_gaps.update(key for key in keys if all(key.split(KEY_SEPARATOR)))
        if rows is not None:
            values = {role: taken(column, rows) for role, column in values.items()}
        labels = {role: column for role, column in values.items() if isinstance(column, Coded)}
        numbers = {role: column for role, column in values.items() if not isinstance(column, Coded)}
        count, seen = chunk.rows if rows is None else len(rows), self._fates.seen
        groups = _joined([labels.pop(role) for role in by]) if by else None
        if self._reading.each_row:
            groups = Coded(np.arange(count), list(map(str, (seen + 1 + np.flatnonzero(keep)).tolist())))

        def place(row: int) -> str:
            return f"{self._file.name}, {chunk.place(row if rows is None else int(rows[row]))}"

        return Batch(count, numbers, labels, groups, numbers.pop(COUNT, None), position, place, seen, rows)

    def _complete(self, chunk: Chunk, values: dict[str, Cells], selected: Array) -> Array:
        """The selected rows that lack no value, once those that mean zero have been set to it."""
        keep = selected.copy()
        # A row that is left out anyway need not have its missing outcome explained.
        for role in sorted(values, key=lambda role: self._fields[role].may_mean_zero):
            column, field = values[role], self._fields[role]
            if (absent := _absent(column)) is None or not (absent := absent & keep).any():
                continue
            stated = np.flatnonzero(absent if self._reading.missing else absent & ~self._empty_lines(chunk))
            if not isinstance(column, Coded) and stated.size and self._means_zero(field, chunk, int(stated[0])):
                values[role] = np.where(absent, 0.0, column)
            else:
                self._fates.missing[field.column] += int(absent.sum())
                keep &= ~absent
        return keep

    def _empty_lines(self, chunk: Chunk) -> Array:
        """In a lone column, people also leave them between rows."""
        lone = chunk.columns.get(0)
        if not self._file.gaps_are_empty_lines or not isinstance(lone, Coded):
            return np.zeros(chunk.rows, dtype=bool)
        return np.asarray(np.array([not value.strip() for value in lone.values])[lone.codes])

    def _means_zero(self, field: Field, chunk: Chunk, row: int) -> bool:
        """Of a missing number; otherwise its row is left out."""
        said = self._reading.missing
        if field.may_mean_zero and not said:
            problem = "a missing value may mean zero; give --missing zero or --missing drop"
        elif said == "zero" and not any(other.may_mean_zero for other in self._fields.values()):
            problem = "--missing zero fills only outcomes and revenue; leave that flag out"
        else:
            return field.may_mean_zero and said == "zero"
        raise BayesError(f"{self._cell(chunk, row, field.column)}: {problem}")

    def _cell(self, chunk: Chunk, row: int, column: str) -> str:
        return f"{self._file.name}, {chunk.place(row)}, column '{column}'"


def _absent(column: Cells) -> Array | None:
    """None if no cell is missing, which is quick to see."""
    if isinstance(column, Coded):
        return column.codes == column.values.index("") if "" in column.values else None
    absent = np.isnan(column)
    return absent if absent.any() else None


def _refuse_strays(chunk: Chunk, batch: Batch) -> None:
    for row in (batch.positions() - batch.before).tolist():
        if error := chunk.strays.get(chunk.number(row)):
            raise BayesError(error)


def _shared_mark(readers: list[LabelReader]) -> str | None:
    marks = {reader.fast_mark() for reader in readers}
    return marks.pop() if len(marks) == 1 else None


def _read_selected(reader: LabelReader, column: Cells, selected: Array) -> Cells:
    """The rows that --where leaves out may hold anything."""
    try:
        return reader.read(column)
    except BadCellError:
        if selected.all():
            raise
    if not isinstance(column, Coded):
        return reader.read(np.where(selected, column, np.nan))
    codes = np.where(selected, column.codes, len(column.values))
    return reader.read(Coded(codes, [*column.values, ""]).keep(np.arange(len(codes))))


def _joined(columns: list[Coded]) -> Coded:
    joined = columns[0]
    for column in columns[1:]:
        pairs, codes = np.unique(joined.codes * len(column.values) + column.codes, return_inverse=True)
        sides = zip(*(part.tolist() for part in np.divmod(pairs, len(column.values))))
        keys = [joined.values[left] + KEY_SEPARATOR + column.values[right] for left, right in sides]
        joined = Coded(codes, keys).keep(np.arange(len(codes)))
    return joined
