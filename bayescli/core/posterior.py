"""Named rows of marginal posteriors, with what the model knows beside them."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from bayescli.core.distributions.marginal import Marginal
from bayescli.core.joint_draws import independent_chains, side_by_side
from bayescli.core.numerics.arrays import Array
from bayescli.core.summary import Answers, Questions, answers_of, in_usual_order

if TYPE_CHECKING:
    from bayescli.core.inference.settings import SamplerSettings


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

    def answers(self, questions: Questions) -> Answers:
        columns, limited = answers_of(self.parts, questions, find_mode="map" not in self.columns)
        order = slice(None) if self.order is None else self.order
        columns = {name: column[order] for name, column in columns.items()}
        limited = {name: rows[order] for name, rows in limited.items() if name not in self.columns}
        return Answers(in_usual_order(columns | self.columns), limited)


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
