"""Named rows of marginal posteriors, and the one summariser that turns them into columns."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from bayescli import limits
from bayescli.core.distributions.marginal import Marginal
from bayescli.core.numerics.arrays import Array, in_parallel, quietly, spans

if TYPE_CHECKING:
    from bayescli.core.inference.settings import SamplerSettings

EXACT_DRAWS = (4, 1_000)
"""The chains and draws given on request, where the posterior needed none."""
_ESS_MARGIN = 1.5
"""The estimated effective size of independent draws scatters, so this many are made for each that is asked for."""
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


@dataclass(frozen=True, eq=False, repr=False)
class Posterior:
    names: list[str]
    parts: list[Marginal]
    order: Array | None = None
    """Each row's position in the parts laid end to end. Rows with the same data share a position."""
    groups: list[Any] | None = None
    columns: dict[str, Array] = field(default_factory=dict)
    """What the model knows beside the marginals. These replace computed columns of the same name."""
    facts: dict[str, float | str | None] = field(default_factory=dict)
    group_facts: tuple[str, ...] = ()
    """The columns that hold one value for each group."""
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    method: str = "exact"
    converged: bool = True
    draws: Callable[[np.random.Generator], Array] | None = None
    """Joint draws of shape (rows, chains, draws)."""

    def positions(self) -> Array:
        return np.arange(len(self.names)) if self.order is None else self.order

    def take(self, rows: Array) -> Posterior:
        draws = self.draws
        return replace(
            self,
            names=[self.names[row] for row in rows.tolist()],
            order=self.positions()[rows],
            groups=self.groups and [self.groups[row] for row in rows.tolist()],
            columns={name: column[rows] for name, column in self.columns.items()},
            draws=draws and (lambda random: draws(random)[rows]),
        )

    def scaled(self, factor: float) -> Posterior:
        """Every row times a positive factor. Of what the model knew, only moments and diagnostics stay."""
        from bayescli.core.distributions.draws import Draws
        from bayescli.core.distributions.transformed import Scaled

        draws = self.draws
        factors = {"mean": factor, "sd": factor, "mcse": factor, "ess_bulk": 1, "ess_tail": 1, "rhat": 1}
        columns = {name: column * factors[name] for name, column in self.columns.items() if name in factors}
        return replace(
            self,
            parts=[part.scaled(factor) if isinstance(part, Draws) else Scaled(part, factor) for part in self.parts],
            columns=columns,
            facts={},
            notes=[],
            draws=draws and (lambda random: draws(random) * factor),
        )

    def with_independent_draws(self, sampling: SamplerSettings) -> Posterior:
        """For a model whose rows are independent."""

        def draws(random: np.random.Generator) -> Array:
            def draw(count: int) -> Array:
                return np.hstack([self.marginal(row).sample(random, count) for row in range(len(self.names))])

            return independent_chains(draw, len(self.names), sampling)

        return replace(self, draws=draws)

    def with_group_values(self, name: str, values: Array) -> Posterior:
        """One value for each group. With groups they are a column, and also a fact if they are all the same."""
        columns, facts = self.columns, self.facts
        if self.groups is not None:
            columns = columns | {name: np.repeat(values, len(self.names) // max(len(values), 1)).astype(float)}
        if len(values) and ((values == values[0]).all() or np.isnan(values).all()):
            facts = facts | {name: float(values[0])}
        return replace(self, columns=columns, facts=facts, group_facts=(*self.group_facts, name))

    def group_values(self, name: str, groups: int, absent: float = np.nan) -> Array:
        """The reverse of `with_group_values`."""
        if name in self.columns:
            return self.columns[name][:: len(self.names) // groups]
        return np.full(groups, self.facts.get(name, absent), dtype=float)

    def marginal(self, row: int) -> Marginal:
        position = row if self.order is None else int(self.order[row])
        for part in self.parts:
            if position < len(part):
                return part.take(slice(position, position + 1))
            position -= len(part)
        raise IndexError(row)

    def summary(self, questions: Questions = Questions()) -> dict[str, Array]:
        """A column for each answer, with a value for each row."""
        return self.answers(questions).columns

    @quietly
    def answers(self, questions: Questions) -> Answers:
        find_mode = "map" not in self.columns
        chunks = [(part, s) for part in self.parts for s in spans(len(part), _chunk_size(part))]
        few = sum(len(part) * part.cost() for part in self.parts) < _NUMBERS_PER_CHUNK

        def answer(chunk: tuple[Marginal, slice]) -> Answers:
            part, span = chunk
            return _answers(part.take(span), questions, find_mode)

        answers = list(map(answer, chunks)) if few else in_parallel(answer, chunks)
        sizes = [span.stop - span.start for _, span in chunks]

        def joined(tables: list[dict[str, Array]], absent: float) -> dict[str, Array]:
            whole = {}
            for name in dict.fromkeys(name for table in tables for name in table):
                column = np.concatenate([table.get(name, np.full(size, absent)) for table, size in zip(tables, sizes)])
                whole[name] = column if self.order is None else column[self.order]
            return whole

        columns = joined([answer.columns for answer in answers], np.nan)
        columns = columns or {name: np.empty(0) for name in _ALWAYS_GIVEN}
        limited = joined([answer.limited for answer in answers], False)
        limited = {name: rows for name, rows in limited.items() if name not in self.columns}
        return Answers(in_usual_order(columns | self.columns), limited)


def independent_count(sampling: SamplerSettings) -> int:
    chains, fewest = EXACT_DRAWS
    return chains * max(fewest, math.ceil(_ESS_MARGIN * sampling.ess / chains))


def independent_chains(draw: Callable[[int], Array], rows: int, sampling: SamplerSettings) -> Array:
    """`draw` gives independent draws of shape (count, rows). Enough of them, laid out as (rows, chains, draws)."""
    chains, count = EXACT_DRAWS[0], independent_count(sampling)
    limits.check(rows * count, limits.KEPT_NUMBERS, "draws")
    return draw(count).T.reshape(rows, chains, count // chains)


def side_by_side(blocks: Sequence[Array]) -> Array:
    """The draws of independent sets of rows as one, each thinned evenly to the shape of the one with the fewest."""
    shape = min((block.shape[1:] for block in blocks), key=math.prod)
    count = math.prod(shape)
    limits.check(sum(map(len, blocks)) * count, limits.KEPT_NUMBERS, "draws")
    flat = [block.reshape(len(block), math.prod(block.shape[1:])) for block in blocks]
    return np.vstack([draws[:, np.arange(count) * draws.shape[1] // count] for draws in flat]).reshape(-1, *shape)


def end_to_end(groups: Mapping[str, Posterior]) -> Posterior:
    """The rows of independent posteriors, each of which has them in the order of its parts."""
    each, drawers = list(groups.values()), [own.draws for own in groups.values() if own.draws]
    return Posterior(
        [name for own in each for name in own.names],
        [part for own in each for part in own.parts],
        groups=[label for label, own in groups.items() for _ in own.names],
        method=each[0].method,
        converged=all(own.converged for own in each),
        draws=(lambda random: side_by_side([draw(random) for draw in drawers])) if len(drawers) == len(each) else None,
    )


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
