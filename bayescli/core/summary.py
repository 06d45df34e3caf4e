"""The one summariser, which turns marginal distributions into a result's columns."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bayescli.core.distributions.marginal import Marginal
from bayescli.core.numerics.arrays import Array, in_parallel, quietly, spans

_NUMBERS_PER_CHUNK = 40_000
"""The work that one thread takes at a time: enough to be worth a call to numpy, and little enough to stay in cache."""
_CANCELLING = 1e-4
"""A difference of tails under this share of the tails themselves has lost too many digits."""
_NEARLY_LEVEL = 1.01
"""A density that varies by less than this factor is integrated well by Simpson's rule."""
_ALWAYS_GIVEN = ("mean", "sd", "median", "map", "lower", "upper")
_COLUMN_ORDER = ("mle", "se", *_ALWAYS_GIVEN, "gap_lower", "gap_upper")


class Questions(NamedTuple):
    """What to say about each row."""

    level: float = 0.95
    interval: str = "eti"
    above: float | None = None
    below: float | None = None
    between: tuple[float, float] | None = None
    quantiles: Sequence[float] = ()
    at: float | None = None

    def regions(self) -> dict[str, tuple[float, float]]:
        """The stretches whose probability is asked for, by its column."""
        above = {} if self.above is None else {"p_above": (self.above, math.inf)}
        below = {} if self.below is None else {"p_below": (-math.inf, self.below)}
        return above | below | ({"p_between": self.between} if self.between else {})


class Answers(NamedTuple):
    columns: dict[str, Array]
    limited: dict[str, Array]
    """Masks of the rows whose draws could not support their `mean`, their `sd`, or a `probability`."""


@quietly
def answers_of(parts: Sequence[Marginal], questions: Questions, find_mode: bool) -> Answers:
    """For the parts' rows, end to end. A column that only some parts have is null in the others."""
    chunks = [(part, span) for part in parts for span in spans(len(part), _chunk_size(part))]
    few = sum(len(part) * part.cost() for part in parts) < _NUMBERS_PER_CHUNK

    def answer(chunk: tuple[Marginal, slice]) -> Answers:
        part, span = chunk
        return _answers(part.take(span), questions, find_mode)

    answers = list(map(answer, chunks)) if few else in_parallel(answer, chunks)
    sizes = [span.stop - span.start for _, span in chunks]

    def joined(tables: list[dict[str, Array]], absent: float) -> dict[str, Array]:
        return {
            name: np.concatenate([table.get(name, np.full(size, absent)) for table, size in zip(tables, sizes)])
            for name in dict.fromkeys(name for table in tables for name in table)
        }

    columns = joined([answer.columns for answer in answers], np.nan)
    limited = joined([answer.limited for answer in answers], False)
    return Answers(columns or {name: np.empty(0) for name in _ALWAYS_GIVEN}, limited)


def _chunk_size(part: Marginal) -> int:
    chunks = max(math.ceil(len(part) * part.cost() / _NUMBERS_PER_CHUNK), 1)
    if chunks > 1:
        # An even number keeps two threads equally busy.
        chunks += chunks % 2
    return math.ceil(len(part) / chunks)


def in_usual_order(columns: dict[str, Array]) -> dict[str, Array]:
    return {name: columns[name] for name in _COLUMN_ORDER if name in columns} | columns


def interval(marginal: Marginal, questions: Questions) -> dict[str, Array]:
    if questions.interval == "hdi":
        return marginal.highest_density(questions.level)
    tail = (1 - questions.level) / 2
    return {"lower": marginal.quantile(tail), "upper": marginal.isf(tail)}


def summarize(marginal: Marginal, questions: Questions = Questions(), find_mode: bool = True) -> dict[str, Array]:
    return _answers(marginal, questions, find_mode).columns


@quietly
def _answers(marginal: Marginal, questions: Questions, find_mode: bool) -> Answers:
    columns = {"mean": marginal.mean(), "sd": marginal.sd(), "median": marginal.quantile(0.5)}
    if find_mode:
        columns["map"] = marginal.mode()
    columns |= interval(marginal, questions)
    if marginal.resolution:
        columns = _without_dust(columns, marginal.resolution)

    unresolved = np.zeros(len(marginal), dtype=bool)
    for name, (probability, low, high) in _events(marginal, questions).items():
        columns[name] = marginal.reportable(probability, low, high)
        unresolved |= np.abs(columns[name] - probability) > 0
    for p in questions.quantiles:
        columns[f"q{100 * p:.12g}"] = marginal.quantile(p)
    if questions.at is not None:
        columns["density"] = np.exp(marginal.log_density(questions.at))
    return Answers(columns | marginal.diagnostics(), marginal.withheld() | {"probability": unresolved})


def _without_dust(columns: dict[str, Array], resolution: float) -> dict[str, Array]:
    """What differs from 0 or 1 by less than the method's error is that, and not 3e-17 or 0.99999999997."""
    lower, upper = columns["lower"], columns["upper"]
    near_zero, near_one = resolution * np.minimum(-lower, upper), resolution * np.minimum(1 - lower, np.abs(upper - 1))
    centres = (name for name in ("mean", "median", "map") if name in columns)
    columns = columns | {name: np.where(np.abs(columns[name]) < near_zero, 0.0, columns[name]) for name in centres}
    return {name: np.where(np.abs(column - 1) < near_one, 1.0, column) for name, column in columns.items()}


def _events(marginal: Marginal, questions: Questions) -> dict[str, tuple[Array, float, float]]:
    """For each event that was asked about, low < X <= high: its probability, low and high."""

    def strictly_below(x: float) -> float:
        return float(np.nextafter(x, -np.inf)) if marginal.discrete else x

    events = {}
    if questions.above is not None:
        events["p_above"] = marginal.sf(questions.above), questions.above, np.inf
    if questions.below is not None:
        high = strictly_below(questions.below)
        events["p_below"] = marginal.cdf(high), -np.inf, high
    if questions.between is not None:
        low, high = strictly_below(questions.between[0]), questions.between[1]
        events["p_between"] = _between(marginal, low, high), low, high
    return events


def _between(marginal: Marginal, low: float, high: float) -> Array:
    """Subtract the smaller tails; where even they nearly cancel, integrate the density."""
    below, above = marginal.cdf(high), marginal.sf(low)
    mass = np.where(below < above, below - marginal.cdf(low), above - marginal.sf(high))
    thin = mass < _CANCELLING * np.minimum(below, above)
    if thin.any() and not marginal.discrete:
        heights = np.exp(marginal.log_density(np.linspace(low, high, 3)[:, None]))
        smooth = heights.max(axis=0) < _NEARLY_LEVEL * heights.min(axis=0)
        mass = np.where(thin & smooth, (high - low) / 6 * (heights[0] + 4 * heights[1] + heights[2]), mass)
    return np.asarray(np.maximum(mass, 0))
