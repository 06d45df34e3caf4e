"""What the evidence and leave-one-out need of a model's rows."""

from __future__ import annotations

import numpy as np

from bayescli.core.expressions.graph import Node
from bayescli.core.expressions.reshaping import widened
from bayescli.core.expressions.tape import Tape
from bayescli.core.inference.pareto import left_out_scores
from bayescli.core.model.compiled.drawn import DrawnScope, values_by_name
from bayescli.core.model.compiled.inspection import OpenScope
from bayescli.core.model.compiled.likelihood import ObservedRows, is_censored, row_likelihoods
from bayescli.core.model.compiled.scope import Domains
from bayescli.core.model.data import Places
from bayescli.core.model.language.checks import observed_columns
from bayescli.core.model.language.program import is_discrete
from bayescli.core.model.language.statement import Statement
from bayescli.core.numerics.arrays import Array, in_parallel, spans

_MOST_DRAWS = 8_000
_ROWS_AT_ONCE = 64


class _VaryingColumn(OpenScope):
    """One column is an input at some places. Its lags and its mean stay as they are."""

    def __init__(self, domains: Domains, column: str, places: Places) -> None:
        super().__init__(domains)
        self._varying = column, places

    def _column(self, name: str, places: Places, statement: Statement) -> Node:
        return Node(name, len(places)) if (name, places) == self._varying else super()._column(name, places, statement)


def log_slopes(domains: Domains, observed: ObservedRows) -> Array:
    """The log Jacobian that takes each row's density, of log(y) say, back to y. NaN unless that is one-to-one."""
    statement, places = observed.statement, Places(observed.places.rows)
    columns = [name for name in observed_columns(domains.program, statement) if name in domains.data.numbers]
    if statement.left.kind == "column" or is_discrete(statement.law) or not columns:
        return np.zeros(len(places))
    scope = _VaryingColumn(domains, columns[0], places)
    tape = Tape([scope.value(statement.left, places, statement)], columns[:1])
    slopes = tape.gradient({columns[0]: domains.data.numbers[columns[0]][places.rows]}).get(columns[0], 0.0)
    slopes = widened(slopes, len(places))
    if not (np.isfinite(slopes).all() and ((slopes > 0).all() or (slopes < 0).all())):
        return np.full(len(places), np.nan)
    return np.where(is_censored(scope, statement, places), 0, np.log(np.abs(slopes)))


def scores_of(domains: Domains, observed: ObservedRows, chains: Array) -> Array:
    """Each place's leave-one-out score, and its Pareto shape."""
    chains = chains[..., :: -(-chains[0].size // _MOST_DRAWS)]
    values = values_by_name(domains, chains)

    def scores(lot: slice) -> Array:
        scope, places = DrawnScope(domains, values, chains[0].size), Places(observed.places.rows[lot])
        return left_out_scores(scope.array(row_likelihoods(scope, observed.statement, places), len(places)).T)

    return np.hstack(in_parallel(scores, spans(len(observed.places), _ROWS_AT_ONCE)))
