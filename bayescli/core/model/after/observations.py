"""Which observations a written model gives the probability of, so that it is weighed only against the like."""

import numpy as np

from bayescli.core.after.fingerprint import Fingerprint, LeftOut
from bayescli.core.expressions.tree import Expression
from bayescli.core.model.compiled.drawn import DrawnScope
from bayescli.core.model.compiled.likelihood import ObservedRows, is_censored
from bayescli.core.model.compiled.scope import Domains
from bayescli.core.model.data import Places
from bayescli.core.model.language.checks import observed_columns
from bayescli.core.model.language.program import is_discrete
from bayescli.core.model.language.statement import POINT
from bayescli.core.numerics.arrays import Array

_OF_TRIALS = ("binomial", "beta_binomial")


def fingerprint_of(domains: Domains, observed: ObservedRows) -> Fingerprint:
    statement, law, places = observed.statement, observed.statement.law, observed.places
    values, trials = _observed_values(domains, observed, places), None
    has_density = ~is_censored(DrawnScope(domains, {}, 1), statement, places) & (not is_discrete(law))
    for atom in (part.parameters[0] for part in law.laws() if part.family == POINT):
        has_density &= _known(domains, observed, statement.left, places) != _known(domains, observed, atom, places)
    if law.family == "bernoulli":
        trials = np.ones(len(places))
    elif law.family in _OF_TRIALS:
        trials = _known(domains, observed, law.parameters[0], places)
    return Fingerprint.of(values, observed.times, has_density, trials)


def left_out_of(domains: Domains, observed: ObservedRows, scores: Array) -> LeftOut:
    """`scores` are by place, and equal rows may share one."""
    is_of_rows = bool(domains.program.observed_uses[observed.statement].columns)
    times = domains.data.times(observed.rows) if is_of_rows else np.ones(len(observed.rows))
    values = _observed_values(domains, observed, Places(observed.rows))
    return LeftOut.of(scores[observed.kinds], values, times, fingerprint_of(domains, observed))


def _observed_values(domains: Domains, observed: ObservedRows, places: Places) -> Array:
    """The evidence of log(y) is taken back to the column y."""
    statement = observed.statement
    columns = [name for name in observed_columns(domains.program, statement) if name in domains.data.numbers]
    if columns and not is_discrete(statement.law):
        return np.asarray(domains.data.numbers[columns[0]][places.rows])
    values = _known(domains, observed, statement.left, places)
    assert values is not None
    return values


def _known(domains: Domains, observed: ObservedRows, expression: Expression, places: Places) -> Array | None:
    """None if it depends on an unknown."""
    if domains.program.uses([expression], observed.statement).unknowns:
        return None
    scope = DrawnScope(domains, {}, 1)
    return np.asarray(scope.array(scope.value(expression, places, observed.statement), len(places))[0])
