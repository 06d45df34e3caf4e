"""The one reader: files of any format, as one table, in batches of the columns that a command uses."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from bayescli import progress
from bayescli.errors import BayesError
from bayescli.read.settings import LineRange, Reading
from bayescli.read.tables import cells
from bayescli.read.tables.batches import BY, COUNT, WHERE, FileBatches, RowFates
from bayescli.read.tables.chunks import Batch, File
from bayescli.read.tables.column_index import ColumnIndex
from bayescli.read.tables.conditions import Condition, parse_condition, readings
from bayescli.read.tables.fields import Field
from bayescli.read.tables.matchers import Matcher
from bayescli.read.tables.source import Source
from bayescli.read.tables.text.file import TextFile
from bayescli.text import counted, listing


def open_file(source: Source, reading: Reading, wanted: set[str]) -> File:
    if source.is_workbook:
        from bayescli.read.tables.workbook import open_workbook

        return open_workbook(source, reading, wanted)
    if reading.sheet is not None:
        raise BayesError(f"{source.name} is not a workbook, so it has no --sheet")
    if source.is_parquet:
        from bayescli.read.tables.parquet import ParquetFile

        if reading.skip or reading.lines != LineRange():
            raise BayesError(f"{source.name} is Parquet, which has no lines for --skip or --lines; try --where")
        return ParquetFile(source)
    if source.is_saved_result():
        raise BayesError(f"{source.name} is a saved result, not data; to continue from it, give it as --prior")
    if re.match(rb'(\[\s*)?\{\s*"', source.start()) and reading.delimiter is None:
        from bayescli.read.tables.json_lines import JsonLinesFile

        return JsonLinesFile(source, reading)
    return TextFile(source, reading, wanted)


class Table:
    """`mentioned` is whatever the user has typed that may name a column; it helps to find the header."""

    def __init__(self, paths: Sequence[str | Source], reading: Reading, mentioned: Iterable[str] = ()) -> None:
        self.reading, self._paths = reading, list(paths) or ["-"]
        texts = [*mentioned, *reading.by, *reading.where, *filter(None, [reading.count_column])]
        self._mentioned = {cells.column_key(form.column) for text in texts for form in readings(text)}
        self._files = self._open_all()
        self._position, self.first = next(self._files)
        self._index = ColumnIndex(self.first)
        if self.first.has_header:
            # A later file may have too few rows to show its own header for what it is.
            self._mentioned.update(cells.column_key(name) for name in self.first.names if name)
        self.is_empty = not self.first.names
        self.rows = 0
        self._fates = RowFates()
        self.warnings, self.groups_with_gaps = self._fates.warnings, self._fates.groups_with_gaps
        self.claimed: set[str] = set()
        """Columns that have a role already, so that no other is guessed for them."""
        self._uses: dict[str, str] = {}
        self._filters = [] if self.is_empty else list(map(self._filter, reading.where))
        self.group(reading)

    def group(self, reading: Reading) -> None:
        """Find the columns that group and count the rows. They may be named anew until the rows are read."""
        self.reading = self.reading._replace(by=reading.by, arm=reading.arm, count_column=reading.count_column)
        self.by: list[str] = []
        self.count: str | None = None
        if self.is_empty:
            return
        self.by = [self.find(name, "--arm" if name == reading.arm else BY) for name in reading.by]
        each_is_one = reading.count_column == "1" and not self.has("1")
        if self.first.counted:
            self.count = "c1"
        elif reading.count_column and not each_is_one:
            self.count = self.find(reading.count_column, COUNT)

    @property
    def is_counted(self) -> bool:
        """Whether it is settled how often each row occurred, if only by --count 1."""
        return bool(self.count or self.reading.count_column)

    @property
    def rows_dropped(self) -> int:
        return self._fates.left_out + self.rows_missing

    @property
    def rows_missing(self) -> int:
        """Those left out for a missing value."""
        return self._fates.missing.total()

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

    def condition(self, text: str, flag: str) -> tuple[str, Condition | None]:
        """The column, and what follows it in COL=A,B, COL!=A or COL>=500."""
        condition = parse_condition(text, self.has)
        column = self.find(condition.column, flag)
        return column, condition._replace(column=column) if condition.operator else None

    def _filter(self, text: str) -> Condition:
        if not (condition := self.condition(text, WHERE)[1]):
            raise BayesError(f"--where needs a condition such as {text}=A, {text}=A,B, '{text}!=A' or '{text}>=500'")
        return condition

    def free(self, *taken: str | None) -> list[str]:
        """The named columns that no flag has claimed. A filter claims one that it leaves with a single value."""
        fixed = [f.column for f in self._filters if f.operator == "=" and len(f.listed(self.sample(f.column))) == 1]
        claimed = {*self.by, self.count, *fixed, *self.claimed, *taken}
        return [name for name in self.first.names if name and name not in claimed]

    def has_gaps(self, name: str) -> bool:
        """Whether rows were left out for a missing value in this column."""
        return self._fates.missing[name] > 0

    def sample(self, name: str) -> list[str]:
        return cells.Missing.of(self.reading.na).blanked(self.first.sample_of(self._index.position(name)))

    def kind(self, name: str) -> str:
        return cells.usual_kind(self.sample(name))

    def batches(self, fields: dict[str, Field]) -> Iterator[Batch]:
        """Fields are keyed by their roles, which `described` shows to the user."""
        self._uses = {role: str(field.condition() or field.column) for role, field in fields.items()}
        fields = fields | {f"{BY} {i}": Field(name, "label") for i, name in enumerate(self.by)}
        if self.count:
            fields[COUNT] = Field(self.count, "count")
        fields |= {f"{WHERE} {i}": Field(where.column, "outcome", where) for i, where in enumerate(self._filters)}
        missing = cells.Missing.of(self.reading.na)
        matchers = {
            role: Matcher(condition, missing, isinstance(field.match, str), is_filter=role.startswith(WHERE))
            for role, field in fields.items()
            if (condition := field.condition()) and not condition.is_on_numbers
        }
        for position, file in chain([] if self.is_empty else [(self._position, self.first)], self._files):
            if file.counted != self.first.counted:
                raise BayesError(f"only one of {self.first.name} and {file.name} is the output of uniq -c")
            for batch in FileBatches(file, fields, matchers, self.reading, self._fates).read(position):
                self.rows += batch.rows
                progress.report(f"reading {file.name}: {self.rows:,} rows")
                yield batch
        self.warnings += filter(None, (matcher.warning() for matcher in matchers.values()))
        self._conclude()

    def _conclude(self) -> None:
        if dropped := +self._fates.missing:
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
        parts += [f"where {condition}" for condition in self._filters]
        form = f" ({self.first.form})" if self.first.form and not self.is_empty else ""
        whole = f"{counted(self.rows, 'row')} of {files}{form}"
        return f"{whole}: {listing(parts)}" if parts else whole
