"""What is known of each row beside its draws: whether it is whole, its bounds, and which moments it has."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from bayescli.core.distributions.heavy_tails import assured_tail_index
from bayescli.core.expressions.operations import RANGES
from bayescli.core.expressions.tree import Expression
from bayescli.core.inference.run import Chains
from bayescli.core.model.compiled.drawn import DrawnScope, values_by_name
from bayescli.core.model.compiled.inspection import Inspection
from bayescli.core.model.compiled.laws import Law
from bayescli.core.model.compiled.layout import NO_CUT
from bayescli.core.model.compiled.scope import Domains
from bayescli.core.model.language.statement import MIXTURE, POINT
from bayescli.core.model.solving.solution import SampledRows
from bayescli.core.model.solving.tails import LIGHT, prior_index
from bayescli.core.numerics.arrays import Array, consecutive

_FEWEST_EVENTS = 25
_FEW_DRAWS, _FAR_OUT, _LEAST_POWER = 15, (1e15, 1e20), 0.2
_LARGEST_COUNT = 2.0**52
"""All larger doubles are whole."""


def described(
    domains: Domains, inspection: Inspection, chains: Chains, derived: Mapping[str, float], pinned: Array | float
) -> SampledRows:
    """`derived` holds the tail indexes that are known. Whatever depends on a heavy tail must show that it has none."""
    program, names, count = domains.program, domains.program.reported(), len(chains.chains)
    own = {name: derived.get(name, prior_index(law)) for name, law in inspection.priors.items()}
    values = values_by_name(domains, chains.chains)
    idle = [name for name in program.unknowns if name not in inspection.informed]
    rare = {name for name in idle if _has_rare_event(inspection.priors[name], values[name])}
    kinds: list[str] = []
    indexes, assured, supports = np.full(count, np.inf), np.full(count, np.inf), np.empty((2, count))
    for name, rows in zip(names, consecutive([len(domains.of_name(name)) for name in names])):
        draws, right, sources = chains.chains[rows], program.named[name].right, program.uses_of[name].unknowns
        low, high = RANGES.get(right.outermost(), NO_CUT) if isinstance(right, Expression) else inspection.bounds(name)
        is_smooth = name in inspection.informed and not program.is_discrete(name)
        kind = "amount" if is_smooth else _kind(draws, high)
        kinds += [kind] * len(draws)
        # A count is taken to start at 0 unless it is told otherwise.
        supports[:, rows] = [[max(low, -_LARGEST_COUNT) if kind == "count" else low], [high]]

        follows_its_prior = name in own and name not in inspection.informed
        if name in derived or (follows_its_prior and own[name] > 0):
            indexes[rows] = own[name]
        is_known = name in derived or (follows_its_prior and not sources)
        has_heavy_source = any(own[each] < LIGHT for each in program.ancestors({name, *sources}))
        if has_heavy_source and not is_known and np.isinf([low, high]).any():
            assured[rows] = assured_tail_index(draws)
        if rare & set(program.ancestors({name, *sources})) and kind != "truth":
            assured[rows] = 0
        if isinstance(right, Expression):
            if not any(map(program.is_discrete, sources)):
                # As the logit of a chance that was rounded to 1: what is infinite in the draws was only large.
                assured[rows] = np.where(np.isinf(draws).any(axis=(1, 2)), 0, assured[rows])
            for source in (each for each in sources if each in idle and 0 < own[each] < LIGHT):
                indexes[rows] = np.minimum(indexes[rows], own[source] / _power_in(domains, values, name, source))
    return SampledRows(chains, kinds, indexes, supports, np.minimum(assured, pinned))


def _has_rare_event(law: Law, draws: Array) -> bool:
    """Whether something that it can do is drawn too seldom for a mean, however much it may matter."""
    weights = [each.node.constant for each in law.parameters() if each.family == MIXTURE]
    shares = [np.minimum(weight, 1 - weight).min() for weight in weights if weight is not None]
    if (
        law.is_discrete
        and any(part.family != POINT for part in law.plain_parts())
        and np.any(law.low.constant != law.high.constant)
    ):
        shares.append(max((draws != np.median(draws, axis=0)).mean(), 1 / len(draws)))
    return any(0 < share * len(draws) < _FEWEST_EVENTS for share in shares)


def _power_in(domains: Domains, values: Mapping[str, Array], name: str, source: str) -> float:
    """As which power of an unknown a named expression grows, far out on the unknown's own sides."""
    few = {each: draws[:_FEW_DRAWS] for each, draws in values.items()}
    near, far = (
        np.abs(DrawnScope(domains, few | {source: few[source] * factor}, _FEW_DRAWS).of_name(name))
        for factor in _FAR_OUT
    )
    power = np.median(np.log(far / near)) / np.log(_FAR_OUT[1] / _FAR_OUT[0])
    return float(np.round(power, 2)) if power > _LEAST_POWER else np.finfo(float).tiny


def _kind(draws: Array, high: float) -> str:
    if not ((draws == np.round(draws)).all() and np.abs(draws).max() < _LARGEST_COUNT):
        return "lumpy"
    return "truth" if high in (1, np.inf) and 0 <= draws.min() <= draws.max() <= 1 else "count"
