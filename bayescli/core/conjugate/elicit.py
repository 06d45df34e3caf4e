"""The prior that meets two stated beliefs."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy import special

from bayescli.core.conjugate.family import SHARES_ROUNDING
from bayescli.core.distributions.marginal import Marginal
from bayescli.core.distributions.named import BUILDERS
from bayescli.core.numerics.arrays import Array, quietly
from bayescli.core.numerics.roots import bracketed_root, rising_root
from bayescli.core.spec import Spec
from bayescli.errors import BayesError
from bayescli.messages import beliefs as messages
from bayescli.text import show

_Parameters = tuple[Array, Array]

_KINDS = ("mean", "mode", "quantile", "sd", "strength")
"""Of two beliefs, the earlier kind places the distribution and the later one sets its concentration."""
_STRENGTH_OF_FLAT = {"beta": 2, "gamma": 1}
_LOG_CONCENTRATIONS = np.linspace(-12, 40, 209)
"""A quarter apart, from nearly improper to narrower than a double can tell."""
_CLOSER_LOOK = np.linspace(-0.25, 0.25, 201)
_ROOT_TOLERANCE = 1e-14
# Parameters are rounded to the digits that are right, so that 2 does not print as 1.9999999999999998.
_COMPUTED_DIGITS, _SEARCHED_DIGITS = 15, 13
_FURTHEST_LOGIT = 700.0
"""About where exp overflows."""
_FURTHEST_LOG_ODDS = 800
"""Beyond the log of any double, to stand for certainty in a search that needs finite values."""


class Belief(NamedTuple):
    kind: str
    """mean, mode, quantile, sd or strength."""
    value: float
    below: float = 0.5
    """For a quantile, the probability below the value."""

    def __str__(self) -> str:
        if self.kind == "quantile":
            return messages.quantile(self.below, self.value)
        return f"{self.kind} {show(self.value, 6)}"


class _Form(NamedTuple):
    """A family, by a centre and a concentration. Each function gives its usual parameters."""

    low: float
    high: float
    by_mean: Callable[[float, Array], _Parameters]
    by_mode: Callable[[float, Array], _Parameters]
    by_place: Callable[[Array, Array], _Parameters]
    """From any real number, with which every quantile rises."""


_FORMS = {
    "beta": _Form(
        0,
        1,
        lambda mean, c: (mean * c, (1 - mean) * c),
        lambda mode, c: (1 + mode * c, 1 + (1 - mode) * c),
        lambda u, c: (special.expit(u) * c, special.expit(-u) * c),
    ),
    "gamma": _Form(
        0, np.inf, lambda mean, c: (c, c / mean), lambda mode, c: (1 + c, c / mode), lambda u, c: (c, c * np.exp(-u))
    ),
    "normal": _Form(
        -np.inf, np.inf, lambda m, c: (m + 0 * c, 1 / c), lambda m, c: (m + 0 * c, 1 / c), lambda u, c: (u, 1 / c)
    ),
    "lognormal": _Form(
        0,
        np.inf,
        lambda mean, c: (np.log(mean) - 0.5 / c**2, 1 / c),
        lambda mode, c: (np.log(mode) + 1 / c**2, 1 / c),
        lambda u, c: (u, 1 / c),
    ),
}


@quietly
def elicit(family: str, beliefs: Sequence[Belief]) -> Spec:
    """Where several distributions fit, the most concentrated one, which is the one with a single hump."""
    first, second = sorted(beliefs, key=lambda belief: _KINDS.index(belief.kind))
    _check(family, first, second)
    if second.kind != "strength":
        return _rounded(family, _meeting(family, first, np.exp(_log_concentration(family, first, second))))
    concentration = second.value - (_STRENGTH_OF_FLAT[family] if first.kind == "mode" else 0)
    if concentration <= 0:
        raise BayesError(messages.too_weak_for_mode(family, str(second)))
    digits = _SEARCHED_DIGITS if first.kind == "quantile" else _COMPUTED_DIGITS
    return _rounded(family, _meeting(family, first, np.array([concentration])), digits)


def elicit_dirichlet(means: Spec, strength: float) -> Spec:
    """Each alpha is the category's mean share times the strength."""
    if abs(sum(means.parameters) - 1) > SHARES_ROUNDING:
        raise BayesError(messages.mean_shares(sum(means.parameters)))
    return means._replace(
        parameters=tuple(float(f"{strength * mean:.{_COMPUTED_DIGITS}g}") for mean in means.parameters)
    )


