"""An observed statement's log likelihood: row by row, and summed by the shortest way that is exact."""

from __future__ import annotations

import itertools
from typing import NamedTuple

import numpy as np

from bayescli.core.expressions.graph import Node, added, apply, constant, in_order, substituted, value_of
from bayescli.core.expressions.linear import linear_parts
from bayescli.core.expressions.reshaping import combined, summed, summed_by_state, widened
from bayescli.core.model.compiled.laws import Law, Plain
from bayescli.core.model.compiled.scope import Domains, Scope
from bayescli.core.model.data import Places
from bayescli.core.model.language.statement import Statement
from bayescli.core.numerics.arrays import Array, distinct_rows
from bayescli.core.numerics.special import LOG_ROOT_TWO_PI

_WORTH_MERGING = 0.8
"""Equal rows are merged if that leaves no more than this share of them."""
_MOST_SWITCHES = 3
_ROWS_PER_COEFFICIENT = 4
"""With fewer, least squares would not shorten the rows by enough to matter."""


class ObservedRows(NamedTuple):
    statement: Statement
    places: Places
    times: Array
    rows: Array
    """All that it observes; and below, the place that stands for each."""
    kinds: Array


def observed_rows(domains: Domains, statement: Statement) -> ObservedRows:
    data, uses = domains.data, domains.program.observed_uses[statement]
    places = domains.of_rows(uses)
    rows, times = places.rows, data.times(places.rows) if uses.columns else np.ones(len(places))
    if uses.columns and not uses.lists:
        keys = [data.numbers[name][rows - lag] for name, lag in sorted(uses.numbers)]
        keys += [data.labels[name].codes[rows - lag] for name, lag in sorted(uses.labels | uses.indexes)]
        first, kinds = distinct_rows(np.array(keys).T)
        if len(first) <= _WORTH_MERGING * len(rows):
            return ObservedRows(statement, Places(rows[first]), np.bincount(kinds, times), rows, kinds)
    return ObservedRows(statement, places, times, rows, np.arange(len(rows)))


def is_censored(scope: Scope, statement: Statement, places: Places) -> Array:
    test = statement.law.censored
    return widened(value_of(scope.value(test, places, statement)) if test else 0, len(places)).astype(bool)


def row_likelihoods(scope: Scope, statement: Statement, places: Places) -> Node:
    law, x = scope.law(statement, places), scope.value(statement.left, places, statement)
    censored = is_censored(scope, statement, places)
    if not censored.any():
        return law.log_density_anywhere(x)
    return apply("if", constant(censored), law.log_tail(x, upper=True), law.log_density_anywhere(x))


def log_likelihood(scope: Scope, observed: ObservedRows) -> Node:
    statement, censored = observed.statement, is_censored(scope, observed.statement, observed.places)
    totals = []
    for is_tail, chosen in ((False, ~censored), (True, censored)):
        if chosen.any():
            places, times = (
                observed.places if chosen.all() else Places(observed.places.rows[chosen]),
                observed.times[chosen],
            )
            law, x = scope.law(statement, places), scope.value(statement.left, places, statement)
            shortcut = None if is_tail else _by_least_squares(law, x, times)
            totals.append(shortcut or _summed(law.log_tail(x, True) if is_tail else law.log_density_anywhere(x), times))
    return added(totals)


def _by_least_squares(law: Law, x: Node, times: Array) -> Node | None:
    """Normal rows with one sd and a mean that is linear in single numbers are as few rows as it has coefficients."""
    if not (isinstance(law, Plain) and law.family == "normal") or x.width < len(times):
        return None
    mean, sd = law.checked
    parts = linear_parts(mean - x)
    count = len(parts.coefficients)
    if sd.width > 1 or parts.others or not count or len(times) < _ROWS_PER_COEFFICIENT * count:
        return None
    rows = np.vstack([parts.columns, widened(parts.offset, len(times))]) * np.sqrt(times)
    if not np.isfinite(rows).all():
        return None
    factor = np.asarray(np.linalg.qr(rows.T, mode="r")).T
    residuals = combined(parts.coefficients, factor[:-1]) + constant(factor[-1])
    squares = summed(residuals * residuals, np.ones(count + 1))
    return squares / (sd * sd) * -0.5 - (apply("log", sd) + LOG_ROOT_TWO_PI) * float(times.sum())


def _summed(logs: Node, times: Array) -> Node:
    """Where the states only switch rows between a few cases, as a change point does, each case is computed once."""
    switches = [node for node in in_order([logs]) if node.has_states and not node.parts]
    are_switches = all(node.width == len(times) > 1 and np.isin(value_of(node), (0, 1)).all() for node in switches)
    if not (are_switches and 0 < len(switches) <= _MOST_SWITCHES):
        return summed(logs, times)
    totals = []
    for case in itertools.product((0, 1), repeat=len(switches)):
        holds = np.prod([value_of(switch)[:, 0] == setting for switch, setting in zip(switches, case)], axis=0)
        settings = {switch: constant(np.full(len(times), setting)) for switch, setting in zip(switches, case)}
        totals.append(summed_by_state(substituted(logs, settings), holds * times))
    return added(totals)
