"""Which moments of a regression's posterior exist, derived from the priors and the ranks."""

import numpy as np

from bayescli.core.distributions.named import distribution
from bayescli.core.numerics.arrays import Array
from bayescli.core.regression.design.design import Products
from bayescli.core.regression.plan import LEARNED, Plan
from bayescli.errors import BayesError


def tail_indices(plan: Plan, separated: Array) -> tuple[dict[str, float], Array]:
    """The order below which moments exist: for each scale by name, and for every row of the result.

    Along the `separated` coefficients the likelihood levels off, so their tails are their priors'.
    """
    indices, coefficients = _of_scales(plan)
    heaviest = [distribution(spec).tail_index() for spec in (plan.specs[i] for i in separated) if spec.parameters]
    heaviest += [1.0] * bool(plan.shrinkage == "horseshoe" and plan.learned[separated].any())
    moved = [*separated, *[0] * bool(separated.size and plan.design.intercept)]
    coefficients[moved] = np.minimum(coefficients[moved], min(heaviest, default=np.inf))
    return indices, _of_rows(plan, indices, coefficients)


def _of_scales(plan: Plan) -> tuple[dict[str, float], Array]:
    """For each scale, the order below which moments exist; and the same for each coefficient.

    The likelihood of a large scale falls as its power -(things it spreads - those that flat priors absorb).
    """
    design, priors = plan.design, plan.scale_priors
    indices = {name: prior.tail_index for name, prior in priors.items()}
    coefficients = np.full(len(design.names), np.inf)
    if "sigma" in priors:
        indices["sigma"] += design.count - plan.flat.sum()
        coefficients[plan.flat] = indices["sigma"]
    if plan.shrinkage:
        indices[LEARNED[plan.shrinkage]] += min(plan.learned.sum(), design.count - plan.flat.sum()) - (
            plan.prior_mean is not None and not plan.prior_mean.parameters
        )
    if any(indices[name] < np.inf for group in design.groups for name in group.sd_names()):
        products = design.products()
        for index, group in enumerate(design.groups):
            for slope, name in enumerate(group.sd_names()):
                spare, moved = _absorption(plan, products, index, slope)
                indices[name] += spare
                coefficients[moved] = np.minimum(coefficients[moved], indices[name])
                indices[f"effects of {name}"] = indices[name] if moved.size else np.inf
    for name in priors:
        if indices[name] <= 0:
            raise BayesError(
                f"the posterior of {name} is improper: too few rows or levels for its prior; "
                f"give it a proper one, such as {name}=halfnormal:1"
            )
    return indices, coefficients


def _absorption(plan: Plan, products: Products, grouping: int, slope: int) -> tuple[int, Array]:
    """A flat coefficient that is constant within each level can absorb one of a term's effects.

    Returns how many effects are left, and the coefficients that absorb any.
    """
    squares, sums = products.own[grouping][:, slope, slope], products.fixed[grouping][:, slope, :-1][:, plan.flat]
    columns = products.factor[:, :-1][:, plan.flat]
    between = sums[squares > 0] / np.sqrt(squares[squares > 0])[:, None]
    inverse = np.linalg.inv(np.linalg.qr(columns, mode="r"))
    _, shares, directions = np.linalg.svd(between @ inverse, full_matrices=False)
    absorbed = inverse @ directions[shares > 1 - 1e-9].T
    moved = np.flatnonzero(plan.flat)[np.abs(absorbed).max(axis=1, initial=0) * np.linalg.norm(columns, axis=0) > 1e-6]
    # The intercept in the data's units moves with any centred slope.
    with_intercept = [0] * bool(moved.size and plan.design.intercept and plan.flat[0])
    return len(between) - absorbed.shape[1], np.array([*moved, *with_intercept], dtype=int)


def _of_rows(plan: Plan, indices: dict[str, float], coefficients: Array) -> Array:
    effects = [
        indices.get(f"effects of {name}", np.inf) for g in plan.design.groups for name in g.sd_names() for _ in g.levels
    ]
    means = [np.inf if plan.prior_mean.parameters else indices["prior_sd"]] if plan.prior_mean else []
    scales = [indices[name] for name in plan.scale_priors] + [np.inf] * len(plan.correlations)
    return np.array([*coefficients, *means, *scales, *effects])
