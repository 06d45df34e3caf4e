"""Rows to predict from. They may be typed as COL=VALUE, and a column may be supplied in place of the input's."""

import csv
import io
import os
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from bayescli import limits
from bayescli.core.numerics.arrays import Array, distinct
from bayescli.errors import BayesError, suggestion
from bayescli.read.arguments.numbers import number
from bayescli.read.settings import Reading
from bayescli.read.tables.cells import OUTCOMES, column_key, label
from bayescli.read.tables.chunks import Batch, Coded
from bayescli.read.tables.fields import TEXT_KINDS, Field, plain_level
from bayescli.read.tables.source import Source
from bayescli.read.tables.table import Table
from bayescli.text import quoted

NEW_LABEL = " new"
"""No label in a file begins with a space."""
_SUMMARY_COLUMNS = 10


class NewRowsTable(Table):
    """It keeps its rows, so that they can be read again with another value supplied."""

    def __init__(self, words: Sequence[str], reading: Reading, mentioned: Iterable[str]) -> None:
        typed = [word for word in words if "=" in word and not os.path.exists(word)]
        if typed and len(typed) < len(words):
            raise BayesError(f"{quoted(typed[0])} is a new row's value and others are files; give one or the other")
        self.is_typed = bool(typed)
        self._supplied: dict[str, str] = {}
        self._fields: dict[str, Field] = {}
        self._kept: list[Batch] | None = None
        self._typed = {column_key(name): value for name, _, value in (word.partition("=") for word in typed)}
        if typed:
            super().__init__([_as_file(typed)], reading._replace(header=True, delimiter=","), mentioned)
            self.first.form = ""
        else:
            super().__init__(words, reading, mentioned)

    def supply(self, column: str, value: str) -> None:
        """The same value in every row; or with NEW_LABEL, a label of its own in each."""
        self._supplied[column_key(column)] = value

    def _is_supplied(self, name: str) -> bool:
        return column_key(name) in self._supplied

    def has(self, name: str) -> bool:
        return self._is_supplied(name) or super().has(name)

    def find(self, name: str, flag: str = "") -> str:
        return name if self._is_supplied(name) and not super().has(name) else super().find(name, flag)

    def kind(self, name: str) -> str:
        return "number" if self._is_supplied(name) else super().kind(name)

    def batches(self, fields: dict[str, Field]) -> Iterator[Batch]:
        supplied = {role: field for role, field in fields.items() if self._is_supplied(field.column)}
        if self._kept is None:
            self._refuse_unused([field.column for field in fields.values()])
            self._refuse_lists(fields.values())
            self._fields, self._kept = {role: field for role, field in fields.items() if role not in supplied}, []
            for batch in super().batches(self._fields):
                kept = self.rows * (len(fields) + _SUMMARY_COLUMNS)
                limits.check(kept, limits.KEPT_NUMBERS, "numbers kept for a prediction")
                self._kept.append(batch)
        return (self._filled(batch, supplied) for batch in self._kept)

    def _refuse_unused(self, used: list[str]) -> None:
        """A mistyped group would otherwise pass for an absent one."""
        known = {column_key(name) for name in used}
        named = [*self._supplied, *(self.free() if self.is_typed else ())]
        if strays := [name for name in named if column_key(name) not in known]:
            cure = suggestion(strays[0], used) if used else "it needs none"
            raise BayesError(f"the prediction does not use a column '{strays[0]}'; {cure}")

    def _refuse_lists(self, fields: Iterable[Field]) -> None:
        """In --contrast a comma parts two values, so dose=1,5 is no sure 1.5."""
        for field in fields:
            value = self._typed.get(column_key(field.column), "")
            if "," in value and field.kind not in TEXT_KINDS and not (self.reading.decimal or self.reading.thousands):
                raise BayesError(
                    f"{field.column} needs one number without a comma, not {quoted(value)}; "
                    "for several rows give a file, and for a difference --contrast"
                )

    def labels_in(self, column: str) -> list[str]:
        """Those that were read or supplied, but not those made up for new groups."""
        if self._is_supplied(column):
            value = self._supplied[column_key(column)]
            return [] if value == NEW_LABEL else [plain_level(label(value))]
        roles = [role for role, field in self._fields.items() if column_key(field.column) == column_key(column)]
        coded = [batch.labels[role] for batch in self._kept or () for role in roles if role in batch.labels]
        return list(dict.fromkeys(values[code] for codes, values in coded for code in distinct(codes).tolist()))

    def _filled(self, batch: Batch, fields: dict[str, Field]) -> Batch:
        numbers, labels = dict(batch.numbers), dict(batch.labels)
        for role, field in fields.items():
            value = self._supplied[column_key(field.column)]
            if value == NEW_LABEL:
                labels[role] = Coded(np.arange(batch.rows), [f"{value} {row}" for row in batch.positions().tolist()])
            elif field.kind in TEXT_KINDS:
                labels[role] = Coded(np.zeros(batch.rows, dtype=np.intp), [plain_level(label(value))])
            else:
                outcome = OUTCOMES.get(column_key(value))
                numbers[role] = np.full(batch.rows, number(value, field.column) if outcome is None else float(outcome))
        return batch._replace(numbers=numbers, labels=labels)

    def columns_at(self, row_numbers: Array) -> dict[str, Array | list[str]]:
        """What was read of these rows, which are numbered from 1 in the input."""
        if not self._kept:
            return {}
        rows = np.searchsorted(np.concatenate([batch.positions() for batch in self._kept]), row_numbers - 1)
        columns: dict[str, Array | list[str]] = {}
        for role, field in self._fields.items():
            if field.kind in TEXT_KINDS:
                coded = (batch.labels[role] for batch in self._kept)
                texts = np.concatenate([np.array(values, dtype=object)[codes] for codes, values in coded])
                columns.setdefault(field.column, texts[rows].tolist())
            else:
                columns[field.column] = np.concatenate([batch.numbers[role] for batch in self._kept])[rows]
        return {name: columns[name] for name in self.first.names if name in columns}


def _as_file(words: list[str]) -> Source:
    names, _, values = zip(*(word.partition("=") for word in words))
    if len(set(map(column_key, names))) < len(names) or not all(map(str.strip, names)):
        raise BayesError("arguments make one new row, as COL=VALUE with each column once; for several give a file")
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_ALL, lineterminator="\n").writerows([names, values])
    return Source("the command line", content=text.getvalue().encode())
