"""The prior that meets two stated beliefs."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy import special

from bayescli.core.distributions.marginal import Marginal
from bayescli.core.distributions.named import BUILDERS
from bayescli.core.numerics.arrays import Array, quietly
from bayescli.core.numerics.roots import bracketed_root, rising_root
from bayescli.core.spec import Spec
from bayescli.errors import BayesError
from bayescli.text import percent, show

_Parameters = tuple[Array, Array]


class Belief(NamedTuple):
    kind: str
    """mean, mode, quantile, sd or strength."""
    value: float
    below: float = 0.5
    """For a quantile, the probability below the value."""

    def __str__(self) -> str:
        return (
            f"{percent(self.below, 6)} below {show(self.value, 6)}"
            if self.kind == "quantile"
            else f"{self.kind} {show(self.value, 6)}"
        )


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
    form, build = _FORMS[family], BUILDERS[family]
    first, second = sorted(
        beliefs, key=lambda belief: ("mean", "mode", "quantile", "sd", "strength").index(belief.kind)
    )
    _check(family, form, first, second)

    def parameters(log_concentration: Array) -> _Parameters:
        c = np.exp(log_concentration)
        if first.kind != "quantile":
            return (form.by_mean if first.kind == "mean" else form.by_mode)(first.value, c)
        if family != "beta":
            # A scale or location family: move the standard one's quantile onto the value.
            standard = build(*form.by_place(0 * c, c)).quantile(first.below)
            return form.by_place(first.value - standard if family == "normal" else np.log(first.value / standard), c)

        def excess(place: Array, index: Array) -> Array:
            return -_gap(build(*form.by_place(place, c[index])), first)

        return form.by_place(rising_root(excess, special.logit(first.value) + 0 * c, 1.0, 700.0), c)

    if second.kind == "strength":
        concentration = second.value - (first.kind == "mode") * (2 if family == "beta" else 1)
        if concentration <= 0:
            raise BayesError(f"a {family} distribution of {second} has no single mode; raise the strength")
        if first.kind != "quantile":
            exact = (form.by_mean if first.kind == "mean" else form.by_mode)(first.value, np.array([concentration]))
            return Spec(family, tuple(float(f"{value[0]:.15g}") for value in exact))
        root = np.log([concentration])
    else:

        def misfit(log_concentration: Array, index: Array | None = None) -> Array:
            return _gap(build(*parameters(log_concentration)), second)

        scale = abs(second.value - first.value * (second.kind != "sd")) if family == "normal" else 1.0
        tried = np.linspace(-12, 40, 209) - np.log(scale or 1.0)
        values = misfit(tried)
        if not (values[:-1] * values[1:] <= 0).any() and np.isfinite(values).any():
            # A belief at the limit of the family is met only between two of those.
            tried = tried[np.nanargmin(np.abs(values))] + np.linspace(-0.25, 0.25, 201)
            values = misfit(tried)
        crossings = np.flatnonzero(values[:-1] * values[1:] <= 0)[-1:]
        if not crossings.size or not values.any():
            raise BayesError(f"no {family} distribution has {first} and {second}: {_reachable(values, second)}")
        root = bracketed_root(
            misfit, tried[crossings], tried[crossings + 1], values[crossings], values[crossings + 1], 1e-14
        )
    return Spec(family, tuple(float(f"{value[0]:.13g}") for value in parameters(root)))


def _gap(distribution: Marginal, belief: Belief) -> Array:
    """The log of the sd over the one wanted; or the log odds below the value, less those wanted."""
    if belief.kind == "sd":
        return np.asarray(np.log(distribution.sd() / belief.value))
    log_odds = np.log(distribution.cdf(belief.value)) - np.log(distribution.sf(belief.value))
    return np.asarray(np.clip(log_odds, -800, 800) - special.logit(belief.below))


def _reachable(gaps: Array, belief: Belief) -> str:
    if not np.isfinite(gaps).any():
        return "the first rules out the second"
    nearest = gaps[np.nanargmin(np.abs(gaps))]
    bound = "at least" if nearest > 0 else "at most"
    if belief.kind == "sd":
        return f"the sd would be {bound} {show(belief.value * np.exp(nearest))}"
    share = special.expit(nearest + special.logit(belief.below))
    return f"the probability below {show(belief.value, 6)} would be {bound} {percent(float(share))}"


def _check(family: str, form: _Form, first: Belief, second: Belief) -> None:
    for belief in (first, second):
        at_edge = family == "beta" and belief.kind == "mode" and belief.value in (0, 1)
        if belief.kind in ("mean", "mode", "quantile") and not (form.low < belief.value < form.high or at_edge):
            raise BayesError(
                f"no {family} distribution has {belief}: it lies between {show(form.low)} and {show(form.high)}"
            )
    if first.kind in ("sd", "strength") or second.kind in ("mean", "mode"):
        raise BayesError("give one centre (--mean, --median or --mode) or bound, and one spread or another bound")
    if first.kind == second.kind and (first.value - second.value) * (first.below - second.below) <= 0:
        raise BayesError(f"no distribution has {first} and {second}: more must lie below the larger value")
