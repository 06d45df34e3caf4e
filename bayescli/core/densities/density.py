"""What the table holds for each distribution."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from bayescli.core.numerics.arrays import Array

Slopes = dict[str, Callable[[], Any]]
"""The log density's derivative in `x` and in each parameter, by name. Each is computed only when called."""


def whole_line(*parameters: Any) -> tuple[float, float]:
    return -np.inf, np.inf


def half_line(*parameters: Any) -> tuple[float, float]:
    return 0.0, np.inf


def _no_normaliser(x: Array, *parameters: Any) -> float:
    return 0.0


def _light_tails(*parameters: Any) -> float:
    return np.inf


class Density(NamedTuple):
    """Functions of x and the parameters, which broadcast against each other. x must lie within the support."""

    parameters: tuple[str, ...]
    kernel: Callable[..., Any]
    """(x, *parameters): the log density, but for the normaliser."""
    slopes: Callable[..., Slopes]
    """(x, *parameters)"""
    tail: Callable[..., Any]
    """(x, *parameters, upper): P(X > x) if upper, else P(X <= x)."""
    draw: Callable[..., Any]
    """(random, shape, *parameters)"""
    support: Callable[..., tuple[Any, Any]] = whole_line
    normaliser: Callable[..., Any] = _no_normaliser
    """(x, *parameters but the last): costly terms that are free of the last parameter, which is the one that varies
    from row to row in a regression. Equal values of x can then share them."""
    tail_index: Callable[..., Any] = _light_tails
    """(*parameters): moments of an order below this exist."""
    on_link: Callable[..., Any] | None = None
    """(u, *parameters): the log density of the log or logit, where x itself may round to an end of the support."""
    link_slopes: Callable[..., Slopes] | None = None
    """(u, *parameters): its derivatives, with that in u named `x`."""
    far_log_tail: Callable[..., Any] | None = None
    """(x, *parameters, upper): the log of `tail`, where that would soon underflow."""

    def log_density(self, x: Any, *parameters: Any) -> Array:
        return np.asarray(self.kernel(x, *parameters) + self.normaliser(x, *parameters[:-1]))

    def log_tail(self, x: Any, *parameters: Any, upper: bool) -> Array:
        """At any x, within the support or not."""
        low, high = self.support(*parameters)
        inside = np.clip(x, low, high)
        if self.far_log_tail:
            logs = self.far_log_tail(inside, *parameters, upper=upper)
        else:
            logs = np.log(self.tail(np.atleast_1d(inside), *parameters, upper=upper))
        everything, nothing = (x < low, x >= high) if upper else (x >= high, x < low)
        return np.where(everything, 0.0, np.where(nothing, -np.inf, logs))

    def slope(self, name: str, x: Any, *parameters: Any) -> Array:
        return np.asarray(self.slopes(x, *parameters)[name]())

    def with_first(self, value: float) -> "Density":
        """The special case in which the first parameter has this value."""

        def after(leading: int, function: Callable[..., Any]) -> Callable[..., Any]:
            return lambda *given, **named: function(*given[:leading], np.array(value), *given[leading:], **named)

        return Density(
            self.parameters[1:],
            after(1, self.kernel),
            after(1, self.slopes),
            after(1, self.tail),
            after(2, self.draw),
            after(0, self.support),
            after(1, self.normaliser),
            after(0, self.tail_index),
            self.on_link and after(1, self.on_link),
        )
