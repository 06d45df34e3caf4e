"""The arithmetic of an update for its first group, from the posterior's own numbers."""

from functools import singledispatch

import numpy as np

from bayescli.core.conjugate.adjusted import SomeGroups
from bayescli.core.conjugate.dirichlet import AddedCategories
from bayescli.core.conjugate.family import EMPIRICAL, Updated
from bayescli.core.conjugate.gaps import WithGaps
from bayescli.core.conjugate.hierarchy import Hierarchy
from bayescli.core.conjugate.mean_and_spread import MeanAndSpread
from bayescli.core.conjugate.normal import ConjugateMean
from bayescli.core.conjugate.revenue import ShareTimesAmount
from bayescli.core.conjugate.shared_shares import SharedShares
from bayescli.core.conjugate.two_counts import AddedCounts
from bayescli.core.distributions.symmetric import Normal, StudentT
from bayescli.core.numerics.arrays import quietly
from bayescli.core.posterior import Posterior
from bayescli.core.statistics import group_labels
from bayescli.render.explanations.shrinkage import by_size
from bayescli.text import show

_MOST_CATEGORIES = 12


@singledispatch
def explain(updated: Updated, posterior: Posterior) -> list[str]:
    raise NotImplementedError


def _of_first_group(updated: Updated, steps: list[str]) -> list[str]:
    if not updated.statistics.grouped:
        return steps
    return [f"Every group is worked out alike. For {group_labels(updated.statistics.keys[:1])[0]}:", *steps]


@quietly
def _mean(posterior: Posterior, row: int = 0) -> float:
    return float(posterior.marginal(row).mean()[0])


@explain.register
def _with_gaps(updated: WithGaps, posterior: Posterior) -> list[str]:
    if updated.gaps[0]:
        return _of_first_group(updated, ["There are too few data for this prior, so there is no posterior yet."])
    return explain(updated.inner, posterior)


@explain.register
def _some_groups(updated: SomeGroups, posterior: Posterior) -> list[str]:
    return explain(updated.inner, updated.inner.posterior())


@explain.register
def _added_counts(updated: AddedCounts, posterior: Posterior) -> list[str]:
    family, name = updated.family, updated.family.name
    prior, data, after = np.array(updated.prior.parameters), updated.statistics.values[0], updated.parameters[0]
    a, b, x, y, new_a, new_b = (show(value, 10) for value in (*prior, *data, *after))
    weight, size, mean = float(family.size(*prior)), float(family.size(*data)), _mean(posterior)
    steps = [
        f"A {name} prior times this likelihood is again a {name}: the {family.columns[0]} add to its "
        f"first parameter, and the {family.columns[1]} to its second.\n"
        f"{name}({a}, {b}) becomes {name}({a} + {x}, {b} + {y}) = {name}({new_a}, {new_b})",
        f"The posterior mean follows from the parameters.\n"
        f"{new_a} / {show(float(family.size(*after)), 10)} = {show(mean)}",
    ]
    if weight > 0 and size > 0:
        share = weight / (weight + size)
        steps.append(
            f"That is a weighted average of the prior mean and the MLE: the prior weighs {show(weight, 6)} "
            f"and the data weigh {show(size, 6)}.\n{show(share)} * {show(prior[0] / weight)} + "
            f"{show(1 - share)} * {show(posterior.columns['mle'][0])} = {show(mean)}"
        )
    steps = _of_first_group(updated, steps)
    if updated.priors[""] == EMPIRICAL:
        return [f"The prior that makes all the groups' data most likely is {name}({a}, {b}).", *steps]
    return steps


@explain.register
def _hierarchy(updated: Hierarchy, posterior: Posterior) -> list[str]:
    mean, strength = (float(marginal.quantile(0.5)[0]) for marginal in updated.grid.marginals)
    return [
        f"The groups share one {updated.family.name} prior, whose mean and strength are unknown. Each pair is "
        f"weighted by how likely it makes all the groups' data, on a grid of {len(updated.grid.weights):,} pairs.\n"
        f"median of the mean = {show(mean)}, median of the strength = {show(strength)}",
        by_size(group_labels(updated.statistics.keys), updated.pool.sizes, strength),
        "Each group's posterior is its conjugate update averaged over those pairs, which draws it towards the "
        f"others. For the first group:\nMLE {show(posterior.columns['mle'][0])} becomes a mean of "
        f"{show(_mean(posterior))}",
    ]


