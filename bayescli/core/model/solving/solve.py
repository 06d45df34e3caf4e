"""From a program and its data to the posterior, by the most exact method that applies."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from bayescli import limits
from bayescli.core.inference.evidence import Evidence
from bayescli.core.inference.humps import weighty
from bayescli.core.inference.settings import SamplerSettings
from bayescli.core.model.compiled.collapsed import collapsed
from bayescli.core.model.compiled.density import ModelDensity
from bayescli.core.model.compiled.inspection import Inspection
from bayescli.core.model.compiled.layout import ModelLayout, layout_of
from bayescli.core.model.compiled.likelihood import observed_rows
from bayescli.core.model.compiled.scope import Domains
from bayescli.core.model.compiled.states import state_count, states_of
from bayescli.core.model.language.program import is_discrete, is_proper
from bayescli.core.model.solving.described import described
from bayescli.core.model.solving.integrated import MOST_INTEGRATED, IntegratedModel
from bayescli.core.model.solving.ranges import RangeGrewError, Ranges
from bayescli.core.model.solving.sampled import Prepared, prepared, sample
from bayescli.core.model.solving.solution import ModelSolution, Route, SampledRows
from bayescli.core.model.solving.tails import tail_indexes
from bayescli.core.numerics.arrays import quietly
from bayescli.errors import BayesError
from bayescli.messages import inference as inference_messages
from bayescli.messages import model as messages
from bayescli.messages.inference import Trouble

_MOST_IDLE_STATES = 1_000_000, 50_000, 2_500
"""Beside 0, 1 or 2 continuous unknowns. With more states, discrete ones that no data bear on are simulated."""


class SolvedModel(NamedTuple):
    solution: ModelSolution
    evidence: Evidence | None
    """With any improper prior taken as a density of 1."""


class Solver:
    def __init__(self, domains: Domains, sampling: SamplerSettings, prior_only: bool = False) -> None:
        self.domains, self._program, self._sampling = domains, domains.program, sampling
        statements = [] if prior_only else self._program.observations
        self.observed = [observed_rows(domains, statement) for statement in statements]
        self.informed = [] if prior_only else self._program.informed
        self.inspection = Inspection(domains, self.observed, self.informed)
        for name, statement in self._program.unknowns.items():
            if name not in self.informed and not is_proper(statement.law):
                raise statement.error(messages.uninformed_and_improper(name))
        self._random = sampling.random()
        self._ranges = Ranges(domains, self.inspection, self._random)
        self._collapsed = collapsed(domains, self.observed, self.informed, sampling.random())
        self.names = [row for name in self._program.reported() for row in domains.row_names(name)]

    @property
    def is_proper(self) -> bool:
        return all(is_proper(statement.law) for statement in self._program.unknowns.values())

    def solve(self, needs_evidence: bool = False) -> SolvedModel:
        while True:
            try:
                return self._solved(needs_evidence)
            except RangeGrewError:
                continue
            except np.linalg.LinAlgError:
                raise BayesError(inference_messages.BEYOND_DOUBLES) from None

    def evidence(self) -> Evidence | None:
        if self._program.unknowns:
            return self.solve(needs_evidence=True).evidence
        return Evidence(float(self.density([], centred=True).value(np.zeros((1, 0)))[0]))

    def _solved(self, needs_evidence: bool) -> SolvedModel:
        everything = list(self._program.unknowns)
        choices = [everything] if everything != self.informed and self._can_integrate_idle() else []
        for unknowns in (*choices, self.informed):
            if self._is_small(unknowns) and (solved := self._integrated(unknowns)):
                return solved
        return self._sampled(needs_evidence)

    def _with_coordinates(self, unknowns: Sequence[str]) -> list[str]:
        return [name for name in unknowns if name not in self._collapsed]

    def _is_small(self, unknowns: Sequence[str]) -> bool:
        unknowns = self._with_coordinates(unknowns)
        continuous = [name for name in unknowns if not self._program.is_discrete(name)]
        return len(continuous) <= MOST_INTEGRATED and not any(self._program.named[name].index for name in unknowns)

    def _can_integrate_idle(self) -> bool:
        """Whether the unknowns that no data bear on can be on the grid too, and change nothing by being there."""
        everything = list(self._program.unknowns)
        idle = {name: self._program.named[name].law for name in everything if name not in self.informed}
        has_atoms = any(is_discrete(part) != is_discrete(law) for law in idle.values() for part in law.laws())
        if has_atoms or not self._is_small(everything) or not all(map(self.inspection.is_always_defined, idle)):
            return False
        if not any(map(is_discrete, idle.values())):
            return True
        ranges = self._ranges.of(everything)
        return state_count(ranges.values()) <= _MOST_IDLE_STATES[len(everything) - len(ranges)]

    def layout(self, unknowns: Sequence[str], centred: bool) -> ModelLayout:
        ranges, program = self._ranges.of(unknowns), self._program
        statements = [(program.observed_uses[each.statement], each.places) for each in self.observed]
        statements += [(program.uses_of[name], self.domains.of_name(name)) for name in unknowns]
        rows = max((len(places) for uses, places in statements if uses.unknowns & ranges.keys()), default=1)
        layout = layout_of(self.domains, unknowns, centred)
        cuts, magnitudes, unit = self.inspection.cuts, self.inspection.magnitudes, self.inspection.flat_unit
        states = states_of(self.domains, ranges, rows)
        return replace(layout, states=states, cuts=cuts, magnitudes=magnitudes, flat_unit=unit)

    def density(self, unknowns: Sequence[str], centred: bool) -> ModelDensity:
        layout = self.layout(self._with_coordinates(unknowns), centred)
        return ModelDensity(self.domains, self.observed, replace(layout, collapsed=self._collapsed))

    def _prepared(self, unknowns: Sequence[str], centred: bool) -> Prepared:
        density = self.density(unknowns, centred)
        try:
            return prepared(density, self._random)
        except BayesError:
            self._ranges.try_further(unknowns)
            raise

    def _tail_indexes(self, ready: Prepared, suspects: bool = False) -> dict[str, float]:
        return tail_indexes(ready.density, ready.humps[0].frame, suspects) if ready.density.layout.roots else {}

    def _integrated(self, unknowns: Sequence[str]) -> SolvedModel | None:
        density, humps, shoulders, _ = ready = self._prepared(unknowns, centred=True)
        indexes = self._tail_indexes(ready)
        integrated = IntegratedModel(density, [*humps, *shoulders], indexes)
        if not integrated.settled:
            self._tail_indexes(ready, suspects=True)
            return None
        self._ranges.check_chances(density, integrated.chances)
        exact = integrated.exact_rows()

        is_all_exact = len(exact) == len(self.names)

        @cache
        @quietly
        def sampled() -> SampledRows:
            chains = integrated.chains(self._sampling, are_shown=not is_all_exact)
            chains = chains or sample(ready, self._sampling, with_evidence=False).chains
            return described(self.domains, self.inspection, chains, indexes, np.inf)

        method = "quadrature" if density.size else "exact"
        route, notes = self._route(ready, is_integrated=True), self.inspection.notes
        solution = ModelSolution(self.names, exact, sampled, method if exact else "sampled", route, notes=notes)
        return SolvedModel(solution if is_all_exact else _judged(solution), Evidence(integrated.log_value))

    def _sampled(self, needs_evidence: bool) -> SolvedModel:
        limits.check(len(self.names) * self._sampling.ess, limits.KEPT_NUMBERS, "draws")
        density, humps, *_ = ready = self._prepared(self.informed, centred=False)
        indexes = self._tail_indexes(ready)
        self._ranges.check_around(density, humps)
        has_evidence = self.is_proper and bool(self.observed)
        chains, evidence, pinned = sample(ready, self._sampling, needs_evidence or has_evidence, needs_evidence)
        self._ranges.check_draws({name: chains.chains[self.names.index(name)] for name in density.layout.states})
        if humps[0].is_one_of_many:
            chains = chains._replace(trouble=Trouble.HUMPS)
        if not chains.converged:
            self._tail_indexes(ready, suspects=True)
        rows = described(self.domains, self.inspection, chains, indexes, pinned)
        route = self._route(ready, is_integrated=False)
        solution = ModelSolution(self.names, {}, lambda: rows, "sampled", route, notes=self.inspection.notes)
        return SolvedModel(_judged(solution), evidence if chains.converged else None)

    def _route(self, ready: Prepared, is_integrated: bool) -> Route:
        layout = ready.density.layout
        integrated, sampled = (list(layout.spans), []) if is_integrated else ([], list(layout.spans))
        solved = {*layout.spans, *layout.states, *layout.collapsed}
        simulated = [name for name in self._program.unknowns if name not in solved]
        humps = len(weighty(ready.humps)) if ready.humps else 1
        return Route(
            list(layout.states),
            layout.state_count,
            integrated,
            sampled,
            list(layout.sites),
            simulated,
            humps,
            list(layout.collapsed),
        )


def _judged(solution: ModelSolution) -> ModelSolution:
    chains = solution.sampled().chains
    if not chains.trouble:
        return solution
    warning = inference_messages.not_converged(chains.trouble, solution.names[chains.worst()].strip())
    return replace(solution, converged=False, warnings=[*solution.warnings, warning])
