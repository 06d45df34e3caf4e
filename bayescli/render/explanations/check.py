"""What a check found: one sentence, its notes, and its arithmetic."""

import math

from bayescli.core.after.check import ALARM, OF_RESIDUALS, CheckedData
from bayescli.text import counted, percent, show

_MOST_NAMED = 2
_MISSES = {
    "zeros": ("how few zeros there are", "the zeros"),
    "min": ("the low outliers", "the floor under the data"),
    "max": ("the ceiling over the data", "the high outliers"),
    "sd": ("how little the data vary", "how much the data vary"),
    "skew": ("the skew to the left", "the skew to the right"),
    "mean": ("how low the mean is", "how high the mean is"),
    "outlier": ("", "rows that lie far from their own prediction"),
    "scatter": ("", "how far the rows scatter around their predictions"),
}
"""The most telling first, each where the data's is below the replicates', and where it is above."""
_LAWS = {
    "student": "t(df, location, scale)",
    "negative-binomial": "negative_binomial(size, mean)",
    "gamma": "gamma(shape, rate)",
}


def check_verdict(found: CheckedData, family: str, command: str, is_prior: bool) -> str:
    if not found.misses and is_prior:
        return "The priors allow these data: they miss none of the features checked."
    if not found.misses:
        skew = found.features["skew"]
        if min(skew.p_above, 1 - skew.p_above) < ALARM:
            return "The model reproduces these data, though its replicates are more skewed."
        return "The model reproduces these data: it misses none of the features checked."
    named = [name for name in _MISSES if name in found.misses]
    named = [name for name in named if name not in OF_RESIDUALS] or named[:1]
    if found.misses.get("min") is False and found.misses.get("max") is False:
        named.remove("max")  # low outliers widen the fit, which then overshoots at the top
    what = " and ".join(_miss_in_words(found, name) for name in named[:_MOST_NAMED])
    if is_prior:
        return f"The priors miss {what}; check their units, or widen them."
    return f"The model misses {what}; {_cure(found, family, command)}."


def _miss_in_words(found: CheckedData, name: str) -> str:
    words, feature = _MISSES[name][found.misses[name]], found.features[name]
    if name in OF_RESIDUALS:
        return words
    observed, lower, upper = (
        percent(value) if name == "zeros" else show(value, 3) for value in (feature.observed, *feature[2:4])
    )
    expected = lower if lower == upper else f"{lower} to {upper}"
    return f"{words} ({'' if name == 'zeros' else name + ' '}{observed}, where it expects {expected})"


def _cure(found: CheckedData, family: str, command: str) -> str:
    def use(better: str) -> str:
        if command == "model":
            return f"try {_LAWS[better]}"
        return f"try {'' if command == 'regress' else 'regress with '}--family {better}"

    misses, values = found.misses, found.shown.observed
    elsewhere = "" if command == "model" else " in bayes model"
    is_wider = any(misses.get(name) for name in ("sd", "max", *OF_RESIDUALS)) or misses.get("min") is False
    # A floor that replicates fall through, or a long tail on the right alone, marks amounts that multiply.
    is_skewed = values.min() >= 0 and (misses.get("min") or misses.get("skew"))
    if "mean" in misses and family in ("gaussian", "poisson", "binomial"):
        return "the prior may conflict with the data, or they are not those that were fitted"
    if family == "poisson" and (is_wider or misses.get("zeros")):
        return use("negative-binomial")
    if family == "binomial" and (is_wider or misses.get("zeros")):
        if command == "update":
            return "give each row its own rate, with --each-row --prior hierarchical"
        return f"try beta_binomial(trials, alpha, beta){elsewhere}, or an effect for each row"
    if family == "negative-binomial" and misses.get("zeros"):
        return f"try mixture(w, point(0), negative_binomial(size, mean)){elsewhere}"
    if family in ("gaussian", "student") and is_skewed and (values > 0).all():
        return f"{use('gamma')}, or model the log"
    if family in ("gaussian", "student") and is_skewed and (values == values.round()).all():
        return use("negative-binomial")
    if family in ("gaussian", "student") and is_skewed:
        return f"try mixture(w, point(0), gamma(shape, rate)){elsewhere}"
    if family == "gaussian" and (is_wider or "skew" in misses):
        return use("student")
    if family in ("gamma", "weibull", "exponential"):
        return f"try lognormal(meanlog, sdlog){elsewhere}"
    return f"try further predictors, or another distribution{elsewhere}"


def check_notes(found: CheckedData, rows: float, fitted_rows: float | None) -> list[str]:
    size, notes = len(found.shown.observed), []
    if size < rows:
        notes.append(f"Of {counted(rows, 'row')}, {size:,} were chosen at random, and all figures are of those.")
    if fitted_rows is not None and fitted_rows != rows:
        notes.append(f"The fit was of {counted(fitted_rows, 'row')}, and these data have {rows:,.0f}.")
    if size == 1:
        notes.append("One value has no sd or skew, and can show little but a conflict with the prior.")
    floor = 1 / found.replicates
    if any(feature.p_above in (floor, 1 - floor) for feature in found.features.values()):
        notes.append(
            f"With {found.replicates:,} replicates, no chance is given as nearer to 0 or 1 than {show(floor)}."
        )
    return notes


def explain_check(found: CheckedData, response: str, level: float) -> list[str]:
    size = len(found.shown.observed)
    rows = {name: feature for name, feature in found.features.items() if name not in OF_RESIDUALS}
    comparisons = [
        f"{name}: the data have {show(own.observed)}, a typical replicate {show(own.median)}, "
        f"and {percent(own.p_above)} of replicates have more"
        for name, own in rows.items()
        if not math.isnan(own.observed)
    ]
    scatter, outlier = (found.features[name].p_above for name in OF_RESIDUALS)
    return [
        f"For each of {found.replicates:,} draws of the unknowns, simulate {response} for the same "
        f"{counted(size, 'row')}. These are the replicates.",
        "\n".join(["Take the same statistics of the data and of each replicate. Ties count half.", *comparisons]),
        "Do the same for the rows' distances from their own predictions, each in units of its spread.\n"
        f"their mean square: p_scatter = {show(scatter)}\n"
        f"the largest, over the root of that: p_outlier = {show(outlier)}",
        f"A feature is missed if under {percent(ALARM)} of the replicates go as far as the data.\n"
        f"missed: {', '.join(found.misses) or 'none'}",
        f"Count the rows inside the central {percent(level)} of their own replicates.\n"
        f"coverage = {found.coverage * size:,.0f} / {size:,} = {show(found.coverage)}",
    ]
