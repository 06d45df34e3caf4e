"""A solved model: the marginals that are known exactly, and draws for all the rest."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from bayescli.core.distributions.draws import CountDraws, Draws, LumpyDraws, TruthDraws
from bayescli.core.distributions.marginal import Marginal
from bayescli.core.inference.run import Chains
from bayescli.core.model.language.statement import HIDDEN
from bayescli.core.model.solving.integrated import ExactRow, TabulatedUnknown
from bayescli.core.numerics.arrays import Array
from bayescli.core.posterior import Posterior

DRAW_KINDS: dict[str, type[Draws]] = {"amount": Draws, "lumpy": LumpyDraws, "count": CountDraws, "truth": TruthDraws}


class Route(NamedTuple):
    """How each unknown was dealt with."""

    summed: list[str]
    states: int
    integrated: list[str]
    sampled: list[str]
    standardised: list[str]
    simulated: list[str]
    humps: int
    collapsed: list[str]


@dataclass(frozen=True, eq=False)
class SampledRows:
    """The draws of every row, with each row's kind, and what `Draws` is told of it."""

    chains: Chains
    kinds: Sequence[str]
    tail_indexes: Array
    supports: Array
    pinned: Array


@dataclass(frozen=True, eq=False)
class ModelSolution:
    names: list[str]
    """Of all the rows, the hidden ones too."""
    exact: Mapping[str, ExactRow]
    sampled: Callable[[], SampledRows]
    """Where all rows are exact, draws are made only if they are asked for."""
    method: str
    route: Route
    facts: Mapping[str, float | str | None] = field(default_factory=dict)
    notes: Sequence[str] = ()
    warnings: Sequence[str] = ()
    converged: bool = True

    def draws(self) -> Array:
        return self.sampled().chains.chains

    def posterior(self) -> Posterior:
        shown = [row for row, name in enumerate(self.names) if not name.startswith(HIDDEN)]
        listed = [row for row in shown if self.names[row] in self.exact]
        parts = [_marginal(self.exact[self.names[row]]) for row in listed]
        if drawn := [row for row in shown if self.names[row] not in self.exact]:
            sampled = self.sampled()
            for kind, of_draws in DRAW_KINDS.items():
                if rows := [row for row in drawn if sampled.kinds[row] == kind]:
                    known = {name: column[rows] for name, column in sampled.chains.diagnostics.items()}
                    low, high = sampled.supports[:, rows]
                    parts.append(
                        of_draws(
                            sampled.chains.chains[rows],
                            sampled.tail_indexes[rows],
                            known,
                            (low, high),
                            sampled.pinned[rows],
                        )
                    )
                    listed += rows
        return Posterior(
            [self.names[row] for row in shown],
            parts,
            np.argsort(listed),
            facts=dict(self.facts),
            notes=list(self.notes),
            warnings=list(self.warnings),
            method=self.method,
            converged=self.converged,
            draws=lambda _: self.draws()[shown],
        )


def _marginal(row: ExactRow) -> Marginal:
    return row.marginal() if isinstance(row, TabulatedUnknown) else row
