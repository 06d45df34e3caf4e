"""From fitted regressions to a Result."""

from functools import partial

from bayescli.cli.jobs.results import result_of, stacked
from bayescli.core.inference.run import SamplerSettings
from bayescli.core.posterior import Questions, in_usual_order
from bayescli.core.regression.design.design import Design
from bayescli.core.regression.fit import Regression, regress
from bayescli.core.regression.plan import Plan
from bayescli.figure import Figure
from bayescli.render.explanations.regression import explain
from bayescli.result import Result
from bayescli.saved.document import Saved
from bayescli.saved.regression import Model, model_from, model_state

_MOST_PRIORS_SHOWN = 12


def restored(model: Model, key: str) -> Regression:
    """From the saved draws, or else computed again from the statistics, which gives the same."""
    if key not in model.sampled:
        return regress(model.sums[key], model.priors, model.family)
    gaussian = model.family == "gaussian"
    plan = Plan(Design(model.sums[key], centre_response=gaussian), model.priors, gaussian)
    return Regression(plan, model.family, model.sampled[key][0], tails=model.sampled[key][1])


def of_saved(saved: Saved, questions: Questions) -> Result:
    model = model_from(saved)
    return result_of_model(
        "summarize", model, {key: restored(model, key) for key in model.sums}, questions, SamplerSettings()
    )


def result_of_model(
    command: str, model: Model, fits: dict[str, Regression], questions: Questions, sampling: SamplerSettings
) -> Result:
    model.sampled = {
        key: (fit.posterior, fit.tails)
        for key, fit in fits.items()
        if fit.posterior.method == "sampled" and fit.tails is not None
    }
    result = stacked({key: _of_fit(command, model, fit, questions, sampling) for key, fit in fits.items()})
    if len(fits) > 1 and "prior" in result.columns:
        del result.columns["prior"]
        result.lead["prior"] = "scaled by each group's own data; for the first, " + result.lead["prior"]
    result.state = partial(model_state, model)
    return result


def _of_fit(command: str, model: Model, fit: Regression, questions: Questions, sampling: SamplerSettings) -> Result:
    posterior = fit.posterior
    if model.exp:
        from bayescli.core.regression.ratios import exponentiated

        posterior = exponentiated(fit.plan, posterior)
    if posterior.parts:
        result = result_of(command, posterior, questions, sampling)
    else:
        facts = posterior.facts | {"method": "exact"}
        result = Result(
            command, posterior.names, {**in_usual_order(posterior.columns)}, facts, warnings=posterior.warnings
        )
    described = fit.plan.described()
    if model.noise_column:
        described["sigma"] = f"known, from the column {model.noise_column}"
    priors = [f"{rows}: {words}" for rows, words in described.items()]
    result.facts = {"formula": model.text, "family": model.family, "prior": "; ".join(priors)} | result.facts
    rest = [f"and {len(priors) - _MOST_PRIORS_SHOWN} more, in --json"] * (len(priors) > _MOST_PRIORS_SHOWN)
    result.lead = {
        "formula": model.text,
        "family": model.family,
        "prior": "\n".join(priors[:_MOST_PRIORS_SHOWN] + rest),
    }
    result.explanation = partial(explain, fit)

    def figure() -> Figure:
        from bayescli.render.pictures.figures import forest

        # The intercept and the scales are in other units than the slopes and effects.
        plan = fit.plan
        slopes, effects = (
            range(plan.design.intercept, len(plan.specs)),
            range(len(plan.located()) + len(plan.start), len(result.names)),
        )
        return forest(result, list(slopes if len(slopes) > 1 or not effects else effects) or [0])

    result.figure = figure
    return result
