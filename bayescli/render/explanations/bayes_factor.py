"""A Bayes factor's arithmetic, and what it says."""

import math

from bayescli.render.explanations.chances import chance_in_words
from bayescli.result import Result
from bayescli.text import show

_LARGEST_LOG = 200
"""A ratio or a probability beyond e to this power is left in logs."""


def against_point(result: Result, point: str) -> list[str]:
    """Of the first group, if there are groups."""

    def first(name: str) -> float:
        value = result.columns[name][0] if name in result.columns else result.facts.get(name)
        return math.nan if value is None else float(value)

    return bayes_factor_steps(
        first("log10_bayes_factor"), first("log_evidence"), "the model as given", f"the null ({point})"
    )


def bayes_factor_steps(log10_factor: float, log_evidence: float, model: str, null: str) -> list[str]:
    """The evidence is the model's, and NaN where an improper prior leaves it undefined."""
    if math.isnan(log10_factor):
        return []
    if log10_factor == math.inf:
        return [f"The data are impossible under {null}, so the Bayes factor against it is infinite."]
    log_factor = log10_factor * math.log(10)
    words = f"The Bayes factor is how likely the data are under {model}, over how likely they are under {null}. "
    words += "Each is the likelihood, averaged over the prior of whatever is unknown."
    log_null = log_evidence - log_factor
    if math.isnan(log_evidence):
        words += " The improper priors that the two share cancel."
        sums = []
    elif max(abs(log_evidence), abs(log_null)) < _LARGEST_LOG:
        sums = [f"{show(math.exp(log_evidence))} / {show(math.exp(log_null))} = {_power(log_factor)}"]
    else:
        sums = [f"in logs: {show(log_evidence, 8)} - ({show(log_null, 8)}) = {show(log_factor)}"]
    sums.append(f"log10({_power(log_factor)}) = {show(log10_factor)}")
    odds = chance_in_words(1 / (1 + math.exp(-abs(log_factor))))
    meaning = (
        f"So the data favour {model if log_factor > 0 else null} by {_power(abs(log_factor))} to 1, which takes "
        f"even odds to a probability of {odds}. A much wider prior would move this towards {null}."
    )
    return ["\n".join([words, *sums]), meaning]


def _power(log: float) -> str:
    return show(math.exp(log)) if abs(log) < _LARGEST_LOG else f"10^{show(log / math.log(10))}"
