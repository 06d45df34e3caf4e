"""A posterior that sums over discrete unknowns is a mixture, with a nearly normal part for each of their states."""

from __future__ import annotations

import numpy as np

from bayescli.core.inference.frame import Frame
from bayescli.core.inference.humps import Hump, is_negligible
from bayescli.core.model.compiled.density import Budget, ModelDensity
from bayescli.core.model.solving.sections import WIDEST
from bayescli.core.numerics.arrays import Array, log_sum_exp
from bayescli.core.numerics.optimize import Peaks, maximize

_STATES = Budget(1e6, 64, 1_000)
_WITHIN_A_HUMP = 3.0
"""In sds."""
_MOST_FOUND = 10


def unreached_parts(density: ModelDensity, humps: list[Hump], units: Array, random: np.random.Generator) -> list[Hump]:
    """Humps for the parts that lie outside these, each gathering its neighbours. They need have no peak in the sum."""
    count = density.layout.state_count
    if count == 1:
        return []
    given = ModelDensity(density.domains, density.observed, density.layout, sums_states=False)
    states = random.permutation(count)[: _STATES.allows(given.work * density.size)]
    peaks = _peak_in_each(given, states, humps[0].frame.centre, units)
    log_masses = peaks.values + np.linalg.slogdet(peaks.frames)[1] + np.log(count / len(states))

    def are_within(frame: Frame) -> Array:
        return np.asarray(np.linalg.norm(frame.standardise(peaks.points), axis=1) < _WITHIN_A_HUMP)

    is_left, found = np.isfinite(log_masses) & ~np.any([are_within(hump.frame) for hump in humps], axis=0), list[Hump]()
    while is_left.any() and len(found) < _MOST_FOUND:
        heaviest = np.where(is_left, log_masses, -np.inf).argmax()
        frame = Frame.of(peaks.points[heaviest], peaks.frames[heaviest])
        members = is_left & are_within(frame)
        log_mass = float(log_sum_exp(log_masses[members]))
        if is_negligible(log_mass, humps[0].log_mass, density.size):
            break
        found.append(Hump(frame, log_mass))
        is_left &= ~members
    return found


def _peak_in_each(given: ModelDensity, states: Array, start: Array, units: Array) -> Peaks:
    values = np.column_stack(list(given.layout.in_state(states).values()))
    return maximize(
        lambda points, problems: given.value(np.hstack([points, values[problems]])),
        np.repeat(start[None], len(states), axis=0),
        units,
        gradient=lambda points, problems: given.gradient(np.hstack([points, values[problems]]))[:, : given.size],
        widest=WIDEST,
    )
