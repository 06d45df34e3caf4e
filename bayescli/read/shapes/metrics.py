"""The metrics of a comparison and their covariates, all read in one pass over the rows."""

from __future__ import annotations

from itertools import count
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from bayescli.core.experiments.covariates import covariate_sums
from bayescli.core.experiments.means import SIGN_COLUMNS
from bayescli.core.experiments.widening import AMOUNT_ROWS
from bayescli.core.statistics import Statistics
from bayescli.errors import BayesError
from bayescli.read.settings import Roles
from bayescli.read.shapes.means import MeansShape, refuse_unused_sd
from bayescli.read.shapes.measurements import LARGEST, AmountsShape, EventsShape
from bayescli.read.shapes.shape import ColumnChoice, Reader, Shape, rows_of
from bayescli.read.tables import cells
from bayescli.read.tables.chunks import Batch
from bayescli.read.tables.fields import Field
from bayescli.text import exact

if TYPE_CHECKING:
    from bayescli.read.tables.table import Table


class SignedMeansShape(MeansShape):
    """Values that may turn out to be revenue."""

    def plan(self, table: Table, roles: Roles) -> ColumnChoice:
        plan = super().plan(table, roles)
        value = plan.fields["value"]._replace(may_mean_zero=table.reading.missing is not None)
        return plan._replace(fields=plan.fields | {"value": value})

    def reduce(self, batch: Batch) -> Statistics:
        statistics, rows, values = super().reduce(batch), rows_of(batch), batch.numbers["value"]
        if "sd" in batch.numbers:
            return statistics
        zeros, negatives = (rows.count_of(chosen) for chosen in (values == 0, values < 0))
        signs = np.stack([zeros, statistics["count"] - zeros - negatives], axis=1)
        return statistics.beside(Statistics(rows.keys, SIGN_COLUMNS, signs))


class RatiosShape(EventsShape):
    """Events in an exposure, or any amount per unit, such as revenue per order."""

    def plan(self, table: Table, roles: Roles) -> ColumnChoice:
        plan = super().plan(table, roles)
        if (events := plan.fields.get("events")) is None:
            return plan
        sample = table.sample(events.column)
        # Where nothing shows a fraction, 1.000 is read as a count would be.
        if any(map(cells.either_way_mark, sample)) and not cells.decimal_mark_shown(sample):
            return plan
        return plan._replace(fields=plan.fields | {"events": events._replace(kind="number")})

    def reduce(self, batch: Batch) -> Statistics:
        rows, amounts = rows_of(batch), batch.numbers["events"]
        outside = (amounts < 0) | (amounts > LARGEST)
        batch.refuse(outside, lambda row: f"a ratio needs amounts from 0 to 1e150, not {exact(amounts[row])}")
        fractions = rows.count_of(amounts != np.floor(amounts))
        return super().reduce(batch).beside(Statistics(rows.keys, [AMOUNT_ROWS], fractions))


class MetricColumns(NamedTuple):
    shape: Shape
    roles: Roles


class MetricsReader(Reader):
    """Each metric's own shape chooses its columns, and then gets them back under its own roles."""

    def __init__(self, metrics: dict[str, MetricColumns], covariates: list[str]) -> None:
        self.metrics, self._wanted_covariates = metrics, covariates
        self.roles = tuple(role for metric in metrics.values() for role in metric.shape.roles)
        self.example = next(iter(metrics.values())).shape.example
        self.plans: dict[str, ColumnChoice] = {}
        self._places: dict[str, dict[str, str]] = {}
        self._covariates: dict[str, str] = {}

    def from_arguments(self, words: list[str], roles: Roles) -> Batch | None:
        only, *others = self.metrics.values()
        batch = None if others else only.shape.from_arguments(words, only.roles)
        if batch is not None and self._wanted_covariates:
            raise BayesError("--covariate names a column, and arguments have none")
        return batch

    def plan(self, table: Table, roles: Roles) -> ColumnChoice:
        fields: dict[str, Field] = {}

        def placed(role: str, field: Field) -> str:
            names = (role if number == 1 else f"{role} {number}" for number in count(1))
            place = next(name for name in names if name not in fields)
            fields[place] = field
            return place

        covariates = list(dict.fromkeys(table.find(name, "--covariate") for name in self._wanted_covariates))
        table.claimed.update(covariates)
        for name, (shape, own_roles) in self.metrics.items():
            self.plans[name] = plan = shape.plan(table, own_roles)
            self._places[name] = {role: placed(role, field) for role, field in plan.fields.items()}
            if isinstance(shape, AmountsShape):
                refuse_unused_sd(table, plan.fields["value"].column)
        if covariates and "sd" in fields:
            raise BayesError("--covariate needs a row for each user, and --sd says that the rows are summaries")
        if both := [field.column for field in fields.values() if field.column in covariates]:
            raise BayesError(f"'{both[0]}' is measured in the test, so it cannot be its own covariate")
        for column in covariates:
            field = Field(column, may_mean_zero=table.reading.missing is not None)
            self._covariates[cells.column_key(column)] = placed("covariate", field)
        return ColumnChoice(fields)

    def part(self, name: str, batch: Batch) -> Batch:
        """One metric's columns. Arguments are those already."""
        if name not in self.plans:
            return batch
        places = self._places[name].items()
        numbers = {role: batch.numbers[place] for role, place in places if place in batch.numbers}
        labels = {role: batch.labels[place] for role, place in places if place in batch.labels}
        return self.plans[name].convert(batch._replace(numbers=numbers, labels=labels))

    def reduce(self, name: str, batch: Batch) -> Statistics:
        part = self.part(name, batch)
        statistics = self.metrics[name].shape.reduce(part)
        if not self._covariates:
            return statistics
        covariates = {column: batch.numbers[place] for column, place in self._covariates.items()}
        for values in covariates.values():
            batch.refuse(np.abs(values) > LARGEST, lambda row: "a covariate is past the limit of 1e150")
        numbers = part.numbers
        response = next(numbers[role] for role in ("successes", "events", "value") if role in numbers)
        sizes = response + numbers["failures"] if "failures" in numbers else numbers.get("exposure")
        return statistics.beside(covariate_sums(rows_of(batch), response, sizes, covariates))
