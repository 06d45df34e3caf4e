"""How far an arm is from an independent control.

P(arm - control <= x) is the integral of P(arm <= c + x) over the control's density; for a lift, of P(arm <= c (1 + x)).
"""

from __future__ import annotations

import numpy as np

from bayescli.core.distributions.exceeding import near_quantile
from bayescli.core.distributions.marginal import Marginal
from bayescli.core.distributions.transformed import Unbounded
from bayescli.core.numerics.arrays import Array, gauss_panels

_NODES_PER_PANEL = 6
"""Fewer than usual, since the panels break at the landmarks of both sides."""


class Gap(Marginal):
    """arm - control, or if `relative`, arm / control - 1. The control's landmarks are on its link's scale."""

    per_group = ("arms", "control", "arm_marks", "control_marks")

    def __init__(
        self, arms: Marginal, control: Unbounded, arm_marks: Array, control_marks: Array, relative: bool
    ) -> None:
        self.arms, self.control, self.relative, self.link = arms, control, relative, control.link
        self.arm_marks, self.control_marks = arm_marks, control_marks
        self._last: tuple[Array, Array, Array] | None = None

    def take(self, index: Array | slice) -> Gap:
        marks = self.arm_marks[:, index], self.control_marks[:, index]
        return Gap(self.arms.take(index), self.control.take(index), *marks, self.relative)

    def mean(self) -> Array:
        return np.full(len(self), np.nan)

    sd = mean

    def support(self) -> tuple[float, float]:
        is_ratio_of_positives = self.relative and self.link.support[0] == 0
        return -1.0 if is_ratio_of_positives else -np.inf, np.inf

    def _arm_at(self, base: Array, x: Array) -> Array:
        """The arm's value that is this gap from the control's."""
        return np.asarray(base * (1 + x) if self.relative else base + x)

    def _nodes(self, x: Array) -> tuple[Array, Array]:
        """The control's values on the link's scale, and their weights, on panels that also break at the arm's bends."""
        if self._last is None or self._last[0] is not x:
            own = self.control_marks
            crossing = self.link.inverse(self.arm_marks / (1 + x) if self.relative else self.arm_marks - x)
            breaks = np.vstack([own, np.nan_to_num(crossing, nan=0), np.zeros_like(own[:1])])
            u, weights = gauss_panels(np.sort(np.clip(breaks, own[0], own[-1]), axis=0), _NODES_PER_PANEL)
            weights = weights * np.exp(self.control.log_density(u))
            self._last = x, u, weights / weights.sum(axis=0)
        return self._last[1:]

    def _tail(self, x: Array, upper: bool) -> Array:
        u, weights = self._nodes(x)
        base = self.link.forward(u)
        tails = self.arms.cdf(self._arm_at(base, x))
        if self.relative and (deep := self.control.is_deep(u)).any():
            # A control too small for a double still has a ratio to the arm, which is a shift of its log.
            tails = np.where(deep, Unbounded(self.arms).cdf(u + np.log1p(x)), tails)
        # Dividing by a negative control turns the inequality round.
        tails = np.where(upper != (self.relative & (base < 0)), 1 - tails, tails)
        return np.asarray((weights * tails).sum(axis=0))

    def _log_density(self, x: Array) -> Array:
        if x.ndim > 1:
            return np.stack([self._log_density(row) for row in x])
        u, weights = self._nodes(x)
        base = self.link.forward(u)
        heights = np.exp(self.arms.log_density(self._arm_at(base, x)))
        heights = np.nan_to_num(heights * (np.abs(base) if self.relative else 1), posinf=0)
        return np.asarray(np.log((weights * heights).sum(axis=0)))

    def _guess(self, p: Array, upper: bool) -> Array:
        """Move each side alone to its own quantile, and add the two moves as if they were normal."""
        in_logs = self.support()[0] == -1

        def gap(arms: Array, base: Array) -> Array:
            if in_logs:
                return np.asarray(np.log(arms / base))
            return np.asarray(arms / base - 1 if self.relative else arms - base)

        middle = len(self.arm_marks) // 2
        arm, base = self.arm_marks[middle], self.link.forward(self.control_marks[middle])
        centre = gap(arm, base)
        by_arm = gap(near_quantile(self.arm_marks, p, upper), base) - centre
        by_control = gap(arm, self.link.forward(near_quantile(self.control_marks, p, not upper))) - centre
        guess = centre + np.hypot(by_arm, by_control) * (1 if upper else -1)
        return np.asarray(np.expm1(guess) if in_logs else guess)
