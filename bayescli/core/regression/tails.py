"""Which moments of a regression's posterior exist, derived from the priors and the ranks.

A tail index is the order below which moments exist. The likelihood of a large scale falls as its power
-(the things that it spreads - those that flat priors absorb), and that adds to its prior's index.
"""

from typing import NamedTuple

import numpy as np

from bayescli.core.numerics.arrays import Array
from bayescli.core.regression.classical import Classical
from bayescli.core.regression.design.rows import Products
from bayescli.core.regression.plan import Plan
from bayescli.core.spec import FLAT
from bayescli.errors import BayesError
from bayescli.messages import regression as messages

_WHOLLY = 1 - 1e-9  # the share of a direction that lies between the levels, for it to be constant within them
_INVOLVED = 1e-6


class Tails(NamedTuple):
    of_scales: dict[str, float]
    of_rows: Array


def tails_of(plan: Plan, classical: Classical) -> Tails:
    """Refuses an improper posterior."""
    design, layout = plan.design, plan.layout
    indices = {name: prior.tail_index for name, prior in plan.scale_priors.items()}
    coefficients, spare_rows = np.full(len(design.names), np.inf), design.count - plan.flat.sum()
    if "sigma" in indices:
        indices["sigma"] += spare_rows
        coefficients[plan.flat] = indices["sigma"]
    if plan.shrinkage and plan.learned_scale.size:
        indices[plan.shrinkage.scale_row] += min(plan.learned.sum(), spare_rows) - (plan.prior_mean == FLAT)
    effects = _of_group_terms(plan, indices, coefficients)
    for name in indices.keys() & set(plan.extras.names) - {"sigma", *plan.response.levels_off}:
        indices[name] = np.inf
    if improper := [name for name, index in indices.items() if index <= 0]:
        raise BayesError(messages.improper_scale(improper[0]))

    if classical.separated.size:
        moved = np.r_[classical.separated, np.zeros(int(design.intercept), dtype=np.intp)]
        coefficients[moved] = np.minimum(coefficients[moved], classical.separated_tail_index)
    rows = np.array([indices.get(name, np.inf) for name in layout.names[: layout.effects.start]] + effects)
    rows[layout.coefficients] = coefficients[int(plan.extras.absorbs_intercept) :]
    if plan.extras.absorbs_intercept:
        rows[layout.extras] = coefficients[0]
    if plan.shrinkage and plan.prior_mean == FLAT:
        rows[layout.prior_mean] = indices.get(plan.shrinkage.scale_row, np.inf)
    return Tails(indices, rows)


def _of_group_terms(plan: Plan, indices: dict[str, float], coefficients: Array) -> list[float]:
    """Adds to the sds' indices, lowers those of the coefficients that move with them, and returns the effects'."""
    groups = plan.design.groups
    has_heavy_sd = any(indices.get(name, np.inf) < np.inf for group in groups for name in group.sd_names())
    products, effects = plan.design.products() if has_heavy_sd else None, list[float]()
    for grouping, group in enumerate(groups):
        for slope, name in enumerate(group.sd_names()):
            index = np.inf
            if products and name in indices:
                spare, moved = _absorption(plan, products, grouping, slope)
                indices[name] += spare
                coefficients[moved] = np.minimum(coefficients[moved], indices[name])
                index = indices[name] if moved.size else np.inf
            effects += [index] * len(group.levels)
    return effects


def _absorption(plan: Plan, products: Products, grouping: int, slope: int) -> tuple[int, Array]:
    """A flat coefficient that is constant within each level can absorb one of a term's effects.

    Returns how many effects are left, and the coefficients that absorb any.
    """
    flat = plan.flat.copy()
    flat[:1] &= not (plan.extras.absorbs_intercept and plan.extras.is_proper)
    squares, sums = products.own[grouping][:, slope, slope], products.fixed[grouping][:, slope, :-1][:, flat]
    columns = products.factor[:, :-1][:, flat]
    between = sums[squares > 0] / np.sqrt(squares[squares > 0])[:, None]
    inverse = np.linalg.inv(np.linalg.qr(columns, mode="r"))
    _, shares, directions = np.linalg.svd(between @ inverse, full_matrices=False)
    absorbed = inverse @ directions[shares > _WHOLLY].T
    moved = np.flatnonzero(flat)[np.abs(absorbed).max(axis=1, initial=0) * np.linalg.norm(columns, axis=0) > _INVOLVED]
    if moved.size and plan.design.intercept and flat[0]:
        # The intercept in the data's units moves with any centred slope.
        moved = np.r_[moved, 0]
    return len(between) - absorbed.shape[1], moved
