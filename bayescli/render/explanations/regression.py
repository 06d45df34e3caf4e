"""A regression in words: its priors, and its arithmetic in steps, from the fit's own numbers."""

import numpy as np

from bayescli.core.distributions.symmetric import StudentT
from bayescli.core.numerics.arrays import Array, quietly
from bayescli.core.regression.fit import Regression
from bayescli.core.regression.plan import Plan
from bayescli.core.spec import KNOWN, LOG_FLAT, Spec
from bayescli.result import Column
from bayescli.text import counted, listing, show

_METHODS = {
    "exact": "With known noise and normal priors the posterior is normal: its precision is X'X / sigma^2 plus theirs.",
    "quadrature": "Given the scales, everything else is normal and integrates out exactly. The posterior averages "
    "those normal distributions over a grid of the scales, so it has no Monte Carlo error.",
    "sampled": "This posterior has no closed form, so it is sampled until the effective sizes and R-hat are met.",
}

_ROWS_NAMED, _PREDICTIONS_SHOWN, _MODES_SHOWN = 4, 5, 6


def priors_in_words(plan: Plan) -> dict[str, str]:
    """Each prior, with the rows that have it."""
    words = {name: _in_words(spec) for name, spec in zip([*plan.design.names, "prior_mean"], plan.located)}
    for name, is_learned, moves in zip(plan.design.names, plan.learned, plan.moves_with_origin):
        if is_learned and (shrinkage := plan.shrinkage):
            words[name] = f"{shrinkage.form}({'prior_mean' if plan.prior_mean else 0}, {shrinkage.scale_row})"
            words[name] += " for one sd of the predictor" if shrinkage.standardises else ""
        if moves or (name == "Intercept" and plan.is_centred[0]):
            words[name] += " at the predictors' means"
    if plan.extras.absorbs_intercept:
        del words["Intercept"]
    centred = [plan.extras.intercept_is_centred, False, *(c.moves_with_origin for c in plan.covariances)]
    for block, is_centred in zip(plan.blocks, centred):
        place = " at the predictors' means" if is_centred else ""
        words |= {name: _in_words(spec) + place for name, spec in block.specs.items()}
    rows: dict[str, list[str]] = {}
    for name, text in words.items():
        rows.setdefault(text, []).append(name)
    return {listing(names, _ROWS_NAMED): text for text, names in rows.items()}


def _in_words(spec: Spec) -> str:
    if spec.name == KNOWN:
        return f"known, {spec.parameters[0]:g}"
    return "flat in its log" if spec == LOG_FLAT else spec.described()


def explain_rows(names: list[str], medians: Column, mean_only: bool) -> list[str]:
    """Of a prediction."""
    noise = "" if mean_only else ", with the noise of one observation around each"
    words = (
        f"A row's values go through the formula for every set of coefficients that the posterior allows{noise}. "
        "A group that the fit has not seen gets a fresh effect from the population of groups."
    )
    lines = [f"row {name}: median {show(median)}" for name, median in zip(names[:_PREDICTIONS_SHOWN], medians)]
    return ["\n".join([words, *lines])]


@quietly
def explain(fit: Regression) -> list[str]:
    plan, posterior = fit.plan, fit.posterior
    if "map" not in posterior.columns:
        return ["Under a flat prior, it takes at least as many rows as coefficients to determine them."]
    modes, example = posterior.columns["map"], int(posterior.names[0] == "Intercept" and len(plan.specs) > 1)
    steps = [_likelihood(fit, example, modes), *_priors(fit, example, modes), *_groups(fit)]
    if posterior.parts and isinstance(marginal := posterior.marginal(example), StudentT):
        return steps + _t_interval(fit, posterior.names[example], marginal)
    has_spread = posterior.parts and not posterior.marginal(example).discrete
    return [*steps, _METHODS[posterior.method]] if has_spread or posterior.method == "sampled" else steps


def _likelihood(fit: Regression, row: int, modes: Array) -> str:
    if fit.plan.response.is_normal:
        return "With normal noise, the log-likelihood is -(sum of squared residuals) / (2 sigma^2), plus a constant."
    if not (what := fit.plan.response.multiplies):
        return f"The noise is {fit.plan.response.name}, so a row far from the fit pulls on it less than a near one."
    words = f"The model is linear in the log of the {what}, so one unit more multiplies that by exp(coefficient)."
    if not np.isfinite(modes[row]) or not fit.plan.layout.coefficients.stop:
        return words
    return f"{words}\n{fit.posterior.names[row]}: exp({show(modes[row])}) = {show(float(np.exp(modes[row])))}"


