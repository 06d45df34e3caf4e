"""From fitted regressions to a Result."""

from collections.abc import Mapping
from functools import partial

from bayescli.cli.jobs.results import hold_to_effective_size, result_of, stacked
from bayescli.core.groups import Unanswered, answered, for_group
from bayescli.core.inference.settings import SamplerSettings
from bayescli.core.regression.design.formula import Observations
from bayescli.core.regression.fit import Regression
from bayescli.core.regression.model import RegressionFit, Regressions
from bayescli.core.summary import Questions, in_usual_order
from bayescli.figure import Figure
from bayescli.render.explanations.descriptions import explain_priors_alone
from bayescli.render.explanations.regression import explain, priors_in_words
from bayescli.result import Result, View
from bayescli.saved.kinds import REGRESSION

_MOST_PRIORS_SHOWN = 12


def result_of_regressions(
    command: str,
    model: RegressionFit,
    regressions: Regressions,
    questions: Questions,
    sampling: SamplerSettings,
    sample: Mapping[str, Observations] | None = None,
) -> Result:
    """The `sample` of each group's rows is for the figure."""
    rows = sample or {}
    results = {
        key: _of_fit(command, model, fit, questions, for_group(sampling, key), rows.get(key))
        for key, fit in answered(regressions).items()
    }
    result = stacked({key: fit if isinstance(fit, Unanswered) else results[key] for key, fit in regressions.items()})
    if "prior" in result.columns:
        del result.columns["prior"]
        result.lead["prior"] = "scaled by each group's own data; for the first, " + result.lead["prior"]
    result.warnings = [*model.warnings, *result.warnings]
    result.state = partial(REGRESSION.state, model.with_draws(regressions, sampling))

    def figure() -> Figure:
        from bayescli.render.pictures.regression import of_groups

        by = model.measured.settings.get("by", [])
        return of_groups(result, answered(regressions), {} if model.exp else rows, by, sampling)

    result.figure = result.figure or figure
    return result


def _of_fit(
    command: str,
    model: RegressionFit,
    fit: Regression,
    questions: Questions,
    sampling: SamplerSettings,
    rows: Observations | None,
) -> Result:
    posterior = fit.posterior
    if model.exp:
        from bayescli.core.regression.after.ratios import exponentiated

        posterior = exponentiated(fit.plan, posterior)
    if posterior.parts:
        result = result_of(command, posterior, questions, sampling)
    else:
        facts = posterior.facts | {"method": "exact"}
        result = Result(
            command, posterior.names, {**in_usual_order(posterior.columns)}, facts, warnings=posterior.warnings
        )
    described = priors_in_words(fit.plan)
    if model.noise_column:
        described["sigma"] = f"known, from the column {model.noise_column}"
    priors = [f"{rows}: {words}" for rows, words in described.items()]
    result.facts = {"formula": model.text, "family": model.family, "prior": "; ".join(priors)} | result.facts
    rest = [f"and {len(priors) - _MOST_PRIORS_SHOWN} more, in --json"] if len(priors) > _MOST_PRIORS_SHOWN else []
    result.lead = {
        "formula": model.text,
        "family": model.family,
        "prior": "\n".join(priors[:_MOST_PRIORS_SHOWN] + rest),
    }
    result.explanation = explain_priors_alone if model.prior_only else partial(explain, fit)
    result.view = _view(fit, model.exp)

    def figure() -> Figure:
        from bayescli.render.pictures.regression import of_regression

        return of_regression(result, fit, posterior, rows, sampling)

    result.figure = figure
    return result


def _view(fit: Regression, as_ratios: bool) -> View:
    def effects() -> dict[str, str]:
        return {name: group.name for group in fit.plan.design.groups for name in group.effect_names()}

    if not fit.posterior.parts:
        return View(spare=(), effects=effects)
    # A ratio's mean is no ratio of the means; the lasso's mode is what has exact zeros.
    wanted = {"median": as_ratios, "map": any(spec.name in ("laplace", "lasso") for spec in fit.plan.specs)}
    return View(hidden=("mle", "se", *(name for name in wanted if not wanted[name])), spare=(("sd",),), effects=effects)


def check_effective_size(result: Result, model: RegressionFit, wanted: int) -> None:
    """Saved draws cannot be added to, so a larger effective size than they were sampled to may be out of reach."""
    if any(wanted > sampled.ess for sampled in model.sampled.values()):
        hold_to_effective_size(result, wanted)
