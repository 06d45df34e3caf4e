"""What a comparison measured, and what was done to its arms, in a few words."""

import re
from itertools import compress

from bayescli.core.experiments.comparison import Comparison
from bayescli.core.experiments.means import SIGN_COLUMNS, Mean
from bayescli.core.experiments.metric import Metric
from bayescli.core.experiments.widening import has_amounts
from bayescli.core.fit import Measurement
from bayescli.core.summary import Questions
from bayescli.render.explanations.descriptions import data_in_words, prior_in_words
from bayescli.text import counted, listing, show

_COUNTED = {"beta": "successes", "gamma": "events"}
_DATA_DIGITS = 6
_TAKINGS = re.compile(r"revenue|sales|spend|gmv|order.?(value|total|amount)", re.IGNORECASE)
_WITHOUT_COLUMNS = {"beta": "the success rate", "gamma": "the event rate", "revenue": "revenue per row"}
_UNITS = {"beta": "trials", "gamma": "exposure"}


def column_of(condition: str) -> str:
    return re.split("!?=|<|>", condition)[0]


def only_column(measured: Measurement) -> str:
    """That of a lone metric; empty where the data had no named columns."""
    flags = [flag for flag in ("outcome", "successes", "value") if flag in measured.columns]
    return measured.columns[flags[0]][0] if flags else ""


def metric_in_words(metric: Metric, column: str, measured: Measurement) -> str:
    if metric.model not in _WITHOUT_COLUMNS:
        names_a_quantity = column.lower() not in ("", "mean", "avg", "average", "value")
        return f"{metric.statistic} {column}" if names_a_quantity else f"the {metric.statistic}"
    if not column:
        return _WITHOUT_COLUMNS[metric.model]
    if metric.model == "revenue":
        return f"mean {column}"
    if metric.model == "beta" and [column] != measured.columns.get("successes"):
        label = measured.settings.get("success") if len(measured.columns.get("outcome", [])) == 1 else None
        return f"{column}={label[0]}" if label else column
    units = measured.columns.get(_UNITS[metric.model])
    return f"{column}/{units[0]}" if units else f"the rate of {column}"


def lead(metrics: dict[str, Metric], comparisons: dict[str, Comparison]) -> dict[str, str]:
    """A line for each metric, under each heading. A quantile has no prior."""
    priors = {name: prior_in_words(found.arms.updated) for name, found in comparisons.items() if found.arms.updated}
    lines = {"prior": priors, "data": {name: _data(metric) for name, metric in metrics.items()}}
    return {
        heading: "\n".join(f"{name}: {text}" if name else text for name, text in texts.items())
        for heading, texts in lines.items()
        if texts
    }


def _data(metric: Metric) -> str:
    if not isinstance(metric, Mean):
        return counted(metric.sizes.sum(), "value")
    statistics = metric.fit.statistics
    if has_amounts(statistics):
        return f"an amount of {show(statistics['events'].sum(), 6)} in {counted(metric.sizes.sum(), 'unit')}"
    return data_in_words(metric.fit.family, statistics)


def data_of_arms(metric: Metric, comparison: Comparison) -> list[str]:
    """Counts as they would be typed; of values, how many there are."""
    sizes = [show(size, _DATA_DIGITS) for size in metric.sizes[comparison.positions]]
    if not isinstance(metric, Mean) or metric.model not in _COUNTED:
        return [f"n={size}" for size in sizes]
    counts = metric.fit.statistics[_COUNTED[metric.model]][comparison.positions]
    return [f"{show(count, _DATA_DIGITS)}/{size}" for count, size in zip(counts, sizes)]


def every_row_paid(metric: Metric, column: str) -> list[str]:
    if not isinstance(metric, Mean):
        return []
    payments = "count" if metric.model == "revenue" else SIGN_COLUMNS[1]
    is_revenue = metric.model == "revenue" or (metric.model == "normal" and _TAKINGS.search(column))
    if not is_revenue or (metric.fit.statistics.only([payments])[payments] < metric.sizes).any():
        return []
    return [
        f"every row paid, so {column or 'this'} compares order sizes, not revenue per user; "
        "if some users bought nothing, give each of them a row with 0"
    ]


def of_comparison(comparison: Comparison, metric: str, questions: Questions) -> list[str]:
    arms, notes = comparison.arms, []
    if arms.widening and arms.widening.of_amounts:
        notes.append(f"{metric} is a ratio of amounts, so its spread comes from how the rows differ.")
    elif arms.is_widened:
        notes.append(
            f"The rows differ more than one rate for each arm allows, so the posteriors of {metric} are widened: "
            "dispersion is the factor in variance. --pool-rows turns this off."
        )
    if arms.skew_factors is not None:
        notes.append(
            f"The values seem skewed, so {listing(compress(comparison.posterior.names, arms.skew_factors > 1))}, with "
            "few of them, takes the relative spread of all the arms. --model normal turns this off."
        )
    if arms.adjustment:
        notes.append(f"Each arm is adjusted to the overall mean of {listing(arms.adjustment.covariates)}.")
    if arms.updated and arms.updated.small:
        names = list(compress(comparison.posterior.names, arms.updated.small.are_small))
        small = "Once widened, too small" if arms.is_widened else "Too small"
        notes.append(
            f"{small} to expect one event, or one failure: {listing(names)}. So that size does not decide, half of "
            f"the prior there is centred on the pooled rate, {show(arms.updated.small.pooled_rate, 3)}."
        )
    return notes + _what_is_described(metric, questions)


def _what_is_described(metric: str, questions: Questions) -> list[str]:
    """A 99% quantile of a mean latency is easily taken for the latency's p99."""
    asked = {"above": questions.above, "below": questions.below, "between": questions.between}
    flags = [f"--{flag}" for flag, value in asked.items() if value is not None]
    flags += ["--quantiles"] if questions.quantiles else []
    if not flags:
        return []
    describe = f"{' and '.join(flags)} {'describes' if len(flags) == 1 else 'describe'}"
    if metric.removeprefix("the ").startswith("mean"):
        return [f"{describe} the mean of each arm, not single values; for those, give --metric, as in --metric p99."]
    return [f"{describe} {metric} of each arm as a whole, not single rows."]


def unbalanced_covariates(comparison: Comparison) -> list[str]:
    adjustment = comparison.arms.adjustment
    return [
        f"the covariate '{name}' differs between the arms beyond chance; if the test itself changed it, "
        "the adjustment hides the effect, and otherwise the assignment is suspect"
        for name in (adjustment.unbalanced if adjustment else [])
    ]
