"""A regression's response: how its column is read for each kind of family, and what it may hold."""

from typing import NamedTuple

import numpy as np

from bayescli import limits
from bayescli.core.regression.design.formula import Formula
from bayescli.core.regression.design.rows import EVENT
from bayescli.core.regression.responses.response import Observed
from bayescli.errors import BayesError, suggestion
from bayescli.read.shapes import counts
from bayescli.read.tables.cells import label
from bayescli.read.tables.chunks import Batch
from bayescli.read.tables.fields import Field, plain_level
from bayescli.read.tables.table import Table
from bayescli.text import exact, listing


def level_names(text: str) -> tuple[str, ...]:
    """The value of --levels."""
    levels = tuple(plain_level(label(part)) for part in text.split(","))
    if len(set(levels)) < max(len(levels), 2) or not all(levels):
        raise BayesError(f"--levels needs two or more different levels, lowest first, such as low,mid,high; not {text}")
    limits.check(len(levels), limits.ORDERED_LEVELS, "levels of an ordered response")
    return levels


class ResponseColumn(NamedTuple):
    observed: Observed
    event: str | None = None
    levels: tuple[str, ...] = ()

    def fields(self, table: Table, formula: Formula) -> dict[str, Field]:
        """Those that are not read as plain numbers."""
        fields, name = {}, formula.response.text
        if self.event:
            column, match = table.condition(self.event, "--event")
            fields[EVENT] = Field(column, "outcome", match)
        if formula.response.kind != "column":
            if self.levels:
                raise BayesError(f"--levels names the values of a column, and {name} is none")
            return fields
        column = table.find(name)
        if self.levels:
            fields[name] = Field(column, "level")
        elif self.observed is Observed.SUCCESSES and not formula.trials:
            fields[name] = Field(column, "outcome")
        elif self.observed in (Observed.SUCCESSES, Observed.COUNT):
            fields[name] = Field(column, "count")
        elif self.observed is Observed.LEVEL and table.kind(column) in ("text", "outcome"):
            seen = listing(dict.fromkeys(filter(None, map(label, table.sample(column)))))
            raise BayesError(f"{name} holds text ({seen}); put it in order, lowest first, as in --levels low,mid,high")
        elif table.kind(column) == "outcome":
            raise BayesError(f"{name} holds outcomes, not numbers; give --family binomial")
        return fields

    def refuse_unused_count(self, table: Table, formula: Formula, used: list[str]) -> None:
        if self.observed is Observed.LEVEL or (self.observed is Observed.SUCCESSES and not formula.trials):
            counts.refuse_unused_count(table, *used)
        elif formula.response.kind == "column" and not formula.trials:
            counts.refuse_count_beside_values(table, table.find(formula.response.text), *used)

    def numbered(self, batch: Batch, formula: Formula) -> Batch:
        """With each named level as its position, from 1."""
        if not self.levels:
            return batch
        codes, texts = batch.labels[formula.response.text]
        positions = np.array(list(map(self._position, texts)), dtype=float)[codes]

        def stranger(row: int) -> str:
            return f"'{texts[codes[row]]}' is not among --levels; {suggestion(texts[codes[row]], self.levels)}"

        batch.refuse(positions == 0, stranger)
        return batch._replace(numbers=batch.numbers | {formula.response.text: positions})

    def _position(self, text: str) -> int:
        """0 for a stranger. Letter case counts only where it tells two levels apart."""
        if text in self.levels:
            return self.levels.index(text) + 1
        alike = [position for position, level in enumerate(self.levels, 1) if level.casefold() == text.casefold()]
        return alike[0] if len(alike) == 1 else 0

    def check(self, batch: Batch, formula: Formula) -> None:
        if self.observed is Observed.NUMBER:
            return
        if any(part.kind == "scale" for part in formula.response.walk()):
            raise BayesError("only the response of a gaussian or student model can be scaled")
        values = np.broadcast_to(formula.response.evaluate(batch.numbers, {}), batch.rows)
        if self.observed in (Observed.POSITIVE, Observed.TIME):
            batch.refuse(values <= 0, lambda row: f"the response must be above 0, not {exact(values[row])}")
        if self.observed in (Observed.COUNT, Observed.SUCCESSES):
            is_count = (values >= 0) & (values == np.floor(values))
            batch.refuse(~is_count, lambda row: f"the response must be a count, not {exact(values[row])}")
        if self.observed is Observed.SUCCESSES:
            trials = np.broadcast_to(formula.trials.evaluate(batch.numbers, {}) if formula.trials else 1, batch.rows)
            batch.refuse(
                values > trials, lambda row: f"more successes ({exact(values[row])}) than trials ({exact(trials[row])})"
            )
