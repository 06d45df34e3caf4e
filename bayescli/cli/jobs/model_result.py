"""From a solved model to a Result."""

from collections.abc import Mapping
from functools import partial

import numpy as np

from bayescli.cli.jobs.results import result_of, stacked
from bayescli.core.groups import Unanswered, for_group
from bayescli.core.inference.settings import SamplerSettings
from bayescli.core.model.data import ModelData
from bayescli.core.model.fit import ModelFit, SolvedGroup
from bayescli.core.model.language.program import Program
from bayescli.core.posterior import Posterior
from bayescli.core.summary import Questions
from bayescli.figure import Figure
from bayescli.render.explanations.model import explain_model, explain_pooling, roles
from bayescli.result import Result, View
from bayescli.saved.kinds import MODEL


def result_of_model(
    command: str,
    fit: ModelFit,
    questions: Questions,
    sampling: SamplerSettings,
    data: Mapping[str, ModelData] | None = None,
) -> Result:
    """The `data` are for the figure."""
    results = {
        key: group
        if isinstance(group, Unanswered)
        else _of_group(command, fit, group, questions, for_group(sampling, key), data[key] if data else ModelData())
        for key, group in fit.groups.items()
    }
    result = stacked(results)
    result.state = partial(MODEL.state, fit)
    return result


def _of_group(
    command: str, fit: ModelFit, group: SolvedGroup, questions: Questions, sampling: SamplerSettings, data: ModelData
) -> Result:
    posterior = group.solution.posterior()
    result = result_of(command, posterior, questions, sampling)
    result.lead = roles(fit.program)
    result.view = View(hidden=("median", "map"), effects=partial(_indexed, result.names))
    result.explanation = lambda: [
        *explain_model(fit.program, group.solution.route),
        *explain_pooling(fit.program, group.solution),
    ]

    def figure() -> Figure:
        from bayescli.core.model.after.curves import fitted_curves
        from bayescli.render.pictures.panels import unknowns
        from bayescli.render.pictures.trends import with_trends

        curves = fitted_curves(fit, group, data, questions.level, sampling)
        return with_trends(unknowns(result, posterior), result, curves, data.times(np.arange(data.size)).sum())

    result.figure = figure
    return result


def _indexed(names: list[str]) -> dict[str, str]:
    return {name: name.partition("[")[0] for name in names if name.endswith("]")}


def result_of_modes(program: Program, modes: Mapping[str, Posterior | Unanswered]) -> Result:
    def result(mode: Posterior) -> Result:
        explanation = partial(explain_model, program, None)
        return Result(
            "model", mode.names, {**mode.columns}, {"method": "exact"}, lead=roles(program), explanation=explanation
        )

    return stacked({key: mode if isinstance(mode, Unanswered) else result(mode) for key, mode in modes.items()})
