"""The sentence that says what a model misses, and what to try."""

from bayescli.core.after.check import ALARM, OF_RESIDUALS, CheckedData
from bayescli.core.after.patterns import PATTERNS
from bayescli.text import percent, show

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
_BELL_SHAPED = ("gaussian", "student")
_OF_FIXED_SPREAD = ("poisson", "binomial")


def check_verdict(found: CheckedData, family: str, command: str, response: str, is_prior: bool) -> str:
    if not found.misses:
        return _passed(found, is_prior)
    pattern = next((name for name in PATTERNS if name in found.misses), None)
    named = _worth_naming(found)
    if pattern and (not named or _explains_the_rest(found, family)):
        what, cure = _of_pattern(pattern, found.along[pattern], command)
    else:
        what, cure = (
            " and ".join(_miss_in_words(found, name) for name in named),
            _cure(found, family, command, response),
        )
    return (
        f"The priors miss {what}; check their units, or widen them."
        if is_prior
        else f"The model misses {what}; {cure}."
    )


def _passed(found: CheckedData, is_prior: bool) -> str:
    if is_prior:
        return "The priors allow these data: they miss none of the features checked."
    skew = found.features["skew"]
    if min(skew.p_above, 1 - skew.p_above) < ALARM:
        return "The model reproduces these data, though its replicates are more skewed."
    return "The model reproduces these data: it misses none of the features checked."


def _worth_naming(found: CheckedData) -> list[str]:
    named = [name for name in _MISSES if name in found.misses]
    named = [name for name in named if name not in OF_RESIDUALS] or named[:1]
    if found.misses.get("min") is False and found.misses.get("max") is False:
        named.remove("max")  # low outliers widen the fit, which then overshoots at the top
    return named[:_MOST_NAMED]


def _miss_in_words(found: CheckedData, name: str) -> str:
    words, feature = _MISSES[name][found.misses[name]], found.features[name]
    if name in OF_RESIDUALS:
        return words
    observed, lower, upper = (
        percent(value) if name == "zeros" else show(value, 3) for value in (feature.observed, *feature[2:4])
    )
    expected = lower if lower == upper else f"{lower} to {upper}"
    return f"{words} ({'' if name == 'zeros' else name + ' '}{observed}, where it expects {expected})"


def _is_wider(found: CheckedData) -> bool:
    """Whether the data spread further than their replicates."""
    misses = found.misses
    return any(misses.get(name) for name in ("sd", "max", "scatter", "outlier")) or misses.get("min") is False


def _multiplies(found: CheckedData) -> bool:
    """A floor that replicates fall through with no ceiling, or a long tail on the right, marks such amounts."""
    has_floor_alone = found.misses.get("min") and found.misses.get("max") is not False
    return bool(found.shown.observed.min() >= 0 and (has_floor_alone or found.misses.get("skew")))


def _explains_the_rest(found: CheckedData, family: str) -> bool:
    """A pattern distorts other features, but noise of the wrong family also makes patterns, and is mended first."""
    if family in _OF_FIXED_SPREAD:
        return not (_is_wider(found) or found.misses.get("zeros"))
    if family in _BELL_SHAPED:
        return not (_multiplies(found) and "fan" in found.misses)
    return "zeros" not in found.misses


def _of_pattern(pattern: str, predictor: str, command: str) -> tuple[str, str]:
    """What is missed, and its cure."""
    if pattern == "trend":
        return f"how the response changes with {predictor}", "try a curve in it, such as its square or its log"
    return f"how the spread changes with {predictor}", f"let the noise depend on it{_elsewhere(command)}"


def _elsewhere(command: str) -> str:
    return "" if command == "model" else " in bayes model"


def _try_family(family: str, command: str) -> str:
    if command == "model":
        return f"try {_LAWS[family]}"
    return f"try {'' if command == 'regress' else 'regress with '}--family {family}"


def _cure(found: CheckedData, family: str, command: str, response: str) -> str:
    misses, elsewhere = found.misses, _elsewhere(command)
    if "mean" in misses and family in ("gaussian", *_OF_FIXED_SPREAD):
        return "the prior may conflict with the data, or they are not those that were fitted"
    is_overdispersed = _is_wider(found) or misses.get("zeros")
    if family == "poisson" and is_overdispersed:
        return _try_family("negative-binomial", command)
    if family == "binomial" and is_overdispersed:
        if command == "update":
            return "give each row its own rate, with --each-row --prior hierarchical"
        return f"try beta_binomial(trials, alpha, beta){elsewhere}, or an effect for each row"
    if family == "negative-binomial" and misses.get("zeros"):
        return f"try mixture(w, point(0), negative_binomial(size, mean)){elsewhere}"
    if family in _BELL_SHAPED and _multiplies(found):
        return _cure_for_amounts(found, command)
    if response.startswith("log") and response.endswith(")") and misses.get("skew") is False and not _is_wider(found):
        return "try the response without its log"
    if family == "gaussian" and (_is_wider(found) or "skew" in misses):
        return _try_family("student", command)
    if family in ("gamma", "weibull", "exponential"):
        return f"try lognormal(meanlog, sdlog){elsewhere}"
    return f"try further predictors, or another distribution{elsewhere}"


def _cure_for_amounts(found: CheckedData, command: str) -> str:
    values = found.shown.observed
    if (values > 0).all():
        return f"{_try_family('gamma', command)}, or model the log"
    if (values == values.round()).all():
        return _try_family("negative-binomial", command)
    return f"try mixture(w, point(0), gamma(shape, rate)){_elsewhere(command)}"
