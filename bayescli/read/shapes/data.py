"""A command's data, whether typed as arguments or held in files."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING

import numpy as np

from bayescli.core.statistics import Statistics
from bayescli.errors import BayesError
from bayescli.read.arguments.numbers import is_number
from bayescli.read.settings import Reading, Roles, is_input
from bayescli.read.shapes.categories import CategoriesShape
from bayescli.read.shapes.means import MeansShape
from bayescli.read.shapes.measurements import AmountsShape, EventsShape, ValuesShape
from bayescli.read.shapes.shape import ColumnChoice, Reader, Shape
from bayescli.read.shapes.trials import TrialsShape, is_name_of_count, labels_in
from bayescli.read.tables.cells import OUTCOMES, column_key
from bayescli.read.tables.chunks import Batch, Coded, up_to_a_fault
from bayescli.text import quoted

if TYPE_CHECKING:
    from bayescli.read.tables.table import Table

SHAPES: dict[str, Shape] = {
    "trials": TrialsShape(),
    "categories": CategoriesShape(),
    "events": EventsShape(),
    "values": ValuesShape(),
    "means": MeansShape(),
    "amounts": AmountsShape(),
}
_COUNTS = ("successes", "failures", "trials", "k", "n")
_BOOLEANS = {"0", "1", "true", "false"}
_COINS = re.compile("heads|tails|[ht]+")


class Data:
    def __init__(self, words: list[str], reading: Reading, roles: Roles, mentioned: Sequence[str] = ()) -> None:
        self.words, self.reading, self.roles, self._mentioned = words, reading, roles, mentioned
        self.inferred: dict[str, list[str]] = {}
        """The column that each role was found in; and no label, where the usual ones were taken for success."""
        self._from_table = False
        self._typed_label = roles.success

    @cached_property
    def table(self) -> Table:
        from bayescli.read.tables.table import Table

        # --success names a label, which must not make its line the header.
        return Table(self.words, self.reading, [*self.roles._replace(success=None).given().values(), *self._mentioned])

    def reread(self, reading: Reading, roles: Roles) -> None:
        """With more columns named, after a look at the header."""
        self.reading, self.roles = reading, roles
        if "table" in vars(self):
            self.table.group(reading)

    def is_typed(self) -> bool:
        if not self.words:
            return SHAPES["trials"].from_arguments([], self.roles) is not None
        return not all(map(is_input, self.words))

    def needs_no_label(self, label: str) -> bool:
        """Whether the data say by themselves what a success is, though this label has been counted so far."""
        names, key = set(map(column_key, self._labels())), column_key(label)
        if not names:
            return self.is_typed()  # as 3/10 is; a table may show its labels later
        if key in names:
            return False
        if names <= _BOOLEANS:
            return not (is_number(label) or key in OUTCOMES)
        # Heads are successes, unless a side of the coin was named.
        sides = set() if _COINS.fullmatch(key) else set(filter(_COINS.fullmatch, names))
        return all(is_name_of_count(name) and not _COINS.fullmatch(name) for name in names - sides)

    def _labels(self) -> list[str]:
        """What the outcomes are called, as far as can be seen before reading."""
        if self.is_typed():
            return labels_in(self.words)
        if self.roles.outcome and self.table.has(self.roles.outcome):
            return self.table.sample(self.table.find(self.roles.outcome))
        return [cell for row in self.table.first.sample for cell in row]

    def open(self, shape: Reader) -> Iterator[Batch]:
        """Refuses at once if the data are not of this shape, and then nothing has been used up."""
        if strays := [role for role in self.roles.given() if role not in shape.roles]:
            raise BayesError(f"--{strays[0]} does not apply to this model")
        if batch := self._typed(shape):
            self._note_labels(shape, self.words)
            return iter([batch])
        table = self.table
        self._from_table = True
        if table.is_empty or (not table.first.sample and not self.reading.follow and len(self.words) < 2):
            return self._converted(ColumnChoice({}))
        if (words := self._piped_arguments()) and (batch := shape.from_arguments(words, self.roles)):
            self._note_labels(shape, words)
            table.rows = 1
            return iter([self._numbered(batch)])
        plan = shape.plan(table, self.roles)
        if self._typed_label and "outcome" not in plan.fields:
            raise BayesError("--success names a label, and these rows hold counts; for their column give --successes")
        columns = {"value" if role == "events" else role: [field.column] for role, field in plan.fields.items()}
        self.inferred = {role: columns[role] for role in shape.roles if role in columns and table.first.has_header}
        self.inferred |= {"success": []} if "outcome" in columns else {}
        return self._converted(plan)

    def _note_labels(self, shape: Reader, words: list[str]) -> None:
        """Typed data that label their outcomes settle what a success is. Others cannot take --success."""
        labels = set(map(column_key, labels_in(words))) if "success" in shape.roles else set()
        if self._typed_label and not labels:
            raise BayesError("--success names a label, and these counts have none; write the successes first")
        if labels.difference(_COUNTS):
            self.inferred = {"success": []}

    def _converted(self, plan: ColumnChoice) -> Iterator[Batch]:
        def piecewise(batch: Batch) -> Iterator[Batch]:
            return up_to_a_fault(lambda rows: plan.convert(batch.take(rows)), np.arange(batch.rows))

        batches = self.table.batches(plan.fields)
        return chain.from_iterable(map(piecewise, batches)) if self.reading.follow else map(plan.convert, batches)

    def _typed(self, shape: Reader) -> Batch | None:
        batch = shape.from_arguments(self.words, self.roles)
        if batch is None and not all(map(is_input, self.words)):
            raise self._unreadable(shape)
        if batch is not None and self._names_columns():
            raise BayesError(
                "--by, --arm, --where and --count name columns, and arguments have none; label them: A=3/10"
            )
        return batch and self._numbered(batch)

    def _unreadable(self, shape: Reader) -> BayesError:
        word = next(word for word in self.words if not is_input(word))
        if not any(map(is_input, self.words)):
            # Blame the word that looks most like a file's name.
            word = next((w for w in reversed(self.words) if "." in w or not re.search("[=/]", w)), word)
        elif shape.from_arguments([word], self.roles._replace(success=None)):
            return BayesError(f"{quoted(word)} is data and others are files; give one or the other")
        return BayesError(f"{quoted(word)} is not a file, nor data such as {shape.example}")

    def _names_columns(self) -> bool:
        return bool(self.reading.by or self.reading.where or self.reading.count_column)

    def _piped_arguments(self) -> list[str]:
        """One line without a header, such as `echo 3,7`, means what the same arguments would."""
        file = self.table.first
        is_one_line = len(self.words) < 2 and file.whole_sample and len(file.sample) == 1
        if not is_one_line or file.has_header or file.counted or self._names_columns() or self.reading.follow:
            return []
        words = [cell.strip() for cell in file.sample[0] if cell.strip()]
        return words[0].split() if len(words) == 1 else words

    def _numbered(self, batch: Batch) -> Batch:
        if not self.reading.each_row:
            return batch
        if batch.groups:
            raise BayesError("labelled arguments are groups already, so --each-row and --steps do not apply")
        return batch._replace(groups=Coded(np.arange(batch.rows), [str(row + 1) for row in range(batch.rows)]))

    def statistics(self, shape: Shape, batches: Iterator[Batch] | None = None) -> Statistics:
        total = Statistics([], [], np.empty(0))
        for batch in batches or self.open(shape):
            total.add(shape.reduce(batch))
        return total

    def used_table(self) -> Table | None:
        return self.table if self._from_table else None
