"""Bayes' theorem in words: natural frequencies, and the steps of its arithmetic."""

import math

from bayescli.core.diagnosis.theorem import Hypothesis, Weighing
from bayescli.text import percent, show

_MOST_LINES = 12
_FEWEST_CASES, _SMALLEST_CROWD = 5, 1_000
_RAREST = 1e-11
"""A rarer case would need a crowd that nobody can picture."""


def _crowd(*shares: float) -> int | None:
    """A power of ten among whom even the rarest of these cases occurs several times."""
    rarest = min((share for share in shares if share > 0), default=1.0)
    if rarest <= _RAREST:
        return None
    return max(int(10 ** math.ceil(-math.log10(rarest / _FEWEST_CASES))), _SMALLEST_CROWD)


def _times(factor: float) -> str:
    return f"{show(factor, 3)} times the prior"


def after_test(found: Weighing, results: list[bool], relative: bool) -> str:
    chance = f"{percent(found.posteriors[0])}, {_times(found.factors[0])}"
    true, false = (prior * likelihood for prior, likelihood in zip(found.priors, found.likelihoods))
    if relative or not found.evidence or not (crowd := _crowd(true, false)):
        return f"The probability of disease is {chance}."
    single = "test positive" if results[0] else "test negative"
    outcome = "get these results" if len(results) > 1 else single
    sick, hits, alarms = (round(crowd * share) for share in (found.priors[0], true, false))
    return (
        f"Of {crowd:,} people, {sick:,} are diseased, and {hits:,} of them {outcome}. So do {alarms:,} of the "
        f"{crowd - sick:,} healthy. So {hits:,} of the {hits + alarms:,} who {outcome} are diseased: {chance}."
    )


def doubt(mean: float, lower: float, upper: float, level: float) -> str:
    interval = f"{percent(level, 6)} interval {percent(lower)} to {percent(upper)}"
    return f" With the uncertainty in the counts, it is {percent(mean)} ({interval})."


def in_cases(event: str, prior: float, likelihood: float, evidence: float) -> str:
    chance = f"{percent(prior * likelihood / evidence)}, {_times(likelihood / evidence)}"
    if not (crowd := _crowd(prior * likelihood, evidence)):
        return f"The probability that {event} is {chance}."
    seen, both = round(crowd * evidence), round(crowd * prior * likelihood)
    return f"Of {crowd:,} cases, {seen:,} show the evidence, and {event} in {both:,} of those: {chance}."


def among_hypotheses(found: Weighing) -> str:
    if found.most_probable is None:
        return "No hypothesis is more probable than all the others."
    best = found.names.index(found.most_probable)
    if 0 < found.evidence <= 1 and max(found.likelihoods) <= 1:
        verdict = in_cases(f"{found.most_probable} holds", found.priors[best], found.likelihoods[best], found.evidence)
    else:
        chance = f"{percent(found.posteriors[best])}, {_times(found.factors[best])}"
        verdict = f"The probability of {found.most_probable} is {chance}."
    if found.most_likely in (None, found.most_probable):
        return verdict
    return (
        f"The evidence is most likely under {found.most_likely}, "
        f"but the prior makes {found.most_probable} most probable. {verdict}"
    )


def steps(hypotheses: list[Hypothesis], found: Weighing) -> list[str]:
    shown = list(zip(hypotheses, found.priors, found.likelihoods, found.posteriors))[:_MOST_LINES]
    products = [
        f"{one.name}: {' * '.join(show(factor, 10) for factor in (prior, *one.likelihoods))} "
        f"= {show(prior * likelihood, 6)}"
        for one, prior, likelihood, _ in shown
    ]
    if found.evidence == 0:
        logs = [
            f"{one.name}: exp({show(math.log(p) + found.log_evidence, 8) if p else '-inf'} "
            f"- ({show(found.log_evidence, 8)})) = {show(p)}"
            for one, _, _, p in shown
        ]
        return [
            "\n".join(
                ["The products underflow, so take the log of prior times likelihood, less the log of their sum.", *logs]
            )
        ]
    joints = [show(prior * likelihood, 6) for _, prior, likelihood, _ in shown]
    terms = [*joints, "..."] if len(hypotheses) > len(joints) else joints
    total = show(found.evidence, 6)
    quotients = [
        f"{one.name}: {joint} / {total} = {show(posterior)}" for (one, _, _, posterior), joint in zip(shown, joints)
    ]
    return [
        "\n".join(
            ["Multiply each prior by its likelihood: how probable the evidence is if that hypothesis holds.", *products]
        ),
        f"Add these up, for the probability of the evidence.\n{' + '.join(terms)} = {total}",
        "\n".join(["Divide each product by that sum.", *quotients]),
    ]
