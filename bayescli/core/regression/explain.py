"""A regression's arithmetic in steps, from the fit's own numbers."""

import numpy as np

from bayescli.core.regression.fit import Regression
from bayescli.text import counted, listing, show

_METHODS = {
    "exact": "With the noise known and normal priors, the posterior is normal: its precision is X'X / sigma^2 plus the priors'.",
    "quadrature": "Given the scales, everything else is normal and integrates out exactly. The posterior averages those "
    "normal distributions over a grid of the scales, so it has no Monte Carlo error.",
    "sampled": "This posterior has no closed form, so it is sampled until the effective sizes and R-hat are met.",
}


def explain(fit: Regression) -> list[str]:
    plan, posterior, classical = fit.plan, fit.posterior, fit.classical
    design, modes = plan.design, posterior.columns.get("map", np.full(len(posterior.names), np.nan))
    row = min(int(design.intercept), len(design.names) - 1)
    name = posterior.names[row]
    found = listing((f"{n} = {show(value)}" for n, value in zip(design.names, modes)), 6)
    if not plan.gaussian:
        link = "log odds" if fit.family == "binomial" else "log of the expected count"
        steps = [
            f"The model is linear in the {link}, so a coefficient multiplies its ratio by exp(coefficient).\n{name}: exp({show(modes[row])}) = {show(float(np.exp(modes[row])))}"
        ]
    else:
        steps = ["With normal noise, the log-likelihood is -(sum of squared residuals) / (2 sigma^2), plus a constant."]
    if classical and plan.gaussian and plan.flat.all() and not design.groups:
        steps.append(
            f"A flat prior adds nothing to that, so the mode is where the squares are least: least squares.\n{found}"
        )
        if "sigma" in plan.scale_priors and posterior.method == "exact" and classical.df > 0 and classical.squares:
            marginal = posterior.marginal(row)
            scale, df = float(getattr(marginal, "scale")[0]), float(getattr(marginal, "df")[0])
            reach = float(marginal.isf(0.025)[0] - modes[row]) / scale
            return [
                *steps,
                f"The residuals estimate the noise.\nsqrt({show(classical.squares, 6)} / ({show(design.count, 10)} - {len(design.names)})) = {show(classical.residual_sd)}",
                f"Averaging over sigma makes each coefficient a t with {show(df, 10)} degrees of freedom. For a 95% interval:\n"
                f"{name}: {show(modes[row])} +- {show(reach)} * {show(scale)} = {show(modes[row] - reach * scale)} to {show(modes[row] + reach * scale)}",
            ]
    elif plan.base.name in ("laplace", "lasso"):
        zeros = counted(int((modes[: len(design.names)] == 0).sum()), "coefficient is", "coefficients are")
        steps.append(
            "A Laplace prior of scale S adds -|coefficient| / S for each slope. That is the LASSO's penalty, so the mode is "
            f"the LASSO, and the penalty's corner holds small slopes at zero: {zeros} exactly 0.\n{found}"
        )
        if alpha := posterior.facts.get("sklearn_alpha"):
            width, variance = plan.base.parameters[1], float(alpha) * design.count * plan.base.parameters[1]
            steps.append(
                f"Dividing by n / sigma^2 gives scikit-learn's form, with alpha = sigma^2 / (n S).\n{show(variance)} / ({show(design.count, 10)} * {show(width)}) = {show(float(alpha))}"
            )
    elif plan.shrinkage == "horseshoe":
        steps.append(
            "The horseshoe gives each slope a scale of its own: noise is pressed towards 0, and clear effects are left alone."
        )
    elif not plan.flat.all():
        shrunk = (
            f"\n{name}: the MLE {show(posterior.columns['mle'][row])} becomes {show(modes[row])}"
            if np.isfinite(posterior.columns.get("mle", modes * np.nan)[row])
            else ""
        )
        steps.append(
            f"Each prior adds its own log density; a normal one is a ridge penalty, which draws a slope towards its mean.{shrunk}"
        )
    for group in design.groups:
        sd = float(posterior.marginal(posterior.names.index(group.sd_names()[0])).quantile(0.5)[0])
        steps.append(
            f"The {len(group.levels):,} levels of {group.name} come from one normal population, so those with little data are drawn towards 0.\nmedian of {group.sd_names()[0]} = {show(sd)}"
        )
    return steps + [_METHODS[posterior.method]] * bool(
        posterior.parts and np.isfinite(posterior.marginal(0).quantile(0.5)[0])
    )
