"""The arithmetic of a comparison, from its own numbers."""

import math
from collections.abc import Iterable
from itertools import islice

from bayescli.core.conjugate.revenue import ShareTimesAmount
from bayescli.core.conjugate.two_counts import AddedCounts
from bayescli.core.experiments.comparison import Comparison
from bayescli.core.experiments.covariates import Adjustment
from bayescli.core.experiments.split import Split
from bayescli.core.experiments.widening import Widening
from bayescli.render.explanations.bayes_factor import bayes_factor_steps
from bayescli.result import Result
from bayescli.text import percent, show

_MOST_ARMS_SHOWN = 12


def steps(result: Result, comparison: Comparison, metric: str) -> list[str]:
    arms, names, found = comparison.arms, result.names, []
    if comparison.split:
        found.append(_split(comparison.split))
    if arms.widening:
        found.append(_widening(arms.widening, names))
    if arms.skew_factors is not None:
        words = "A small arm's variance is raised to its squared mean times the relative variance of all the arms."
        found.append(_step(words, (f"{name}: variance * {show(by)}" for name, by in zip(names, arms.skew_factors))))
    if arms.adjustment:
        found.append(_adjustment(arms.adjustment, names))
    found += [*_priors_and_amounts(comparison), _posteriors(result, comparison, metric), *_contest(result, comparison)]
    if (factor := comparison.facts.get("log10_bayes_factor")) is not None:
        counts = arms.updated
        assert isinstance(counts, AddedCounts)
        first, second = counts.statistics.values.T
        evidence = counts.family.log_evidence(first, second, counts.prior.parameters).sum()
        found += bayes_factor_steps(factor, evidence, "a rate for each arm", "one shared rate")
    return found


def _step(words: str, lines: Iterable[str]) -> str:
    return "\n".join([words, *islice(lines, _MOST_ARMS_SHOWN)])


def _split(split: Split) -> str:
    terms = [f"({show(size, 8)} - {show(expected, 8)})^2 / {show(expected, 8)}" for size, expected in zip(*split)]
    shown = " + ".join(terms[:_MOST_ARMS_SHOWN] + ["..."] * (len(terms) > _MOST_ARMS_SHOWN))
    return (
        "p_split is how often chance alone puts the arms' sizes this far from those intended, by a chi-square test.\n"
        f"{shown} = {show(split.chi_square)}, so p = {show(split.chance)}"
    )


def _widening(widening: Widening, names: list[str]) -> str:
    words = "The spread of an arm's rows about its rate gives the rate's variance, as a factor of the model's. "
    if not widening.is_applied:
        return _step(
            words + "These are within chance of 1, so the rows are added up.",
            (f"{name}: {show(own)}" for name, own in zip(names, widening.own)),
        )
    words += (
        "Where the rows are few, it is drawn towards what all the arms' rows imply, and raised for the doubt. "
        "The arm's counts are divided by that."
    )
    return _step(
        words,
        (
            f"{name}: own {show(own)}, taken {show(taken)}"
            for name, own, taken in zip(names, widening.own, widening.factors)
        ),
    )


def _adjustment(adjustment: Adjustment, names: list[str]) -> str:
    def line(arm: int) -> str:
        terms = "".join(f" - {show(b)} * {show(gap)}" for b, gap in zip(adjustment.slopes[arm], adjustment.gaps[arm]))
        rate, factor = adjustment.rates[arm], adjustment.factors[arm]
        adjusted = rate + adjustment.shifts[arm]
        return f"{names[arm]}: {show(rate, 6)}{terms} = {show(adjusted, 6)}, variance * {show(factor, 3)}"

    return _step(
        "Each arm's figure is moved by its own slope on each covariate, times how far its mean covariate is from that "
        "of all the arms. What the covariates explain no longer counts as noise.",
        map(line, range(len(names))),
    )


def _priors_and_amounts(comparison: Comparison) -> list[str]:
    updated, names, found = comparison.arms.updated, comparison.posterior.names, []
    if updated and updated.small:
        weights = zip(names, updated.small.pooled_weight, updated.small.are_small)
        found.append(
            _step(
                "An arm that expects under one event, or one failure, at the pooled rate "
                f"({show(updated.small.pooled_rate)}) starts half vague and half centred there. Its own counts "
                "then weigh the two halves.",
                (
                    f"{name}: {percent(weight)} centred, {percent(1 - weight)} vague"
                    for name, weight, small in weights
                    if small
                ),
            )
        )
    if isinstance(updated, ShareTimesAmount):
        parts = zip(names, updated.share.mean(), updated.amount.mean())
        found.append(
            _step(
                "Mean revenue is the share who pay times their mean amount. The amount is centred on the arm's own, "
                "and takes the larger of its own relative spread and that of all the arms.",
                (f"{name}: {show(share)} * {show(amount)} = {show(share * amount)}" for name, share, amount in parts),
            )
        )
    return found


def _posteriors(result: Result, comparison: Comparison, metric: str) -> str:
    columns = result.columns
    if comparison.arms.updated is None:
        rows = zip(result.names, columns["n"], columns["mle"], columns["lower"], columns["upper"])
        return _step(
            f"Whatever the distribution, the rank at which {metric} lies among n sorted values is known up to a beta "
            "distribution. Each draw is the value at such a rank.",
            (
                f"{name}: n = {show(size, 10)}, {show(observed, 6)} seen, {show(lower, 6)} to {show(upper, 6)}"
                for name, size, observed, lower, upper in rows
            ),
        )
    moments = zip(result.names, columns["mean"], columns["sd"])
    return _step(
        "Each arm gets its own posterior.",
        (f"{name}: mean {show(mean, 6)}, sd {show(sd)}" for name, mean, sd in moments),
    )


def _contest(result: Result, comparison: Comparison) -> list[str]:
    columns, best, (control, minimize, _) = result.columns, comparison.best, comparison.terms
    how = "by quadrature" if result.facts["method"] == "quadrature" else "over joint draws"
    chances = [show(chance) for chance in columns["p_best"][:_MOST_ARMS_SHOWN]]
    if len(result.names) > _MOST_ARMS_SHOWN:
        chances.append("...")
    found = [
        f"An arm is best at a value if every other arm is {'above' if minimize else 'below'} that value. "
        f"p_best averages that chance over the arm's posterior, {how}.\n{' + '.join(chances)} = 1"
    ]
    loss, mean = float(columns["expected_loss"][best]), float(columns["mean"][best])
    if not math.isnan(loss + mean):
        ideal = show(mean - loss if minimize else mean + loss, 6)
        gap = f"{show(mean, 6)} - {ideal}" if minimize else f"{ideal} - {show(mean, 6)}"
        found.append(
            f"The expected loss of {result.names[best]} is the gap between its mean and the mean of whichever arm is "
            f"truly best.\n{gap} = {show(loss)}"
        )
    name = result.names[control]
    return [*found, f"lift is the median of arm / {name} - 1, and diff is that of arm - {name}."]
