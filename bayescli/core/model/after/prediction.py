"""What a model expects of new rows. A label that it has not seen gets fresh unknowns from their priors."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import NamedTuple

import numpy as np

from bayescli import limits
from bayescli.core.after.contrast import averaged
from bayescli.core.distributions.deferred import Deferred
from bayescli.core.distributions.draws import CountDraws, Draws
from bayescli.core.distributions.few_values import FewValues
from bayescli.core.distributions.heavy_tails import assured_tail_index
from bayescli.core.distributions.marginal import Marginal
from bayescli.core.expressions.graph import Node, constant, value_of
from bayescli.core.expressions.tree import Expression
from bayescli.core.inference.settings import SamplerSettings
from bayescli.core.model.compiled.drawn import DrawnScope
from bayescli.core.model.compiled.laws import Law
from bayescli.core.model.compiled.scope import Domains
from bayescli.core.model.data import ROW_NUMBERS, ModelData, Places
from bayescli.core.model.fit import SolvedGroup
from bayescli.core.model.language.program import Program
from bayescli.core.model.language.statement import ROW, Statement
from bayescli.core.model.language.uses import Uses
from bayescli.core.model.solving.tails import LIGHT, prior_index
from bayescli.core.numerics.arrays import Array, quietly
from bayescli.core.posterior import Posterior
from bayescli.messages import model as messages

_DRAWS_PER_EFFECTIVE, _FEWEST_DRAWS = 4, 8_000


class NeededColumns(NamedTuple):
    required: Uses
    for_new_labels: Uses


def needed_columns(program: Program, target: Statement) -> NeededColumns:
    """Whether a new value will be censored is no part of it."""
    expressions, further = list(target.law._replace(censored=None).expressions()), Uses()
    for name in program.names_behind(expressions):
        further |= program.uses_of[name] if program.named[name].index else Uses()
    return NeededColumns(program.uses(expressions, target), further)


def indexes_behind(program: Program, target: Statement, is_absent: Callable[[str], bool]) -> list[str]:
    """The target's, and those that place a new label of an absent one, as a new class needs a school."""
    indexes = {name for name, _ in needed_columns(program, target).required.indexes}
    for name in reversed(program.names_behind(target.law.expressions())):
        if (index := program.named[name].index) in indexes and is_absent(index):
            indexes |= {above for above, _ in program.uses_of[name].indexes}
    return sorted(indexes)


class NewRowsScope(DrawnScope):
    def __init__(
        self, domains: Domains, draws: Mapping[str, Array], reductions: Mapping[str, Array], random: np.random.Generator
    ) -> None:
        """`draws` are by the names of the rows."""
        super().__init__(domains, {}, len(next(iter(draws.values()))), random)
        self._draws, self._reductions, self._recalled = draws, reductions, dict[str, Node]()

    def named(self, name: str) -> Node:
        if name not in self._recalled:
            index = self.program.named[name].index
            if index and index not in self.data.labels:
                raise self.program.named[name].error(messages.needed_for_new_label(index), index)
            is_new_row = index == ROW and ROW not in self.program.columns
            known = [None if is_new_row else self._draws.get(row) for row in self.domains.row_names(name)]
            has_new = any(draws is None for draws in known)
            fresh = self.array(super().named(name), len(known)).T if has_new else known
            self._recalled[name] = constant(np.array([new if old is None else old for old, new in zip(known, fresh)]).T)
        return self._recalled[name]

    def reduced(self, expression: Expression, statement: Statement) -> Node:
        return constant(self._reductions[expression.text][:, None])

    def _column(self, name: str, places: Places, statement: Statement) -> Node:
        if name not in self.data.numbers:
            raise statement.error(messages.needed_for_new_label(name), name)
        return super()._column(name, places, statement)

    def _codes(self, column: str, places: Places, statement: Statement) -> Array:
        if column not in self.data.labels:
            raise statement.error(messages.needed_for_new_label(column), column)
        return super()._codes(column, places, statement)

    def _tested(self, column: str, label: str, statement: Statement) -> int:
        labels = self.data.labels[column].labels
        return labels.index(label) if label in labels else -1


def known_at(
    group: SolvedGroup, reductions: Mapping[str, Array], picks: Array
) -> tuple[dict[str, Array], dict[str, Array]]:
    """What `NewRowsScope` is given, at some of the draws."""
    solution = group.solution
    draws = dict(zip(solution.names, solution.draws().reshape(len(solution.names), -1)[:, picks]))
    return draws, {text: own if len(own) == 1 else own[picks] for text, own in reductions.items()}


