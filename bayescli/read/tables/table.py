"""The one reader: files of any format, as one table, in batches of the columns that a command uses."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from bayescli import progress
from bayescli.core.numerics.arrays import Array
from bayescli.core.statistics import KEY_SEPARATOR
from bayescli.errors import BayesError
from bayescli.read.settings import Reading
from bayescli.read.tables import cells
from bayescli.read.tables.chunks import Batch, Cells, Chunk, Coded, File
from bayescli.read.tables.column_index import ColumnIndex
from bayescli.read.tables.fields import (
    BadCellError,
    Field,
    LabelReader,
    Matcher,
    NameReader,
    NumberReader,
    OutcomeReader,
)
from bayescli.read.tables.source import Source
from bayescli.read.tables.text_file import TextFile
from bayescli.read.tables.totals import Totals
from bayescli.text import counted, listing, quoted

_COUNT, _BY, _WHERE = "--count", "--by", "--where"


def open_file(source: Source, reading: Reading, wanted: set[str]) -> File:
    if source.is_parquet:
        from bayescli.read.tables.arrow import ParquetFile

        return ParquetFile(source.name, source.seekable())
    if source.is_saved_result():
        raise BayesError(f"{source.name} is a saved result, not data; to continue from it, give it as --prior")
    if re.match(rb'\s*(\[\s*)?\{\s*"', source.start()) and reading.delimiter is None:
        from bayescli.read.tables.json_lines import JsonLinesFile

        return JsonLinesFile(source)
    return TextFile(source, reading, wanted)


class Table:
    """`mentioned` is whatever the user has typed that may name a column; it helps to find the header."""

    def __init__(self, paths: Sequence[str | Source], reading: Reading, mentioned: Iterable[str] = ()) -> None:
        self.reading, self._paths = reading, list(paths) or ["-"]
        texts = [*mentioned, *reading.by, *reading.where, *filter(None, [reading.count_column])]
        self._mentioned = {cells.column_key(form) for text in texts for form in (text, text.partition("=")[0])}
        self._files = self._open_all()
        self._position, self.first = next(self._files)
        self._index = ColumnIndex(self.first)
        if self.first.has_header:
            # A later file may have too few rows to show its own header for what it is.
            self._mentioned.update(cells.column_key(name) for name in self.first.names if name)
        self.is_empty = not self.first.names
        self.rows = self.rows_dropped = self._seen = 0
        self.warnings: list[str] = []
        self.groups_with_gaps: set[str] = set()
        self.claimed: set[str] = set()
        """Columns that have a role already, so that no other is guessed for them."""
        self._uses: dict[str, str] = {}
        self._dropped: Counter[str] = Counter()
        self._matchers: dict[str, Matcher] = {}
        self._filters = [] if self.is_empty else [self.condition(text, _WHERE) for text in reading.where]
        if any(value is None for _, value in self._filters):
            raise BayesError("--where needs COLUMN=VALUE")
        self.group(reading)

    def group(self, reading: Reading) -> None:
        """Find the columns that group and count the rows. They may be named anew until the rows are read."""
        self.reading = self.reading._replace(by=reading.by, count_column=reading.count_column)
        self.by = [] if self.is_empty else [self.find(name, _BY) for name in reading.by]
        self.count = None
        if self.first.counted:
            self.count = "c1"
        elif reading.count_column and not self.is_empty and not (reading.count_column == "1" and not self.has("1")):
            self.count = self.find(reading.count_column, _COUNT)

    def _open_all(self) -> Iterator[tuple[int, File]]:
        """Each file that has any text; if none has, the last."""
        seen = False
        for position, path in enumerate(self._paths):
            source = Source(path, self.reading.encoding, self.reading.follow) if isinstance(path, str) else path
            file = open_file(source, self.reading, self._mentioned)
            if file.names or (not seen and position == len(self._paths) - 1):
                seen = True
                yield position, file

    def has(self, name: str) -> bool:
        return cells.column_key(name) in self._index.positions

    def find(self, name: str, flag: str = "") -> str:
        return self.first.names[self._index.position(name, flag)]

    def condition(self, text: str, flag: str) -> tuple[str, str | None]:
        """COL or COL=VALUE, where either may itself hold an equals sign."""
        splits = [(text, None), *((text[: m.start()], text[m.end() :]) for m in re.finditer("=", text))]
        name, value = next((split for split in splits if self.has(split[0])), splits[min(1, len(splits) - 1)])
        return self.find(name, flag), value

    def free(self, *taken: str | None) -> list[str]:
        """The named columns that no flag has claimed."""
        claimed = {*self.by, self.count, *(name for name, _ in self._filters), *self.claimed, *taken}
        return [name for name in self.first.names if name and name not in claimed]

    def sample(self, name: str) -> list[str]:
        return _sample(self.first, self._index.position(name))

    def kind(self, name: str) -> str:
        return cells.usual_kind(self.sample(name))

    def batches(self, fields: dict[str, Field]) -> Iterator[Batch]:
        """Fields are keyed by their roles, which `described` shows to the user."""
        self._uses = {role: f.column if f.match is None else f"{f.column}={f.match}" for role, f in fields.items()}
        fields = fields | {f"{_BY} {i}": Field(name, "label") for i, name in enumerate(self.by)}
        if self.count:
            fields[_COUNT] = Field(self.count, "count")
        self._matchers = {f"{_WHERE} {i}": Matcher(name, value or "") for i, (name, value) in enumerate(self._filters)}
        self._matchers |= {role: Matcher(f.column, f.match) for role, f in fields.items() if f.match is not None}
        fields |= {f"{_WHERE} {i}": Field(name, "label") for i, (name, _) in enumerate(self._filters)}
        if not self.is_empty:
            yield from self._read(self._position, self.first, fields)
        for position, file in self._files:
            yield from self._read(position, file, fields)
        self._conclude()

    def _read(self, position: int, file: File, fields: dict[str, Field]) -> Iterator[Batch]:
        if file.counted != self.first.counted:
            raise BayesError(f"only one of {self.first.name} and {file.name} is the output of uniq -c")
        self.warnings += filter(None, [file.doubt])
        index = ColumnIndex(file)
        columns = {role: index.position(field.column) for role, field in fields.items()}
        hint = cells.decimal_mark_shown((cell for row in file.sample for cell in row), by_fractions_only=True)
        readers = {role: self._reader(role, f, file, _sample(file, columns[role]), hint) for role, f in fields.items()}
        uses = Counter(columns.values())
        wanted = {c: (readers[role] if uses[c] == 1 else LabelReader()).fast_mark for role, c in columns.items()}
        totals = Totals({role: (columns[role], reader) for role, reader in readers.items()}, file.name)
        for chunk in totals.without_total(file.chunks(wanted or {0: LabelReader().fast_mark}), self.reading.follow):
            try:
                values = self._interpreted(file, chunk, fields, readers, columns)
            except BayesError:
                if not self._filters:
                    raise
                values = self._interpreted(file, self._blanked(chunk, columns), fields, readers, columns)
            totals.add(values)
            batch = self._kept(position, file, chunk, fields, values)
            self.rows += batch.rows
            self._seen += chunk.rows
            progress.report(f"reading {file.name}: {self.rows:,} rows")
            if batch.rows:
                yield batch
        self.rows_dropped += totals.dropped
        self.warnings += totals.warnings
        self.warnings += [r.warning for r in readers.values() if isinstance(r, NameReader) and r.warning]
        # Groups and filters may well keep a summary row apart.
        if not (self.by or self._filters):
            self.warnings += totals.suspicions(file.sample)

    def _blanked(self, chunk: Chunk, columns: dict[str, int]) -> Chunk:
        """Without the cells of the rows that --where leaves out, which may hold anything."""
        filters = {role: position for role, position in columns.items() if role.startswith(_WHERE)}
        keep = self._selected({role: LabelReader().read(chunk.columns[c]) for role, c in filters.items()}, chunk.rows)
        blanked = dict(chunk.columns)
        for position in blanked.keys() - filters.values():
            if isinstance(column := blanked[position], Coded):
                codes = np.where(keep, column.codes, len(column.values))
                blanked[position] = Coded(codes, [*column.values, ""]).keep(np.arange(chunk.rows))
            else:
                blanked[position] = np.where(keep, column, np.nan)
        return chunk._replace(columns=blanked)

    def _selected(self, values: dict[str, Cells], rows: int) -> Array:
        """The rows that pass --where, whose columns are taken out of the values."""
        keep = np.ones(rows, dtype=bool)
        for role in [role for role in values if role.startswith(_WHERE)]:
            column = values.pop(role)
            assert isinstance(column, Coded)
            keep &= self._matchers[role].matches(column)[column.codes]
        return keep

    def _interpreted(
        self,
        file: File,
        chunk: Chunk,
        fields: dict[str, Field],
        readers: dict[str, LabelReader],
        columns: dict[str, int],
    ) -> dict[str, Cells]:
        values, failures = {}, []
        for role, reader in readers.items():
            try:
                values[role] = reader.read(chunk.columns[columns[role]])
            except BadCellError as error:
                failures.append((error, fields[role].column))
        if failures:
            bad, column = min(failures, key=lambda failure: failure[0].row)
            place, problem = chunk.place(bad.row), bad.problem
            if file.has_header and bad.text.lstrip("\ufeff") == column:
                problem = "is the header again; name the files one by one instead of joining them"
            elif not file.has_header and not file.counted and place == "line 1":
                problem += "; if this line is a header, give --header"
            elif isinstance(file, TextFile) and file.has_header and _is_second_header(file, bad.text):
                problem += "; if the real header is on this line, pass over those above it with --skip"
            raise BayesError(f"{file.name}, {place}, column '{column}': {quoted(bad.text)} {problem}")
        return values

    def _reader(self, role: str, field: Field, file: File, sample: list[str], hint: str | None) -> LabelReader:
        if field.match is not None:
            return self._matchers[role]
        if field.kind == "outcome":
            return OutcomeReader(field, file, sample)
        if field.kind != "label":
            return NumberReader(field, file, sample, self.reading, hint)
        return LabelReader() if role.startswith(_WHERE) else NameReader(field.column)

    def _kept(
        self, position: int, file: File, chunk: Chunk, fields: dict[str, Field], values: dict[str, Cells]
    ) -> Batch:
        keep = self._selected(values, chunk.rows)
        selected = keep.copy()
        # A row that is left out anyway need not have its missing outcome explained.
        for role in sorted(values, key=lambda role: fields[role].may_mean_zero):
            column, field = values[role], fields[role]
            if isinstance(column, Coded):
                if "" not in column.values:
                    continue
                absent = keep & (column.codes == column.values.index(""))
            elif not (absent := np.isnan(column)).any() or not (absent := absent & keep).any():
                continue
            elif field.may_mean_zero and self.reading.missing == "zero":
                values[role] = np.where(absent, 0.0, column)
                continue
            elif field.may_mean_zero and not self.reading.missing:
                where = f"{file.name}, {chunk.place(int(absent.argmax()))}, column '{field.column}'"
                raise BayesError(f"{where}: a missing value may mean zero; give --missing zero or --missing drop")
            self._dropped[field.column] += int(absent.sum())
            self.rows_dropped += int(absent.sum())
            keep &= ~absent
        rows = None if keep.all() else np.flatnonzero(keep)
        if rows is not None and self.by and (lost := np.flatnonzero(selected & ~keep)).size:
            self._note_lost_groups([values[f"{_BY} {i}"] for i in range(len(self.by))], lost)
        if rows is not None:
            values = {role: c.keep(rows) if isinstance(c, Coded) else c[rows] for role, c in values.items()}
        labels = {role: column for role, column in values.items() if isinstance(column, Coded)}
        numbers = {role: column for role, column in values.items() if not isinstance(column, Coded)}
        count = chunk.rows if rows is None else len(rows)
        groups = _joined([labels.pop(f"{_BY} {i}") for i in range(len(self.by))]) if self.by else None
        if self.reading.each_row:
            groups = Coded(np.arange(count), list(map(str, (self._seen + 1 + np.flatnonzero(keep)).tolist())))

        def place(row: int) -> str:
            return f"{file.name}, {chunk.place(row if rows is None else int(rows[row]))}"

        return Batch(count, numbers, labels, groups, numbers.pop(_COUNT, None), position, place, self._seen, rows)

    def _note_lost_groups(self, columns: list[Cells], rows: Array) -> None:
        keys = _joined([column.keep(rows) for column in columns if isinstance(column, Coded)]).values
        self.groups_with_gaps.update(key for key in keys if all(key.split(KEY_SEPARATOR)))

    def _conclude(self) -> None:
        self.warnings += filter(None, (matcher.warning() for matcher in self._matchers.values()))
        if dropped := +self._dropped:
            columns = listing(f"{column} ({count:,})" for column, count in dropped.items())
            self.warnings.append(f"left out {counted(dropped.total(), 'row')} with a missing value in {columns}")
        if not self.rows and not self.reading.allow_empty:
            cause = f" ({'; '.join(self.warnings)})" if self.warnings else ""
            raise BayesError(f"{self.first.name} has no rows to use{cause}; if that may happen, give --allow-empty")

    def described(self, uses: bool = True) -> str:
        """How the input was read, for the user to check."""
        files = self.first.name if len(self._paths) == 1 else f"{len(self._paths)} files"
        parts = [f"{role} = {column}" if role != column else role for role, column in self._uses.items() if uses]
        if self.by:
            parts.append(f"by {listing(self.by)}")
        if self.count:
            parts.append(f"count = {self.count}")
        parts += [f"where {name}={value}" for name, value in self._filters]
        form = f" ({self.first.form})" if self.first.form and not self.is_empty else ""
        whole = f"{counted(self.rows, 'row')} of {files}{form}"
        return f"{whole}: {listing(parts)}" if parts else whole


def _is_second_header(file: File, text: str) -> bool:
    first = [cell.strip() for row in file.sample[:1] for cell in row]
    is_name = text.isidentifier() and text.lower() not in ("inf", "infinity", "none")
    return is_name and text in first and all(cells.kind_of(cell) == "text" for cell in first)


def _sample(file: File, position: int) -> list[str]:
    return [row[position] for row in file.sample if position < len(row)]


def _joined(columns: list[Coded]) -> Coded:
    joined = columns[0]
    for column in columns[1:]:
        pairs, codes = np.unique(joined.codes * len(column.values) + column.codes, return_inverse=True)
        sides = zip(*(part.tolist() for part in np.divmod(pairs, len(column.values))))
        keys = [joined.values[left] + KEY_SEPARATOR + column.values[right] for left, right in sides]
        joined = Coded(codes, keys).keep(np.arange(len(codes)))
    return joined