def _priors(fit: Regression, row: int, modes: Array) -> list[str]:
    plan, names = fit.plan, fit.plan.layout.names[fit.plan.layout.coefficients]
    found = listing((f"{name} = {show(value)}" for name, value in zip(names, modes)), _MODES_SHOWN)
    if plan.flat.all():
        peak = "where the squares are least: least squares" if plan.response.is_normal else "the maximum likelihood"
        return [] if plan.design.groups else [f"A flat prior adds nothing to that, so the mode is {peak}.\n{found}"]
    if plan.shrinkage and plan.shrinkage.name == "horseshoe":
        return ["The horseshoe gives each slope its own scale: noise is pressed towards 0, and clear effects stay."]
    if plan.base.name not in ("laplace", "lasso"):
        mle = fit.posterior.columns["mle"][row]
        sums = f"\n{plan.layout.names[row]}: the MLE {show(mle)} becomes {show(modes[row])}" if np.isfinite(mle) else ""
        return [
            f"Each prior adds its log density; a normal one is a ridge penalty, which pulls towards its mean.{sums}"
        ]
    zeros = counted(int((modes[: len(names)] == 0).sum()), "coefficient is", "coefficients are")
    steps = [
        "A Laplace prior of scale S adds -|slope| / S for each slope. That is the LASSO's penalty, so the mode is "
        f"the LASSO, and the penalty's corner holds small slopes at zero: {zeros} exactly 0.\n{found}"
    ]
    if alpha := float(fit.posterior.facts.get("sklearn_alpha") or 0):
        count, width = plan.design.count, plan.base.parameters[1]
        sums = f"{show(alpha * count * width)} / ({show(count, 10)} * {show(width)}) = {show(alpha)}"
        steps.append(f"In scikit-learn's form of the LASSO, alpha is sigma^2 / (n S).\n{sums}")
    return steps


def _groups(fit: Regression) -> list[str]:
    steps = []
    for index, group in enumerate(fit.plan.design.groups):
        name = group.sd_names()[0]
        sd = _median(fit, name)
        steps.append(
            f"The {len(group.levels):,} levels of {group.name} come from one normal population, so those with "
            f"little data are drawn towards 0.\nmedian of {name} = {show(sd)}"
        )
        steps += _weights(fit, index)
    return steps


def _median(fit: Regression, name: str) -> float:
    return float(fit.posterior.marginal(fit.posterior.names.index(name)).quantile(0.5)[0])


def _weights(fit: Regression, index: int) -> list[str]:
    """Of the levels of one grouping. Only a normal model's lone intercepts have a formula."""
    from bayescli.render.explanations.shrinkage import by_draws, by_variance

    plan, names, group = fit.plan, fit.posterior.names, fit.plan.design.groups[index]
    labels, spread = group.effect_names()[: len(group.levels)], group.sd_names()[0]
    if plan.response.is_normal and group.cells == [()]:
        noise = _median(fit, "sigma") if "sigma" in names[plan.layout.extras] else plan.noise(plan.start[None])[0]
        variances = noise**2 / plan.design.products().own[index][:, 0, 0]
        return [by_variance(labels, variances, spread, _median(fit, spread))]
    if not fit.posterior.draws:
        return []
    draws, first = fit.posterior.draws(np.random.default_rng(0)), names.index(labels[0])
    return [by_draws(labels, draws[first : first + len(labels)], draws[0], spread, draws[names.index(spread)])]


def _t_interval(fit: Regression, name: str, marginal: StudentT) -> list[str]:
    assert fit.least_squares
    design, classical = fit.plan.design, fit.least_squares
    df, centre, scale = (float(value[0]) for value in (marginal.df, marginal.location, marginal.scale))
    lower, upper = marginal.quantile(np.array([[0.025], [0.975]]))[:, 0]
    spare = f"({show(design.count, 10)} - {len(design.names)})"
    return [
        "The residuals estimate the noise.\n"
        f"sqrt({show(classical.squares, 6)} / {spare}) = {show(classical.residual_sd)}",
        f"Averaging over sigma makes each coefficient a t with {show(df, 10)} degrees of freedom. Its 95% interval:\n"
        f"{name}: {show(centre)} +- {show((upper - centre) / scale)} * {show(scale)} = {show(lower)} to {show(upper)}",
    ]
