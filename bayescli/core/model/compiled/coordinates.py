"""From free coordinates to the unknowns, so that the posterior is near a standard normal however it was written.

A link takes u, on the whole line, onto an unknown's support. Where its prior is about normal(location, scale) in u,
and its site says normal(target, 1 / sqrt(precision)), u is measured from the mean of their product, in its sds:

    u = centre + spread * z,   1 / spread^2 = 1 / scale^2 + precision

That is the non-centred form where the data say little and the centred one where they say much, for each label and at
every value of the scale, so no funnel is left (Kleppe 2019, "Dynamically rescaled Hamiltonian Monte Carlo").
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from bayescli.core.expressions.graph import Node, Rule, apply, constant, in_order, made
from bayescli.core.expressions.reshaping import widened
from bayescli.core.model.compiled import density_nodes as nodes
from bayescli.core.model.compiled.conjugate_site import precision_and_pull
from bayescli.core.model.compiled.laws import Law, Plain, end_of
from bayescli.core.model.compiled.layout import NO_CUT, ModelLayout, Site
from bayescli.core.model.compiled.likelihood import ObservedRows
from bayescli.core.model.compiled.scope import Domains, Scope
from bayescli.core.model.language.program import is_proper
from bayescli.core.model.language.statement import Statement
from bayescli.core.numerics.arrays import Array

_FINEST = 1e-13


class Bounds(NamedTuple):
    low: Node
    high: Node

    @property
    def has_low(self) -> bool:
        return not self.low.is_number(-np.inf)

    @property
    def has_high(self) -> bool:
        return not self.high.is_number(np.inf)

    @property
    def has_any(self) -> bool:
        return self.has_low or self.has_high

    def numbers(self) -> tuple[float, float] | None:
        """None if they depend on anything."""
        low, high = self.low.constant, self.high.constant
        return (
            (low.item(), high.item()) if low is not None and high is not None and low.size == high.size == 1 else None
        )

    def value(self, u: Node) -> Node:
        if self.has_low and self.has_high:
            return self.low + (self.high - self.low) * apply("expit", u)
        if self.has_low:
            return self.low + apply("exp", u)
        return self.high - apply("exp", -u) if self.has_high else u

    def linked(self, x: Node) -> Node:
        if not self.has_any:
            return x
        above = apply("log", x - self.low) if self.has_low else constant(0)
        return above - apply("log", self.high - x) if self.has_high else above

    def log_slope(self, u: Node) -> Node:
        if self.has_low and self.has_high:
            return apply("log", self.high - self.low) + nodes.log_expit(u) * 2 - u
        if self.has_low:
            return u
        return -u if self.has_high else constant(0)

    def typical_on_link(self, centre: Node, spread: Node) -> tuple[Node, Node]:
        """For one bound, these are the mode and the width there of a truncated normal's log distance from it."""
        if not self.has_any:
            return centre, spread
        location, variance, square = constant(0), constant(0), spread * spread
        for is_there, gap, sign in ((self.has_low, centre - self.low, 1), (self.has_high, self.high - centre, -1)):
            if is_there:
                distance = (gap + apply("sqrt", gap * gap + square * 4)) / 2
                location += apply("log", distance) * sign
                variance += square / (square + distance * distance)
        return location, apply("sqrt", variance)


class Transport(NamedTuple):
    """One unknown's way from z. `location` and `scale` are its prior's, on the link."""

    law: Law
    bounds: Bounds
    has_own_link: bool
    location: Node
    scale: Node
    offset: Node | None
    """Of the centre from the location. None for a root, whose u is z."""
    spread: Node

    def placed(self, z: Node) -> PlacedUnknown:
        deviation = self.offset and self.offset + self.spread * z
        u = self.location + deviation if deviation else z
        return PlacedUnknown(self, u, self.bounds.value(u), deviation)

    def scale_depends_on(self) -> list[str]:
        """The unknowns, where they are inputs of the graph."""
        return [node.name for node in in_order([self.scale]) if node.name and not node.rule]

    def coordinate(self, u: Node) -> Node:
        return (u - self.location - self.offset) / self.spread if self.offset else u