def _rounded(family: str, parameters: _Parameters, digits: int = _SEARCHED_DIGITS) -> Spec:
    return Spec(family, tuple(float(f"{value[0]:.{digits}g}") for value in parameters))


def _meeting(family: str, belief: Belief, concentration: Array) -> _Parameters:
    """At each concentration, the parameters that meet a belief about the centre or a quantile."""
    form, build = _FORMS[family], BUILDERS[family]
    if belief.kind == "mean":
        return form.by_mean(belief.value, concentration)
    if belief.kind == "mode":
        return form.by_mode(belief.value, concentration)
    if family != "beta":
        # A scale or location family: move the standard one's quantile onto the value.
        standard = build(*form.by_place(np.zeros_like(concentration), concentration)).quantile(belief.below)
        place = belief.value - standard if family == "normal" else np.log(belief.value / standard)
        return form.by_place(place, concentration)

    def excess(place: Array, index: Array) -> Array:
        return -_gap(build(*form.by_place(place, concentration[index])), belief)

    start = np.full_like(concentration, special.logit(belief.value))
    return form.by_place(rising_root(excess, start, 1.0, _FURTHEST_LOGIT), concentration)


def _log_concentration(family: str, first: Belief, second: Belief) -> Array:
    """The greatest at which a distribution that meets the first belief meets the second too."""

    def misfit(log_concentration: Array, index: Array | None = None) -> Array:
        return _gap(BUILDERS[family](*_meeting(family, first, np.exp(log_concentration))), second)

    tried = _LOG_CONCENTRATIONS
    if family == "normal":
        # Its concentration is one over its sd, and so has the beliefs' units.
        scale = second.value if second.kind == "sd" else abs(second.value - first.value)
        tried = tried - np.log(scale or 1.0)
    values = misfit(tried)
    if not (values[:-1] * values[1:] <= 0).any() and np.isfinite(values).any():
        # A belief at the limit of the family is met only between two of those.
        tried = tried[np.nanargmin(np.abs(values))] + _CLOSER_LOOK
        values = misfit(tried)
    last = np.flatnonzero(values[:-1] * values[1:] <= 0)[-1:]
    if not last.size or not values.any():
        raise BayesError(messages.unreachable(family, str(first), str(second), _reachable(values, second)))
    return bracketed_root(misfit, tried[last], tried[last + 1], values[last], values[last + 1], _ROOT_TOLERANCE)


def _gap(distribution: Marginal, belief: Belief) -> Array:
    """The log of the sd over the one wanted; or the log odds below the value, less those wanted."""
    if belief.kind == "sd":
        return np.asarray(np.log(distribution.sd() / belief.value))
    log_odds = np.log(distribution.cdf(belief.value)) - np.log(distribution.sf(belief.value))
    return np.asarray(np.clip(log_odds, -_FURTHEST_LOG_ODDS, _FURTHEST_LOG_ODDS) - special.logit(belief.below))


def _reachable(gaps: Array, belief: Belief) -> str:
    if not np.isfinite(gaps).any():
        return messages.RULED_OUT
    nearest = gaps[np.nanargmin(np.abs(gaps))]
    if belief.kind == "sd":
        return messages.nearest_sd(belief.value * np.exp(nearest), too_large=nearest > 0)
    share = special.expit(nearest + special.logit(belief.below))
    return messages.nearest_share(belief.value, float(share), too_large=nearest > 0)


def _check(family: str, first: Belief, second: Belief) -> None:
    form = _FORMS[family]
    for belief in (first, second):
        at_edge = family == "beta" and belief.kind == "mode" and belief.value in (0, 1)
        if belief.kind in ("mean", "mode", "quantile") and not (form.low < belief.value < form.high or at_edge):
            raise BayesError(messages.out_of_range(family, str(belief), form.low, form.high))
    if first.kind in ("sd", "strength") or second.kind in ("mean", "mode"):
        raise BayesError(messages.WRONG_PAIR)
    if first.kind == second.kind and (first.value - second.value) * (first.below - second.below) <= 0:
        raise BayesError(messages.crossed(str(first), str(second)))
