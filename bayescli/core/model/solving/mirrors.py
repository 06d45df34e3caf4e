"""Other humps that a model's symmetries suggest: signs that change, and unknowns that trade places."""

from __future__ import annotations

from itertools import chain, combinations, islice

import numpy as np

from bayescli.core.expressions.graph import constant, value_of
from bayescli.core.inference.humps import joins
from bayescli.core.model.compiled.coordinates import Transport
from bayescli.core.model.compiled.density import Budget, ModelDensity
from bayescli.core.numerics.arrays import Array

_OF_EACH_KIND = Budget(2e6, 16, 512)
_MOST_IMAGES = 48
HOPELESS_FALL = 200.0
"""An image whose log density is this far below the point's is no hump."""

Change = dict[str, Array]
"""New values, on their links, for some of the unknowns."""


def mirror_images(density: ModelDensity, point: Array, free: int) -> Array:
    """Those that are likely and lie beyond a valley. Only the unknowns in the first `free` coordinates change."""
    state = density.likeliest_state(point)
    scope = density.at(point[None], state)
    linked = {
        name: value_of(scope.placed(name).u)[0] for name, span in density.layout.spans.items() if span.start < free
    }
    if not (changes := _changes(density, linked)):
        return np.empty((0, density.size))

    def coordinate(name: str, transport: Transport) -> Array | None:
        if name not in linked:
            return None
        return value_of(transport.coordinate(constant([change.get(name, linked[name]) for change in changes])))

    images = np.repeat(point[None], len(changes), axis=0)
    density.at(images, np.repeat(state, len(changes)), coordinate)
    falls = density.value(point[None]) - density.value(images)
    images = images[np.argsort(falls)[: min(int((falls < HOPELESS_FALL).sum()), _MOST_IMAGES)]]
    return np.asarray(images[~joins(density, images, point[None])[:, 0]])


def _changes(density: ModelDensity, linked: Change) -> list[Change]:
    most, named = _OF_EACH_KIND.allows(density.work), density.domains.program.named
    bounds = {name: density.bounds(name) for name in linked}
    signed = [name for name in linked if bounds[name].has_low == bounds[name].has_high]
    smallest_sets = chain.from_iterable(combinations(signed, size) for size in range(1, len(signed)))
    flips = [{name: -linked[name] for name in names} for names in (signed, *islice(smallest_sets, most)) if names]

    kinds = {name: (named[name].index, named[name].law.family) for name in linked}
    pairs = ((first, second) for first, second in combinations(linked, 2) if kinds[first] == kinds[second])
    trades = [{first: linked[second], second: linked[first]} for first, second in islice(pairs, most)]
    # The parts of a mixture trade their means and their sds at once, while its weight becomes one minus itself.
    trades += [one | other for one, other in islice(combinations(trades, 2), most)]
    weights = [name for name in signed if bounds[name].has_low]
    reweighed = (trade | {name: -linked[name]} for trade in trades for name in weights)
    return [*flips, *trades, *islice(reweighed, most)]
