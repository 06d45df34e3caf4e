"""From the priors as they were asked for to the prior of every unknown.

Defaults are scaled by the data and set on centred predictors, so that they depend on no column's units or origin
(Gelman, Jakulin, Pittau and Su 2008). A prior that is written out is on its row as reported.
"""

from collections import Counter
from typing import NamedTuple

import numpy as np

from bayescli.core.numerics.arrays import Array
from bayescli.core.regression.design.design import Design, GroupTerm
from bayescli.core.regression.plan import Plan
from bayescli.core.regression.priors import SHRINKAGES, shrinkage_named
from bayescli.core.regression.priors.block import Extras
from bayescli.core.regression.priors.covariance import Covariance
from bayescli.core.regression.priors.scales import Scales, weak_scale_prior
from bayescli.core.regression.priors.written import WrittenPriors
from bayescli.core.regression.responses.response import Response
from bayescli.core.spec import AUTO, AUTO_WIDTH, FLAT, KNOWN, Priors, Spec
from bayescli.errors import BayesError
from bayescli.messages import regression as messages

CENTRED_INTERCEPT = "centred_Intercept"


class _Coefficients(NamedTuple):
    specs: list[Spec]
    is_centred: Array
    is_default: Array


def plan_of(design: Design, response: Response, priors: Priors, null: tuple[str, float] | None = None) -> Plan:
    """`null` fixes one unknown at a value."""
    written, unit = WrittenPriors(priors, null), response.unit(design, _known_noise(design, priors))
    base = priors.get("", FLAT if response.is_normal and not design.groups else AUTO)
    extras = response.extras(written, unit, base)
    specs, is_centred, is_default = _coefficients(design, response, written, base, extras, unit)

    learned = sum(spec.name in SHRINKAGES for spec in specs)
    shrinkage = shrinkage_named(base.name) if learned else None
    learned_scale, prior_mean, units = Scales({}, {}), None, np.ones(len(specs))
    if shrinkage:
        spec = written.scale(shrinkage.scale_row, shrinkage.scale_prior(unit, learned), unit)
        learned_scale = Scales({shrinkage.scale_row: spec}, {shrinkage.scale_row: unit / np.sqrt(learned) / 2})
        prior_mean = shrinkage.mean_prior and written.location("prior_mean", shrinkage.mean_prior)
        units = 1 / _natural_spreads(design) if shrinkage.standardises else units

    priored = design.reported
    if is_centred.any():
        priored = design.natural.shear.where(np.r_[is_centred, False], priored)
    covariances = [_covariance(group, written, unit) for group in design.groups]
    written.check_all_used()
    in_data_units = bool(base.parameters or (shrinkage and not shrinkage.standardises))
    plan = Plan(
        design,
        response,
        base,
        specs,
        priored,
        is_centred,
        is_default,
        shrinkage,
        units,
        prior_mean,
        extras,
        learned_scale,
        covariances,
        unit,
        may_conflict=in_data_units or written.has_distributions or null is not None or _groups_are_rivals(design),
    )
    if twice := [name for name, count in Counter(plan.layout.names).items() if count > 1]:
        raise BayesError(messages.named_twice(twice[0]))
    return plan


def _groups_are_rivals(design: Design) -> bool:
    """Whether effects around zero must carry a mean that no coefficient does, which either grouping could."""
    return len(design.groups) > 1 and any(cell not in design.cells for group in design.groups for cell in group.cells)


def _known_noise(design: Design, priors: Priors) -> float:
    """That of a typical row, or 0."""
    noise, sizes = priors.get("sigma", FLAT), design.sums.noise_sizes
    if noise.name != KNOWN or sizes is None:
        return 0.0
    return noise.parameters[0] * sizes.median()


def _natural_spreads(design: Design) -> Array:
    """A constant column counts by its size instead."""
    sizes = np.where(design.means[:-1] != 0, np.abs(design.means[:-1]), 1)
    return np.where(design.natural.spreads > 0, design.natural.spreads, sizes)


def _coefficients(
    design: Design, response: Response, written: WrittenPriors, base: Spec, extras: Extras, unit: float
) -> _Coefficients:
    widths = AUTO_WIDTH * unit / _natural_spreads(design) if base == AUTO else None
    base_is_centred = base == AUTO or (base.name in SHRINKAGES and shrinkage_named(base.name).standardises)
    chosen: list[tuple[Spec, bool, bool]] = []
    for index, name in enumerate(design.names):
        if design.intercept and index == 0:
            chosen.append(_intercept(design, response, written, base, extras, unit))
        elif written.has(name):
            chosen.append((written.location(name, base), False, False))
        else:
            spec = base if widths is None else Spec("normal", (0.0, float(widths[index])))
            chosen.append((written.location(name, spec), base_is_centred, base_is_centred))
    is_centred, is_default = (np.array([row[field] for row in chosen], dtype=bool) for field in (1, 2))
    return _Coefficients([row[0] for row in chosen], is_centred, is_default)


def _intercept(
    design: Design, response: Response, written: WrittenPriors, base: Spec, extras: Extras, unit: float
) -> tuple[Spec, bool, bool]:
    """Its prior, whether that is at the predictors' means, and whether it is the default."""
    if extras.absorbs_intercept:
        return FLAT, extras.intercept_is_centred, True
    if written.has_prior("Intercept") and written.has_prior(CENTRED_INTERCEPT):
        raise BayesError(messages.TWO_INTERCEPT_PRIORS)
    is_scaled = base == AUTO or response.summary.needs_proper_intercept
    centred = written.location(CENTRED_INTERCEPT, response.intercept_prior(design, unit) if is_scaled else FLAT)
    has_own_centred = written.has(CENTRED_INTERCEPT)
    spec = written.location("Intercept", centred)
    if written.has("Intercept"):
        return (centred, True, False) if centred.name == KNOWN else (spec, False, False)
    return spec, spec != FLAT, not has_own_centred


def _covariance(term: GroupTerm, written: WrittenPriors, unit: float) -> Covariance:
    is_centred = not any(map(written.has_prior, term.sd_names()))
    spreads = term.centred_spreads if is_centred else term.spreads
    widths = dict(zip(term.sd_names(), (unit / np.where(spreads > 0, spreads, 1)).tolist()))
    specs = {name: written.scale(name, weak_scale_prior(width), width) for name, width in widths.items()}
    # Only a correlation with the first slope is a coordinate of its own.
    with_first = term.correlation_names()[: len(term.cells) - 1]
    known = {name: value for name in with_first if (value := written.fixed_correlation(name)) is not None}

    moves = is_centred & (np.count_nonzero(term.uncentring, axis=1) > 1)
    moving = [name for name, moved in zip(term.sd_names(), moves) if moved and specs[name].name == KNOWN]
    if fixed := [*moving, *(known if moves.any() else [])]:
        raise BayesError(messages.null_moves_with_origin(fixed[0], term.sd_names()[0]))
    return Covariance(term, Scales(specs, {name: width / 2 for name, width in widths.items()}), known, is_centred)