class PlacedUnknown(NamedTuple):
    transport: Transport
    u: Node
    x: Node
    deviation: Node | None
    """u less its location. It keeps its digits where the scale is too small for u to."""

    def log_prior(self, with_jacobian: bool = True) -> Node:
        """For each element: of z, or else of x itself."""
        log_slope = self.transport.bounds.log_slope(self.u)
        of_link = self._log_prior_on_link()
        if not with_jacobian:
            return of_link - log_slope if of_link else self.transport.law.log_density(self.x)
        return (of_link or self._resolved(self.transport.law.log_density(self.x)) + log_slope) + apply(
            "log", self.transport.spread
        )

    def _log_prior_on_link(self) -> Node | None:
        law = self.transport.law
        if not (isinstance(law, Plain) and self.transport.has_own_link):
            return None
        density, at_zero = law.distribution.density, law.distribution.at_zero
        if self.deviation and at_zero:
            of = nodes.log_density_on_link if density.link_slopes else nodes.log_density
            return of(density, self.deviation, at_zero(*law.checked))
        return self._resolved(nodes.log_density_on_link(density, self.u, law.checked)) if density.link_slopes else None

    def _resolved(self, logs: Node) -> Node:
        """Where the prior is narrower than the digits of u, its density there would be noise."""
        location, scale = self.transport.location, self.transport.scale
        if not self.deviation:
            return logs
        return nodes.only_where(logs, nodes.test(lambda centre, sd: sd > _FINEST * abs(centre), location, scale))


def _times_matrix(roots: Node, matrix: Array) -> Node:
    def pull(adjoint: Array, *_: object) -> list[Array]:
        return [widened(adjoint, matrix.shape[1]) @ matrix.T]

    return made(Rule("product", lambda values: values @ matrix, pull, False, False), [roots], matrix.shape[1])


def standardising(site: Site, location: Node, scale: Node, roots: Node) -> tuple[Node, Node]:
    """The centre, less the location; and the spread."""
    if site.is_fixed:
        return constant(site.target) - location, constant(site.stretch)
    if not np.any(site.precision):
        return scale * constant(site.shift), scale * constant(site.stretch)
    target, precision = constant(site.target), constant(site.precision)
    if site.target_slopes is not None:
        target += _times_matrix(roots, site.target_slopes)
    if site.precision_slopes is not None:
        precision *= apply("exp", _times_matrix(roots, site.precision_slopes[:, None]))
    variance = constant(1) / (precision + constant(1) / (scale * scale))
    sd = apply("sqrt", variance)
    return variance * precision * (target - location) + sd * constant(site.shift), sd * constant(site.stretch)


class CoordinateScope(Scope):
    """`coordinate` gives an unknown's z, and `others` the value of one that has no coordinate."""

    def __init__(
        self,
        domains: Domains,
        layout: ModelLayout,
        roots: Node,
        coordinate: Callable[[str, Transport], Node],
        others: Mapping[str, Node],
        observed: Sequence[ObservedRows],
    ) -> None:
        super().__init__(domains)
        self._layout, self._roots, self._coordinate, self._others = layout, roots, coordinate, others
        self._observed = observed
        self._placed: dict[str, PlacedUnknown] = {}
        # The roots come first, since every site depends on them.
        for name in layout.spans:
            self.named(name)

    def placed(self, name: str) -> PlacedUnknown:
        return self._placed[name]

    def _unknown(self, statement: Statement) -> Node:
        name = statement.name
        if name in self._layout.collapsed:
            return constant(self._layout.collapsed[name].held())
        if name not in self._layout.spans:
            return self._others[name]
        transport = self._transport(statement)
        self._placed[name] = transport.placed(self._coordinate(name, transport))
        return self._placed[name].x

    def _transport(self, statement: Statement) -> Transport:
        law, (least, most) = self.prior(statement), self._layout.cuts.get(statement.name, NO_CUT)
        bounds = Bounds(end_of("max", law.low, constant(least)), end_of("min", law.high, constant(most)))
        has_own_link = isinstance(law, Plain) and bounds.numbers() == Bounds(law.low, law.high).numbers()
        if isinstance(law, Plain) and has_own_link and law.distribution.typical_on_link:
            location, scale = law.distribution.typical_on_link(*law.checked)
        else:
            centre, spread = law.typical()
            unit = 1.0 if is_proper(statement.law) else self._layout.flat_unit
            location, scale = bounds.typical_on_link(centre, spread * unit)
        if statement.name == self._layout.conjugate:
            precision, pull = precision_and_pull(self, statement.name, self._observed)
            variance = constant(1) / (precision + constant(1) / (scale * scale))
            shift = variance * (pull - precision * location)
            return Transport(law, bounds, has_own_link, location, scale, shift, apply("sqrt", variance))
        site = self._layout.sites.get(statement.name)
        offset, spread = standardising(site, location, scale, self._roots) if site else (None, constant(1))
        return Transport(law, bounds, has_own_link, location, scale, offset, spread)