@explain.register
def _added_categories(updated: AddedCategories, posterior: Posterior) -> list[str]:
    sums = ["A Dirichlet prior times this likelihood is again a Dirichlet: each count adds to its alpha."]
    shares = ["A share's posterior mean is its alpha over the sum of them all."]
    for row, name in enumerate(updated.categories[:_MOST_CATEGORIES]):
        alpha, count = updated.alpha[0, row], updated.statistics.values[0, row]
        sums.append(f"{name}: {show(alpha - count, 10)} + {show(count, 10)} = {show(alpha, 10)}")
        shares.append(f"{name}: {show(alpha, 10)} / {show(updated.alpha[0].sum(), 10)} = {show(_mean(posterior, row))}")
    alone = "A share on its own is beta(its alpha, the sum of the others), which gives its sd and interval."
    return _of_first_group(updated, ["\n".join(sums), "\n".join(shares), alone])


@explain.register
def _shared_shares(updated: SharedShares, posterior: Posterior) -> list[str]:
    lines = ["The groups share an unknown Dirichlet prior, which is sampled. The update, averaged over it:"]
    for row, name in enumerate(updated.statistics.columns[:_MOST_CATEGORIES]):
        lines.append(f"{name}: MLE {show(posterior.columns['mle'][row])} becomes {show(_mean(posterior, row))}")
    strength = float(posterior.marginal(len(posterior.names) - 1).quantile(0.5)[0])
    weights = by_size(group_labels(updated.statistics.keys), updated.statistics.values.sum(axis=1), strength)
    return [*_of_first_group(updated, ["\n".join(lines)]), weights]


@explain.register
def _mean_and_spread(updated: MeanAndSpread, posterior: Posterior) -> list[str]:
    count, mean, squares = updated.statistics.values[0]
    n, average, mu = show(count, 10), show(mean, 8), posterior.marginal(0)
    steps = [
        f"The data reduce to three numbers.\nn = {n}, mean = {average}, sum of squared deviations = {show(squares, 8)}"
    ]
    if isinstance(updated, ConjugateMean) and isinstance(mu, StudentT):
        steps.append(
            "Under a flat prior, mu is a t distribution around the sample mean.\n"
            f"df = {show(mu.df[0], 10)}, "
            f"scale = sqrt({show(squares, 8)} / {show(mu.df[0], 10)} / {n}) = {show(mu.scale[0])}"
        )
    elif isinstance(updated, ConjugateMean) and isinstance(mu, Normal):
        model = updated.model
        prior, data = 1 / np.ravel(model.width)[0] ** 2, count / model.noise.parameters[0] ** 2
        centre = show(float(np.ravel(model.centre)[0]), 8)
        steps += [
            f"Precisions, which are one over variances, add: the prior's and the data's.\n{show(prior)} + "
            f"{show(data)} = {show(prior + data)}, so sd = 1 / sqrt({show(prior + data)}) = {show(mu.scale[0])}",
            f"The mean is the average of the prior mean and the sample mean, weighted by precision.\n"
            f"({show(prior)} * {centre} + {show(data)} * {average}) / {show(prior + data)} = {show(mu.location[0], 6)}",
        ]
    else:
        how = "sampling" if posterior.method == "sampled" else posterior.method
        steps.append(
            f"This prior has no closed form, so the posterior is found by {how}.\n"
            f"the sample mean {average} becomes a median of {show(float(mu.quantile(0.5)[0]), 6)}"
        )
    return _of_first_group(updated, steps)


@explain.register
def _share_times_amount(updated: ShareTimesAmount, posterior: Posterior) -> list[str]:
    share, amount = float(updated.share.mean()[0]), float(updated.amount.mean()[0])
    words = "Mean revenue is the posterior share who pay, times the posterior mean of what they pay."
    return _of_first_group(updated, [f"{words}\n{show(share)} * {show(amount)} = {show(share * amount)}"])
