"""Values, of which each row may be a summary: the mean and sample sd of so many."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

import numpy as np

from bayescli.core.statistics import Statistics
from bayescli.errors import BayesError
from bayescli.read.settings import Roles
from bayescli.read.shapes.measurements import LARGEST, ValuesShape
from bayescli.read.shapes.shape import ColumnChoice, rows_of
from bayescli.read.tables.cells import column_key
from bayescli.read.tables.chunks import Batch
from bayescli.read.tables.fields import Field
from bayescli.text import exact

if TYPE_CHECKING:
    from bayescli.read.tables.table import Table

_SPREAD_NAME = re.compile(r"(.*[_ .])?(sd|std|stdev|stddev|standard[_ ]deviation)([_ .(].*)?")


class MeansShape(ValuesShape):
    roles = ("value", "sd")

    def plan(self, table: Table, roles: Roles) -> ColumnChoice:
        if roles.sd is None or (roles.sd == "0" and not table.has("0")):
            plan = super().plan(table, roles)
            if roles.sd is None:
                refuse_unused_sd(table, plan.fields["value"].column)
            return plan
        if not table.count:
            raise BayesError("--sd makes each row the mean of several values; give --count COL for how many")
        column = table.find(roles.sd, "--sd")
        table.claimed.add(column)
        plan = super().plan(table, roles)
        # SQL gives no sd for one value, and leaving that row out would lose the value.
        return plan._replace(fields=plan.fields | {"sd": Field(column, may_mean_zero=True)})

    def reduce(self, batch: Batch) -> Statistics:
        statistics = super().reduce(batch)
        if (sd := batch.numbers.get("sd")) is not None:
            assert batch.weights is not None
            batch.refuse((sd < 0) | (sd > LARGEST), lambda row: f"an sd cannot be {exact(sd[row])}")
            within = rows_of(batch)._replace(weights=np.maximum(batch.weights - 1, 0))
            statistics["squares"][:] += within.total(sd * sd)
        return statistics


def refuse_unused_sd(table: Table, value: str) -> None:
    unused = [name for name in table.free(value) if _SPREAD_NAME.fullmatch(column_key(name))]
    if unused and table.count:
        raise BayesError(
            f"the column '{unused[0]}' may be the sd of the values that each row sums up; "
            f"give --sd '{unused[0]}' if it is, or --sd 0 if a row's values are all the same"
        )
