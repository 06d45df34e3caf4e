"""A model with its data, solved for each group, and scored as was asked."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial, reduce
from typing import NamedTuple

import numpy as np

from bayescli.core.after.fingerprint import Fingerprint, LeftOut
from bayescli.core.groups import Unanswered, each_group, for_group
from bayescli.core.inference.settings import SamplerSettings
from bayescli.core.model.after.observations import fingerprint_of, left_out_of
from bayescli.core.model.after.scoring import log_slopes, scores_of
from bayescli.core.model.compiled.drawn import DrawnScope, values_by_name
from bayescli.core.model.compiled.scope import Domains
from bayescli.core.model.data import ModelData
from bayescli.core.model.language.atoms import without_atoms
from bayescli.core.model.language.checks import check, observed_columns
from bayescli.core.model.language.program import Program
from bayescli.core.model.language.statement import AGGREGATES, HIDDEN, Statement
from bayescli.core.model.solving.solution import ModelSolution
from bayescli.core.model.solving.solve import Solver
from bayescli.core.numerics.arrays import Array, quietly, spans
from bayescli.core.posterior import Posterior
from bayescli.core.scores import has_scores, with_bayes_factor, with_evidence, with_scores
from bayescli.errors import BayesError
from bayescli.messages import inference as inference_messages
from bayescli.messages import model as messages

_NUMBERS_AT_ONCE = 4_000_000


class ModelRequest(NamedTuple):
    loo: bool = False
    null: tuple[str, float] | None = None
    prior_only: bool = False


class SolvedGroup(NamedTuple):
    solution: ModelSolution
    labels: Mapping[str, list[str]]
    """Of each column that has them."""
    reductions: Callable[[], dict[str, Array]]
    """Each sum, mean, sd and chosen element in the statements, by its text: one number, or one for each draw.
    New rows are predicted with these, not with their own."""
    observations: Fingerprint | None = None
    left_out: LeftOut | None = None


class ModelFit(NamedTuple):
    statements: Sequence[Statement]
    """As they were written."""
    program: Program
    target: str | None
    by: list[str]
    groups: Mapping[str, SolvedGroup | Unanswered]
    count_column: str | None = None


def program_of(statements: Sequence[Statement], columns: Sequence[str]) -> Program:
    program = Program(list(without_atoms(statements, columns)), columns)
    check(program)
    return program


def target_of(program: Program, name: str | None) -> Statement:
    """The observed statement that predictions and leave-one-out are about."""
    observations = program.observations
    if not observations:
        raise BayesError(messages.NO_TARGET)
    if name is not None:
        squeezed = "".join(name.split())
        observations = [
            each for each in observations if squeezed == each.name or observed_columns(program, each)[:1] == [name]
        ]
    if len(observations) != 1:
        raise BayesError(messages.which_target([each.name for each in program.observations], name))
    return observations[0]


@quietly
def solve_groups(
    fit: ModelFit, data: Mapping[str, ModelData], sampling: SamplerSettings, request: ModelRequest
) -> ModelFit:
    def solved(key: str) -> SolvedGroup:
        return _solved(Domains(fit.program, data[key]), fit.target, for_group(sampling, key), request)

    return fit._replace(groups=each_group(data, solved))


def _solved(domains: Domains, target: str | None, sampling: SamplerSettings, request: ModelRequest) -> SolvedGroup:
    solver, null = Solver(domains, sampling, request.prior_only), None
    if request.null:
        from bayescli.core.model.after.null import null_model

        null = null_model(domains, solver.inspection, *request.null)
    solution, evidence = solver.solve(needs_evidence=null is not None)
    scored = Posterior(
        [], [], notes=list(solution.notes), warnings=list(solution.warnings), converged=solution.converged
    )
    observations = left_out = None
    if solver.observed:
        observations = reduce(Fingerprint.plus, (fingerprint_of(domains, each) for each in solver.observed))
        slopes = {each.statement: log_slopes(domains, each) for each in solver.observed}
        log_jacobian = sum(float(each.times @ slopes[each.statement]) for each in solver.observed)
        response = next((each.name for each, logs in slopes.items() if np.isnan(logs).any()), "")
        scored.facts["n"] = _count(solver)
        scored = with_evidence(scored, evidence, solver.is_proper, log_jacobian, response)
    if null:
        scored = with_bayes_factor(scored, evidence, Solver(null, sampling).evidence() if evidence else None)
    if request.loo:
        statement = target_of(domains.program, target)
        observed = next(each for each in solver.observed if each.statement == statement)
        scores, shapes = scores_of(domains, observed, solution.draws())
        scored = with_scores(scored, scores + slopes[statement], shapes, observed.times)
        if has_scores(scored):
            left_out = left_out_of(domains, observed, scores + slopes[statement])
        if np.isnan(slopes[statement]).any():
            scored.notes.append(inference_messages.not_one_to_one("elpd_loo", statement.name))
    solution = replace(
        solution, facts=scored.facts, notes=scored.notes, warnings=scored.warnings, converged=scored.converged
    )
    labels = {name: column.labels for name, column in domains.data.labels.items()}
    return SolvedGroup(solution, labels, partial(_reductions, domains, solution), observations, left_out)


def _count(solver: Solver) -> float:
    """The rows of the data, and the values that were typed."""
    uses = solver.domains.program.observed_uses
    of_columns = [float(each.times.sum()) for each in solver.observed if uses[each.statement].columns]
    return max(of_columns, default=0) + sum(
        len(each.rows) for each in solver.observed if not uses[each.statement].columns
    )


@quietly
def _reductions(domains: Domains, solution: ModelSolution) -> dict[str, Array]:
    program, found = domains.program, dict[str, Array]()
    for statement in program.statements:
        for part in (part for top in statement.expressions() for part in top.walk()):
            is_element = part.kind == "index" and part.parts[1].kind == "label"
            if (is_element or part.kind in AGGREGATES) and part.text not in found:
                values = values_by_name(domains, solution.draws()) if program.uses([part], statement).unknowns else {}
                count = max(map(len, values.values()), default=1)
                pieces = []
                for lot in spans(count, _NUMBERS_AT_ONCE // max(domains.data.size, 1)):
                    scope = DrawnScope(domains, {name: own[lot] for name, own in values.items()}, lot.stop - lot.start)
                    pieces.append(scope.array(scope.reduced(part, statement), 1)[:, 0])
                found[part.text] = np.concatenate(pieces)
    return found


@quietly
def modes(
    program: Program, data: Mapping[str, ModelData], sampling: SamplerSettings, prior_only: bool
) -> dict[str, Posterior | Unanswered]:
    """For each group, a posterior that has only the column `map`."""
    from bayescli.core.model.solving.mode import joint_mode

    def mode(key: str) -> Posterior:
        solver = Solver(Domains(program, data[key]), sampling, prior_only)
        shown = np.flatnonzero([not name.startswith(HIDDEN) for name in solver.names])
        columns = {"map": joint_mode(solver, sampling.random())[shown]}
        return Posterior([solver.names[row] for row in shown], [], columns=columns)

    return each_group(data, mode)
