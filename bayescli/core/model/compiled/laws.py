"""A distribution whose parameters are nodes: plain, mixed or truncated."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from bayescli.core.densities.density import Density
from bayescli.core.expressions.graph import Node, apply, constant, value_of
from bayescli.core.expressions.linear import with_one_product
from bayescli.core.expressions.tree import Expression
from bayescli.core.model.compiled import density_nodes as nodes
from bayescli.core.model.language.families import CHANCE, DISTRIBUTIONS, Range
from bayescli.core.model.language.statement import MIXTURE, POINT, WrittenLaw
from bayescli.core.numerics.arrays import Array
from bayescli.core.numerics.roots import first_double

_REDRAWS = 12
"""A truncated value is drawn again so many times at most, and then found by inverting its tail."""


class Parameter(NamedTuple):
    family: str
    name: str
    node: Node
    allowed: Range


class Law(ABC):
    is_discrete: bool
    low: Node
    high: Node
    """The ends of its support, which may be infinite."""

    @abstractmethod
    def parameters(self) -> Iterator[Parameter]: ...

    @abstractmethod
    def plain_parts(self) -> Iterator[Plain]: ...

    @abstractmethod
    def log_density(self, x: Node) -> Node:
        """For an x that is known to be possible."""

    @abstractmethod
    def log_tail(self, x: Node, upper: bool) -> Node:
        """Of P(X > x) or P(X <= x)."""

    @abstractmethod
    def typical(self) -> tuple[Node, Node]: ...

    @abstractmethod
    def mean(self) -> Node | None:
        """None if it has no formula."""

    @abstractmethod
    def draw(self, random: np.random.Generator, shape: tuple[int, ...]) -> Array:
        """The parameters must be constants. NaN where one is out of range."""

    def is_possible(self, x: Node) -> Node:
        low, high = self.low, self.high
        if low.is_number(-np.inf) and high.is_number(np.inf):
            return constant(1)
        return nodes.test(lambda x, low, high: (x >= low) & (x <= high), x, low, high)

    def may_hold(self, x: Array) -> Array:
        """Which of these values are possible, as far as can be told without the unknowns."""
        low, high = self.low.constant, self.high.constant
        return np.asarray((x >= (-np.inf if low is None else low)) & (x <= (np.inf if high is None else high)))

    def log_density_anywhere(self, x: Node) -> Node:
        return nodes.only_where(self.log_density(x), self.is_possible(x))


class Plain(Law):
    def __init__(self, family: str, given: list[Node]) -> None:
        self.family, self.given, self.distribution = family, given, DISTRIBUTIONS[family]
        self.is_discrete = self.distribution.is_discrete
        self.checked = [nodes.restricted(node, allowed) for node, allowed in zip(given, self.distribution.ranges)]
        self.low, self.high = (
            end if isinstance(end, Node) else constant(end) for end in self.distribution.density.support(*given)
        )

    def parameters(self) -> Iterator[Parameter]:
        for name, node, allowed in zip(self.distribution.parameters, self.given, self.distribution.ranges):
            yield Parameter(self.family, name, node, allowed)

    def plain_parts(self) -> Iterator[Plain]:
        yield self

    def may_hold(self, x: Array) -> Array:
        if self.is_discrete:
            return np.asarray(super().may_hold(x) & ((x == np.floor(x)) | (self.family == POINT)))
        if self.distribution.has_open_ends:
            return np.asarray((x > value_of(self.low)) & (x < value_of(self.high)))
        return super().may_hold(x)

    def _in_table(self, prefers_link: bool) -> tuple[Density, list[Node]]:
        density, linked, link = self.distribution.density, self.distribution.linked, self.distribution.link
        fused = nodes.on_link(link, self.given[-1]) if linked and (prefers_link or linked is density) else None
        if linked and (fused or linked is density):
            return linked, [*self.checked[:-1], fused or apply(link, self.checked[-1])]
        return density, self.checked

    def log_density(self, x: Node) -> Node:
        density, parameters = self._in_table(prefers_link=True)
        return nodes.log_density(density, x, [with_one_product(parameter) for parameter in parameters])

    def is_possible(self, x: Node) -> Node:
        possible = super().is_possible(x)
        if self.is_discrete and self.family != POINT:
            return nodes.test(lambda x, possible: (x == np.floor(x)) & (possible != 0), x, possible)
        return possible

    def log_tail(self, x: Node, upper: bool) -> Node:
        density, parameters = self._in_table(prefers_link=False)
        spread = (self.distribution.typical_on_link or self.distribution.typical)(*self.checked)[1]
        steps = [
            spread if allowed.low == -np.inf else node for node, allowed in zip(parameters, self.distribution.ranges)
        ]
        if density is self.distribution.linked:
            steps[-1] = constant(1)
        return nodes.log_tail(density, x, parameters, [self.typical()[1], *steps], upper)

    def typical(self) -> tuple[Node, Node]:
        return self.distribution.typical(*self.checked)

    def mean(self) -> Node:
        return self.distribution.mean(*self.checked) if self.distribution.mean else self.typical()[0]

    def draw(self, random: np.random.Generator, shape: tuple[int, ...]) -> Array:
        density, parameters = self._in_table(prefers_link=False)
        is_valid = np.broadcast_to(value_of(self.low) <= value_of(self.high), shape)
        for parameter in parameters:
            is_valid = is_valid & np.isfinite(value_of(parameter))
        values = [np.where(is_valid, value_of(parameter), 1.0) for parameter in parameters]
        return np.where(is_valid, density.draw(random, shape, *values), np.nan)


class Mixed(Law):
    """The first with probability `weight`, else the second. Where one is discrete, the other has no mass."""

    def __init__(self, weight: Node, first: Law, second: Law) -> None:
        self._given, self.weight, self.parts = weight, nodes.restricted(weight, CHANCE), (first, second)
        self.is_discrete = first.is_discrete and second.is_discrete
        self.low, self.high = end_of("min", first.low, second.low), end_of("max", first.high, second.high)

    def parameters(self) -> Iterator[Parameter]:
        yield Parameter(MIXTURE, "weight", self._given, CHANCE)
        for part in self.parts:
            yield from part.parameters()

    def plain_parts(self) -> Iterator[Plain]:
        for part in self.parts:
            yield from part.plain_parts()

    def may_hold(self, x: Array) -> Array:
        return np.asarray(self.parts[0].may_hold(x) | self.parts[1].may_hold(x))

    def _weighed(self, first: Node, second: Node) -> Node:
        if odds := nodes.on_link("logit", self._given):
            return nodes.log_sum(first + nodes.log_expit(odds), second + nodes.log_expit(-odds))
        return nodes.log_sum(first + apply("log", self.weight), second + apply("log1p", -self.weight))

    def _is_atom(self, x: Node) -> Node:
        """Whether some part gives x a probability, as against a density."""
        found = [
            part._is_atom(x) if isinstance(part, Mixed) else part.is_possible(x) * part.is_discrete
            for part in self.parts
        ]
        return nodes.test(np.logical_or, *found)

    def log_density(self, x: Node, is_atom: Node | None = None) -> Node:
        is_atom = is_atom or (constant(0) if self.is_discrete else self._is_atom(x))
        logs = []
        for part in self.parts:
            if isinstance(part, Mixed):
                logs.append(part.log_density(x, is_atom))
            else:
                counts = constant(1) if part.is_discrete else nodes.test(np.logical_not, is_atom)
                logs.append(nodes.only_where(part.log_density_anywhere(x), counts))
        return self._weighed(*logs)

    def is_possible(self, x: Node) -> Node:
        return nodes.test(np.logical_or, *(part.is_possible(x) for part in self.parts))

    def log_tail(self, x: Node, upper: bool) -> Node:
        return self._weighed(*(part.log_tail(x, upper) for part in self.parts))

    def _averaged(self, first: Node, second: Node) -> Node:
        return second + self.weight * (first - second)

    def typical(self) -> tuple[Node, Node]:
        (first, first_spread), (second, second_spread) = (part.typical() for part in self.parts)
        between = self.weight * (constant(1) - self.weight) * (first - second) * (first - second)
        within = self._averaged(first_spread * first_spread, second_spread * second_spread)
        return self._averaged(first, second), apply("sqrt", within + between)

    def mean(self) -> Node | None:
        first, second = (part.mean() for part in self.parts)
        return self._averaged(first, second) if first and second else None

    def draw(self, random: np.random.Generator, shape: tuple[int, ...]) -> Array:
        weight = value_of(self.weight)
        first, second = (part.draw(random, shape) for part in self.parts)
        return np.where(np.isnan(weight), np.nan, np.where(random.random(shape) < weight, first, second))


class Truncated(Law):
    """Both bounds are included."""

    def __init__(self, whole: Law, lower: Node | None, upper: Node | None, is_proper: bool) -> None:
        self.whole, self.is_discrete, self._is_proper = whole, whole.is_discrete, is_proper
        self.low = end_of("max", whole.low, lower) if lower else whole.low
        self.high = end_of("min", whole.high, upper) if upper else whole.high
        self._has_upper = upper is not None
        self._under = lower and nodes.test(lambda x: np.nextafter(x, -np.inf), lower) if self.is_discrete else lower

    def parameters(self) -> Iterator[Parameter]:
        return self.whole.parameters()

    def plain_parts(self) -> Iterator[Plain]:
        return self.whole.plain_parts()

    def may_hold(self, x: Array) -> Array:
        return np.asarray(super().may_hold(x) & self.whole.may_hold(x))

    def _log_mass(self, under: Node | None, high: Node | None) -> Node:
        """Of under < X <= high, from whichever tails are smaller."""
        if not (under and high):
            return self.whole.log_tail(under or high or self.high, upper=high is None)
        above, below = self.whole.log_tail(under, upper=True), self.whole.log_tail(high, upper=False)
        from_above = nodes.log_difference(above, self.whole.log_tail(high, upper=True))
        from_below = nodes.log_difference(below, self.whole.log_tail(under, upper=False))
        return apply("if", apply("<", above, below), from_above, from_below)

    def _renormalised(self, logs: Node) -> Node:
        if not self._is_proper:
            return logs
        mass = self._log_mass(self._under, self.high if self._has_upper else None)
        return nodes.only_where(logs - mass, nodes.test(np.isfinite, mass))

    def log_density(self, x: Node) -> Node:
        return self._renormalised(self.whole.log_density(x))

    def is_possible(self, x: Node) -> Node:
        return nodes.test(np.logical_and, super().is_possible(x), self.whole.is_possible(x))

    def log_tail(self, x: Node, upper: bool) -> Node:
        if upper:
            under = apply("max", x, self._under) if self._under else x
            return self._renormalised(self._log_mass(under, self.high if self._has_upper else None))
        return self._renormalised(self._log_mass(self._under, apply("min", x, self.high)))

    def typical(self) -> tuple[Node, Node]:
        return self.whole.typical()

    def mean(self) -> None:
        return None

    def draw(self, random: np.random.Generator, shape: tuple[int, ...]) -> Array:
        low, high, values = value_of(self.low), value_of(self.high), self.whole.draw(random, shape)
        for _ in range(_REDRAWS):
            if not (is_outside := (values < low) | (values > high)).any():
                return values
            values = np.where(is_outside, self.whole.draw(random, shape), values)
        log_share = -random.exponential(size=shape)
        found = first_double(lambda x: value_of(self.log_tail(constant(x), upper=True)) <= log_share, shape)
        is_valid = (found >= low) & (found <= high) & np.isfinite(value_of(self._renormalised(constant(0))))
        return np.where((values < low) | (values > high), np.where(is_valid, found, np.nan), values)


def end_of(extreme: str, first: Node, second: Node) -> Node:
    """The min or max of two bounds. An infinite one stays a constant, or gives way."""
    wins = -np.inf if extreme == "min" else np.inf
    for one, other in ((first, second), (second, first)):
        if one.is_number(wins) or other.is_number(-wins):
            return one
    return apply(extreme, first, second)


def law_of(written: WrittenLaw, value: Callable[[Expression], Node]) -> Law:
    parameters = [value(parameter) for parameter in written.parameters]
    whole: Law
    if written.parts:
        whole = Mixed(parameters[0], *(law_of(part, value) for part in written.parts))
    else:
        whole = Plain(written.family, parameters)
    if not (written.lower or written.upper):
        return whole
    lower, upper = (bound and value(bound) for bound in (written.lower, written.upper))
    return Truncated(whole, lower, upper, is_proper=bool(written.parts) or DISTRIBUTIONS[written.family].is_proper)
