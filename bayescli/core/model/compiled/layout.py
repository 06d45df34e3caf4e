"""Where each unknown is among a model's coordinates, and how it is measured there."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from bayescli.core.model.compiled.collapsed import LabelTotals
from bayescli.core.model.compiled.scope import Domains
from bayescli.core.numerics.arrays import Array, consecutive

Cuts = Mapping[str, tuple[float, float]]
"""For some unknowns, the bounds outside which the data or another statement rule them out."""


class Site(NamedTuple):
    """What the data say of each of an unknown's elements, as if they had measured it with normal noise.

    The measurement is `target + roots @ target_slopes`, and its precision `precision * exp(roots @ precision_slopes)`.
    `shift` and `stretch` put right what that leaves, in sds.
    """

    precision: Array | float = 0.0
    target: Array | float = 0.0
    target_slopes: Array | None = None
    precision_slopes: Array | None = None
    shift: Array | float = 0.0
    stretch: Array | float = 1.0
    is_fixed: bool = False
    """Then the element is `target` plus `stretch` times its coordinate, whatever its prior is."""


@dataclass(frozen=True, eq=False)
class ModelLayout:
    """The roots come first, then the other single unknowns, then the indexed ones. Any that is absent is simulated."""

    spans: Mapping[str, slice] = field(default_factory=dict)
    roots: int = 0
    """The single unknowns that have no site: each is its own coordinate, but for a link."""
    singles: int = 0
    sites: Mapping[str, Site] = field(default_factory=dict)
    """In the order of their dependence."""
    states: Mapping[str, Array] = field(default_factory=dict)
    """Each discrete unknown's value in each of the states that are summed over."""
    cuts: Cuts = field(default_factory=dict)
    magnitudes: Sequence[float] = ()
    """The typical size of each column, and of each statement's observed values."""
    flat_unit: float = 1.0
    """What stands for the spread of a flat prior."""
    conjugate: str = ""
    """The last of the sites, if it is computed exactly instead of fitted."""
    collapsed: Mapping[str, LabelTotals] = field(default_factory=dict)
    """An unknown that is integrated out in closed form."""

    @property
    def size(self) -> int:
        return max((span.stop for span in self.spans.values()), default=0)

    @property
    def state_count(self) -> int:
        return max(map(len, self.states.values()), default=1)

    def names(self) -> list[str]:
        """The unknown that each coordinate belongs to."""
        return [name for name, span in self.spans.items() for _ in range(span.start, span.stop)]

    def in_state(self, states: Array) -> dict[str, Array]:
        return {name: values[states] for name, values in self.states.items()}


def layout_of(domains: Domains, unknowns: Sequence[str], centred: bool) -> ModelLayout:
    """For the continuous ones among these. If `centred`, all are roots."""
    program = domains.program
    continuous = [name for name in unknowns if not program.is_discrete(name)]
    indexed = [name for name in continuous if program.named[name].index]
    roots = [name for name in continuous if name not in indexed and (centred or not program.uses_of[name].unknowns)]
    ordered = list(dict.fromkeys([*roots, *(name for name in continuous if name not in indexed), *indexed]))
    spans = dict(zip(ordered, consecutive([len(domains.of_name(name)) for name in ordered])))
    sites = {name: Site() for name in continuous if name not in roots}
    return ModelLayout(spans, len(roots), len(continuous) - len(indexed), sites)


NO_CUT = (-np.inf, np.inf)