class RowPrediction:
    def __init__(
        self,
        program: Program,
        target: Statement,
        group: SolvedGroup,
        data: ModelData,
        sampling: SamplerSettings,
        mean_only: bool,
    ) -> None:
        self._program, self._target, self._group, self._data = program, target, group, data
        self._sampling, self._mean_only = sampling, mean_only
        self._uses = needed_columns(program, target).required
        self.rows = np.arange(self._uses.lag, data.size) if data.size else np.arange(max(self._uses.lists, default=1))
        for column, _ in self._uses.labels - self._uses.indexes:
            if unseen := [label for label in data.labels[column].labels if label not in group.labels[column]]:
                raise target.error(messages.no_such_label(column, unseen[0], group.labels[column]), column)
        chains = group.solution.draws()
        self._chain_count, length = chains.shape[1:]
        wanted = max(_DRAWS_PER_EFFECTIVE * sampling.ess, _FEWEST_DRAWS) / self._chain_count
        # Few draws each get several of the noise, and many are thinned.
        picks = np.arange(length) if mean_only else np.repeat(np.arange(length), max(round(wanted / length), 1))
        self._picks = (np.arange(self._chain_count)[:, None] * length + picks[:: max(int(length // wanted), 1)]).ravel()

    @cached_property
    def _known(self) -> tuple[dict[str, Array], dict[str, Array]]:
        return known_at(self._group, self._group.reductions(), self._picks)

    def _law(self, chosen: Array, random: np.random.Generator) -> Law:
        rows, data = self.rows[chosen], self._data
        if data.size and not self._uses.lists:
            first = rows.min() - self._uses.lag
            rows, data = rows - first, data.take(np.arange(first, rows.max() + 1))
        return NewRowsScope(Domains(self._program, data), *self._known, random).law(self._target, Places(rows))

    def _values(self, law: Law, chosen: Array, random: np.random.Generator) -> Array:
        shape, target = (len(self._picks), len(chosen)), self._target
        if not self._mean_only:
            values = law.draw(random, shape)
        elif (mean := law.mean()) is None:
            raise target.error(messages.NO_FORMULA_FOR_MEAN)
        else:
            values = np.broadcast_to(value_of(mean), shape)
        if (undefined := np.isnan(values).any(axis=0)).any():
            place = self._data.place(int(self.rows[chosen][undefined.argmax()])) if self._data.size else ""
            raise target.error(messages.undefined_prediction(place, self._mean_only), target.law.family)
        return np.ascontiguousarray(values.T).reshape(len(chosen), self._chain_count, -1)

    @quietly
    def _simulated(self, chosen: Array) -> Marginal:
        random = np.random.default_rng([self._sampling.seed, int(chosen[0])])
        law = self._law(chosen, random)
        chains = self._values(law, chosen, random)
        if self._mean_only:
            return Draws(chains, pinned=self._pinned(chains))
        if self._target.law.family == "bernoulli" and (mean := law.mean()):
            chance = np.broadcast_to(np.atleast_2d(value_of(mean)).mean(axis=0), len(chosen))
            return FewValues(np.arange(2.0), np.stack([1 - chance, chance]))
        low, high = (np.atleast_2d(value_of(end)) for end in (law.low, law.high))
        kind = CountDraws if law.is_discrete and (chains == np.round(chains)).all() else Draws
        return kind(chains, prior_index(law), None, (low.min(axis=0), high.max(axis=0)), self._pinned(chains))

    def _pinned(self, chains: Array) -> Array | float:
        fitted = self._group.solution.sampled()
        has_heavy_tails = min(fitted.tail_indexes.min(), fitted.pinned.min()) < LIGHT
        return assured_tail_index(chains) if has_heavy_tails else np.inf

    @quietly
    def draws(self, random: np.random.Generator) -> Array:
        limits.check(len(self._picks) * len(self.rows), limits.KEPT_NUMBERS, "draws")
        everything = np.arange(len(self.rows))
        return self._values(self._law(everything, random), everything, random)

    def average(self) -> Array:
        """Of the rows' means: (chains, draws). The same seed gives the same draws, whatever the rows' predictors."""
        domains, reductions = Domains(self._program, self._data), self._group.reductions()
        random = self._sampling.random()

        def means_at(lot: slice) -> Array:
            scope = NewRowsScope(domains, *known_at(self._group, reductions, self._picks[lot]), random)
            if (mean := scope.law(self._target, Places(self.rows)).mean()) is None:
                raise self._target.error(messages.NO_FORMULA_FOR_MEAN)
            return scope.array(mean, len(self.rows))

        return averaged(means_at, len(self._picks), self._data.times(self.rows)).reshape(self._chain_count, -1)

    def posterior(self) -> Posterior:
        numbers = self._data.numbers[ROW_NUMBERS][self.rows] if self._data.size else self.rows + 1
        return Posterior(
            list(map(str, numbers.astype(int).tolist())),
            [Deferred(len(self.rows), self._simulated, len(self._picks))],
            method="sampled",
            converged=self._group.solution.sampled().chains.converged,
            draws=self.draws,
        )
