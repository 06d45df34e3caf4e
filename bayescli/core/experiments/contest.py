"""Which of several arms is best, by how much, and what a wrong choice would cost."""

from typing import NamedTuple

import numpy as np

from bayescli.core.distributions.draws import Draws
from bayescli.core.distributions.exceeding import landmarks
from bayescli.core.distributions.marginal import Marginal
from bayescli.core.distributions.transformed import Unbounded
from bayescli.core.numerics.arrays import Array, distinct, gauss_panels, in_parallel, quietly, spans
from bayescli.core.posterior import Questions, interval


class ContestTerms(NamedTuple):
    control: int
    minimize: bool = False
    min_lift: float | None = None


def _shared_breaks(marks: Array) -> Array:
    """Every arm's landmarks, less those that no arm needs because another lies close by."""
    gaps = np.diff(marks, axis=0)
    need = np.minimum(np.vstack([gaps[:1], gaps]), np.vstack([gaps, gaps[-1:]])).ravel()
    order = np.argsort(marks.ravel())
    breaks = [-np.inf]
    for mark, gap in zip(marks.ravel()[order].tolist(), need[order].tolist()):
        if mark - breaks[-1] > 0.4 * gap:
            breaks.append(mark)
    # On the logit scale, the link itself bends near zero.
    bend = np.arange(-40.0, 41, 4) if np.max(gaps) > 4 and np.abs(marks).max() < 1e6 else np.empty(0)
    return distinct(np.r_[breaks[1:], marks.max(), bend[(bend > marks.min()) & (bend < marks.max())]])


