"""Posterior predictive checks (Gelman, Meng and Stern 1996).

Each draw of the posterior simulates a whole data set. For a statistic T,

    p_above = P(T(replicate) > T(observed)) + P(T(replicate) = T(observed)) / 2
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from bayescli.core.after.patterns import PATTERNS, Slices, strengths
from bayescli.core.after.replicator import Replicator
from bayescli.core.distributions.draws import resolvable
from bayescli.core.numerics.arrays import Array, quietly, spans
from bayescli.errors import BayesError
from bayescli.messages import after as messages

ALARM = 0.005
"""A feature is missed if replicates go as far as the data less often than this."""
OF_RESIDUALS = ("scatter", "outlier", *PATTERNS)
"""Features of the rows' standardised residuals, which see what a strong predictor hides."""
_VALUES_SIMULATED = 40_000_000
_FEWEST_REPLICATES = 400
_REPLICATES_PER_EFFECTIVE = 2
_FEWEST_PILOTS, _MOST_PILOTS = 30, 1000  # further replicates, which give each row its centre and spread
_PILOT_VALUES = 5_000_000  # they are all held at once
_LEAST_SPREAD_OF_COUNT = 0.01  # a rare count may be the same in every pilot
_VALUES_AT_ONCE = 500_000
_SHOWN = 40
_SKEW_DECIMALS = 12  # so that symmetric values have a skew of exactly 0
_ROUNDING = 1e-9  # statistics that differ by less are tied: they are the same values, added in another order


class Replicated(NamedTuple):
    """For a picture of the data over their replicates."""

    observed: Array
    replicates: Array
    """A few dozen data sets: (sets, rows)."""
    is_whole: bool
    levels: tuple[str, ...] = ()


class CheckedFeature(NamedTuple):
    observed: float
    median: float
    lower: float
    upper: float
    p_above: float


class CheckedData(NamedTuple):
    features: dict[str, CheckedFeature]
    misses: dict[str, bool]
    """For each feature that is missed, whether the data's is above the replicates'."""
    along: dict[str, str]
    """For each pattern that was looked for, the predictor along which it is strongest."""
    coverage: float
    replicates: int
    shown: Replicated


def replicates_for(rows: int, ess: int) -> int:
    """Many rows get fewer, which bounds the time."""
    return max(min(_REPLICATES_PER_EFFECTIVE * ess, _VALUES_SIMULATED // max(rows, 1)), _FEWEST_REPLICATES)


@quietly
def checked(model: Replicator, count: int, level: float, random: np.random.Generator) -> CheckedData:
    observed, tail = model.observed, (1 - level) / 2
    if not observed.size:
        raise BayesError(messages.NOTHING_TO_CHECK)
    measure = _Measurer(model, random)
    lots, shown = [measure(observed[None])], list[Array]()
    at_most, at_least = np.zeros((2, len(observed)))
    for whole in _uncensored(model, count, random):
        values = model.cut_off(whole, random) if model.cut_off else whole
        lots.append(measure(values))
        at_most += (values <= observed).sum(axis=0)
        at_least += (values >= observed).sum(axis=0)
        shown += list(values[: _SHOWN - len(shown)])

    features, misses, along = {}, {}, {}
    for name in lots[0]:
        measured = np.concatenate([lot[name] for lot in lots])  # the data's comes first
        if name in PATTERNS:
            by_predictor = strengths(measured)
            along[name], measured = list(model.predictors)[by_predictor[0].argmax()], by_predictor.max(axis=1)
        features[name] = feature = _compared(float(measured[0]), measured[1:], tail)
        is_above = feature.p_above < ALARM
        if (is_above or feature.p_above > 1 - ALARM) and _is_a_fault(name, feature.observed, is_above):
            misses[name] = is_above
    coverage = float((np.minimum(at_most, at_least) >= tail * count).mean())
    picture = Replicated(observed, np.array(shown), model.is_count or model.is_whole, model.levels)
    return CheckedData(features, misses, along, coverage, count, picture)


def _compared(own: float, others: Array, tail: float) -> CheckedFeature:
    is_tied = np.abs(others - own) <= _ROUNDING * abs(own)
    above = float(np.where(is_tied, 0.5, others > own).mean()) if np.isfinite(own) else np.nan
    median, lower, upper = np.quantile(others, [0.5, tail, 1 - tail], method="inverted_cdf").tolist()
    return CheckedFeature(own, median, lower, upper, float(resolvable(above, len(others))))


def _is_a_fault(name: str, observed: float, is_above: bool) -> bool:
    """Rows that were fitted lie closer than their replicates do. And the skew of a long-tailed replicate is that of
    its one largest value, which the max judges, so data are faulted only for being the more lopsided."""
    if name == "skew":
        return is_above == (observed > 0)
    return is_above or name not in OF_RESIDUALS


def _uncensored(model: Replicator, count: int, random: np.random.Generator) -> Iterator[Array]:
    chosen = np.resize(random.permutation(model.draws), count)
    for lot in spans(count, max(_VALUES_AT_ONCE // len(model.observed), 1)):
        values = model.simulate(chosen[lot], random)
        if np.isnan(values).any():
            raise BayesError(messages.CANNOT_REPLICATE)
        yield values


class _Measurer:
    """Takes the same statistics of any data sets."""

    def __init__(self, model: Replicator, random: np.random.Generator) -> None:
        # Not censored: a row's time of censoring is its observed value, which would then set its own yardstick.
        count = int(np.clip(_PILOT_VALUES // len(model.observed), _FEWEST_PILOTS, _MOST_PILOTS))
        pilots = np.vstack(list(_uncensored(model, count, random)))
        self._centres = np.median(pilots, axis=0)
        # The mean absolute deviation withstands heavy tails better than the sd.
        self._spreads = np.abs(pilots - self._centres).mean(axis=0)
        if model.is_count or model.is_whole:
            self._spreads += _LEAST_SPREAD_OF_COUNT
        self._is_count, self._slices = model.is_count, Slices(model.predictors) if model.predictors else None

    def __call__(self, values: Array) -> dict[str, Array]:
        residuals = np.nan_to_num((values - self._centres) / self._spreads)
        found = _of_values(values)
        if self._is_count:
            found["zeros"] = (values == 0).mean(axis=1)
        found["scatter"] = (residuals * residuals).mean(axis=1)
        # In units of the scatter, so that doubt about the noise does not excuse an outlier.
        found["outlier"] = np.nan_to_num(np.abs(residuals).max(axis=1) / np.sqrt(found["scatter"]))
        return found | (self._slices.sums(residuals) if self._slices else {})


def _of_values(values: Array) -> dict[str, Array]:
    """One value has no sd, and values that are all the same have no skew."""
    size, lowest, highest, mean = values.shape[1], values.min(axis=1), values.max(axis=1), values.mean(axis=1)
    reach = np.where(highest > lowest, highest - lowest, np.inf)
    deviations = np.nan_to_num((values - mean[:, None]) / reach[:, None])
    squares = deviations * deviations
    variance, third = squares.mean(axis=1), np.einsum("ij,ij->i", squares, deviations) / size
    return {
        "mean": mean,
        "sd": (highest - lowest) * np.sqrt(variance * size / (size - 1)),
        "min": lowest,
        "max": highest,
        "skew": np.round(np.nan_to_num(third / variance**1.5), _SKEW_DECIMALS) if size > 1 else np.nan * mean,
    }