class _Pair(Marginal):
    """arm - control, or arm / control - 1, as an integral over the control's density."""

    per_group = ("arms", "control", "arm_marks", "control_marks")

    def __init__(
        self, arms: Marginal, control: Unbounded, arm_marks: Array, control_marks: Array, relative: bool
    ) -> None:
        self.arms, self.control, self.relative, self.link = arms, control, relative, control.link
        self.arm_marks, self.control_marks = arm_marks, control_marks
        self._last: tuple[Array, Array, Array] | None = None

    def take(self, index: Array | slice) -> "_Pair":
        marks = self.arm_marks[:, index], self.control_marks[:, index]
        return _Pair(self.arms.take(index), self.control.take(index), *marks, self.relative)

    def mean(self) -> Array:
        return np.full(len(self), np.nan)

    sd = mean

    def support(self) -> tuple[float, float]:
        return -1.0 if self.relative and self.link.support[0] == 0 else -np.inf, np.inf

    def _nodes(self, x: Array) -> tuple[Array, Array]:
        """The control's values on the link's scale, and their weights, on panels that also break at the arm's bends."""
        if self._last is None or self._last[0] is not x:
            own = self.control_marks
            crossing = self.link.inverse(self.arm_marks / (1 + x) if self.relative else self.arm_marks - x)
            breaks = np.vstack([own, np.nan_to_num(crossing, nan=0), 0 * own[:1]])
            u, weights = gauss_panels(np.sort(np.clip(breaks, own[0], own[-1]), axis=0), 6)
            weights = weights * np.exp(self.control.log_density(u))
            self._last = x, u, weights / weights.sum(axis=0)
        return self._last[1:]

    def _tail(self, x: Array, upper: bool) -> Array:
        u, weights = self._nodes(x)
        base = self.link.forward(u)
        tails = self.arms.cdf(base * (1 + x) if self.relative else base + x)
        if self.relative and (deep := self.control.is_deep(u)).any():
            # A control too small for a double still has a ratio to the arm, which is a shift of its log.
            tails = np.where(deep, Unbounded(self.arms).cdf(u + np.log1p(x)), tails)
        tails = np.where(upper != (self.relative & (base < 0)), 1 - tails, tails)
        return np.asarray((weights * tails).sum(axis=0))

    def _log_density(self, x: Array) -> Array:
        if x.ndim > 1:
            return np.stack([self._log_density(row) for row in x])
        u, weights = self._nodes(x)
        base = self.link.forward(u)
        heights = np.exp(self.arms.log_density(base * (1 + x) if self.relative else base + x))
        heights = np.nan_to_num(heights * (np.abs(base) if self.relative else 1), posinf=0)
        return np.asarray(np.log((weights * heights).sum(axis=0)))

    def _guess(self, p: Array, upper: bool) -> Array:
        def gaps(arms: Array, base: Array) -> Array:
            return np.asarray(np.log(arms / base) if logs else arms / base - 1 if self.relative else arms - base)

        logs, control = self.support()[0] == -1, self.control.bounded
        arm, base = (
            self.arm_marks[len(self.arm_marks) // 2],
            self.link.forward(self.control_marks[len(self.arm_marks) // 2]),
        )
        centre = gaps(arm, base)
        spread = np.hypot(
            gaps(self.arms.invert(p, upper), base) - centre, gaps(arm, control.invert(p, not upper)) - centre
        )
        guess = centre + spread * (1 if upper else -1)
        return np.asarray(np.expm1(guess) if logs else guess)


@quietly
def contest(arms: Marginal, terms: ContestTerms, questions: Questions) -> dict[str, Array]:
    """For independent arms, by Gauss quadrature on the logit or log scale."""
    free = Unbounded(arms)
    marks = landmarks(free)
    u, weights = gauss_panels(_shared_breaks(marks))

    def evaluate(span: slice) -> Array:
        # Outside an arm's landmarks its tails are 0 or 1, which saves most of the work with many arms.
        near = (u[span, None] >= marks[0]) & (u[span, None] <= marks[-1])
        nodes, owners = np.nonzero(near)
        values = np.stack([(u[span, None] > marks[-1]) != terms.minimize, 0 * near]).astype(float)
        part, points = free.take(owners), u[span][nodes]
        values[:, near] = part.tail(points, terms.minimize), np.exp(part.log_density(points))
        return values

    beaten, density = np.concatenate(in_parallel(evaluate, spans(len(u), 30_000 // (len(arms) * arms.cost()))), axis=1)
    mass = density * weights[:, None]
    mass /= mass.sum(axis=0)
    # The log of the chance that every other arm is worse than each point.
    logs, edge = np.log(beaten), np.zeros((len(u), 1))
    rest = np.hstack([edge, np.cumsum(logs[:, :-1], axis=1)]) + np.hstack(
        [np.cumsum(logs[:, :0:-1], axis=1)[:, ::-1], edge]
    )
    best = (mass * np.exp(rest)).sum(axis=0)
    # The loss is the length of x over which this arm is worse than x and another is better.
    loss = (weights * np.exp(free.link.log_slope(u))) @ (beaten * -np.expm1(rest))
    columns = {
        "p_best": best / best.sum(),
        "expected_loss": np.where(np.isnan(arms.mean()).any(), np.nan, loss),
        "p_beats_control": np.minimum(beaten[:, terms.control] @ mass, 1),
    }
    others = np.flatnonzero(np.arange(len(arms)) != terms.control)
    control = np.full(len(others), terms.control)
    pairs = [
        _Pair(arms.take(others), free.take(control), free.link.forward(marks[:, others]), marks[:, control], relative)
        for relative in (True, False)
    ]
    return _against_control(columns, pairs[0], pairs[1], terms, questions, arms.quantile(0.5)[terms.control] < 0)


@quietly
def contest_of_draws(draws: Array, terms: ContestTerms, questions: Questions) -> dict[str, Array]:
    """The same from joint draws, of shape (draws, arms)."""
    scores = -draws if terms.minimize else draws
    columns = {
        "p_best": np.bincount(scores.argmax(axis=1), minlength=draws.shape[1]) / len(draws),
        "expected_loss": (scores.max(axis=1, keepdims=True) - scores).mean(axis=0),
        "p_beats_control": (scores > scores[:, [terms.control]]).mean(axis=0),
    }
    others, control = np.delete(draws, terms.control, axis=1).T[:, None], draws[:, terms.control]
    return _against_control(columns, Draws(others / control - 1), Draws(others - control), terms, questions, False)


def _against_control(
    columns: dict[str, Array],
    lift: Marginal,
    difference: Marginal,
    terms: ContestTerms,
    questions: Questions,
    negative: bool,
) -> dict[str, Array]:
    def answers(job: tuple[str, Marginal]) -> dict[str, Array]:
        name, marginal = job
        ends = interval(marginal, questions)
        return {name: marginal.quantile(0.5), f"{name}_lower": ends["lower"], f"{name}_upper": ends["upper"]}

    jobs = [("lift", lift), ("diff", difference)]
    first, second = in_parallel(answers, jobs) if len(lift) > 4 else map(answers, jobs)
    versus = first | second
    if terms.min_lift is not None:
        # A gain is a fall in arm / control when lower is better, or when the control is below zero.
        falls = terms.minimize != negative
        versus["p_min_lift"] = lift.tail(np.full(len(lift), -terms.min_lift if falls else terms.min_lift), not falls)
    columns["p_beats_control"][terms.control] = np.nan
    return columns | {name: np.insert(column, terms.control, np.nan) for name, column in versus.items()}
