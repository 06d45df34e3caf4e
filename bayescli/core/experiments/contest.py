"""Which of several arms is best, by how much, and what a wrong choice would cost.

For independent arms with densities f and distribution functions F, where higher is better:

    p_best[i]        = integral of f[i](x) * product of the others' F(x)
    expected_loss[i] = integral of F[i](x) * (1 - product of the others' F(x))
"""

from typing import NamedTuple

import numpy as np

from bayescli.core.distributions.categories import others
from bayescli.core.distributions.exceeding import has_light_tails, landmarks
from bayescli.core.distributions.marginal import Marginal
from bayescli.core.distributions.transformed import Unbounded
from bayescli.core.experiments.gap import Gap
from bayescli.core.numerics.arrays import Array, distinct, gauss_panels, in_parallel, quietly, spans
from bayescli.core.posterior import Questions, interval
from bayescli.errors import BayesError
from bayescli.messages import experiments as messages

_CLOSE_ENOUGH = 0.4
"""A landmark is not needed if there is a break within this share of its distance to its own neighbours."""
_BEND = np.arange(-40.0, 41, 4)
"""Breaks for panels that would be too wide for the bend of the logit or log itself."""
_FURTHEST_BENT = 1e6
"""Landmarks beyond this are in the data's own units, where nothing bends."""
_RARE = 1e-9
"""A chance under this would lose digits by what lies beyond the usual landmarks."""
_FAR_TAILS = np.exp(-(np.arange(9.0, 38, 2) ** 2) / 2)
"""About two sds apart, from the last usual landmark down to the smallest double."""
_FAR_HEAVY_TAILS = np.r_[np.logspace(-15, -40, 26), _FAR_TAILS[_FAR_TAILS < 1e-40]]
"""A power's quantiles spread out fast, so they are taken closer together."""
_NODES_FOR_RARE = 4
"""In each panel. They give a rare chance about three digits, which is more than any model deserves there."""
_TAILS_AT_ONCE, _RARE_TAILS_AT_ONCE = 30_000, 8_000
_FEWEST_FOR_THREADS = 5

AGAINST_CONTROL = (
    "p_beats_control",
    "p_min_lift",
    "lift",
    "lift_lower",
    "lift_upper",
    "diff",
    "diff_lower",
    "diff_upper",
)
"""The columns in which the control's own cell is empty."""


class ContestTerms(NamedTuple):
    control: int
    minimize: bool = False
    min_lift: float | None = None


@quietly
def contest(arms: Marginal, terms: ContestTerms, questions: Questions) -> dict[str, Array]:
    """For independent arms, by Gauss quadrature on the logit or log scale."""
    free = Unbounded(arms)
    marks = landmarks(free)
    if not np.isfinite(marks).any():
        raise BayesError(messages.OUT_OF_RANGE)
    columns = _integrals(free, marks, terms)
    if (rare := columns["p_best"] < _RARE).any():
        for name, chances in _rare_chances(free, marks, rare, terms).items():
            usual = columns[name][rare]
            columns[name][rare] = np.where((usual < _RARE) & np.isfinite(chances), chances, usual)
    if np.isnan(arms.mean()).any():
        columns["expected_loss"] = np.full(len(arms), np.nan)
    lift, difference = (gaps(free, marks, terms.control, relative) for relative in (True, False))
    negative = bool(arms.quantile(0.5)[terms.control] < 0)
    return against_control(columns, lift, difference, terms, questions, negative)


def gaps(free: Unbounded, marks: Array, control: int, relative: bool) -> Gap:
    """Of each other arm from the control."""
    rest = np.flatnonzero(np.arange(len(free)) != control)
    base = np.full(len(rest), control)
    return Gap(free.bounded.take(rest), free.take(base), free.link.forward(marks[:, rest]), marks[:, base], relative)


def _integrals(free: Unbounded, marks: Array, terms: ContestTerms) -> dict[str, Array]:
    u, weights = gauss_panels(_shared_breaks(marks))

    def evaluate(span: slice) -> Array:
        # Outside an arm's landmarks its tails are 0 or 1, which saves most of the work with many arms.
        near = (u[span, None] >= marks[0]) & (u[span, None] <= marks[-1])
        nodes, owners = np.nonzero(near)
        is_worse = (u[span, None] > marks[-1]) != terms.minimize
        values = np.stack([is_worse, np.zeros(near.shape)])
        part, points = free.take(owners), u[span][nodes]
        values[:, near] = part.tail(points, terms.minimize), np.exp(part.log_density(points))
        return values

    pieces = spans(len(u), _TAILS_AT_ONCE // (len(free) * free.bounded.cost()))
    worse, density = np.concatenate(in_parallel(evaluate, pieces), axis=1)
    mass = density * weights[:, None]
    mass /= mass.sum(axis=0)
    log_others_worse = others(np.log(worse))
    best = (mass * np.exp(log_others_worse)).sum(axis=0)
    lengths = weights * np.exp(free.link.log_slope(u))
    return {
        "p_best": best / best.sum(),
        "expected_loss": lengths @ (worse * -np.expm1(log_others_worse)),
        "p_beats_control": np.minimum(worse[:, terms.control] @ mass, 1),
    }


def _rare_chances(free: Unbounded, marks: Array, rare: Array, terms: ContestTerms) -> dict[str, Array]:
    """A rare win comes from where an arm's far tail overlaps those of its rivals, beyond the usual landmarks."""
    losers, rivals = np.flatnonzero(rare), np.r_[np.flatnonzero(~rare), terms.control]
    reach = _with_far_tail(free.take(losers), marks[:, losers], upper=not terms.minimize)
    retreat = _with_far_tail(free.take(rivals), marks[:, rivals], upper=terms.minimize)
    u, weights = gauss_panels(_shared_breaks(np.hstack([reach, retreat])), _NODES_FOR_RARE)

    # Beyond a loser's reach it has no mass.
    nodes, owners = np.nonzero((u[:, None] >= reach[0]) & (u[:, None] <= reach[-1]))
    mass = np.zeros((len(u), len(losers)))
    mass[nodes, owners] = weights[nodes] * np.exp(free.take(losers[owners]).log_density(u[nodes]))

    # Times `sign`, higher is better. An arm can be best only where every leader might be worse.
    sign = -1 if terms.minimize else 1
    leaders = retreat[:, :-1]
    can_be_best = (sign * u >= (sign * leaders).min(axis=0).max())[:, None]
    # Beyond its best landmark an arm is surely worse, so the log of that chance stays 0.
    nodes, owners = np.nonzero(can_be_best & (sign * u[:, None] <= (sign * marks).max(axis=0)))
    log_worse = np.zeros((len(u), len(free)))

    def fill(span: slice) -> None:
        log_worse[nodes[span], owners[span]] = np.log(free.take(owners[span]).tail(u[nodes[span]], terms.minimize))

    in_parallel(fill, spans(len(nodes), _RARE_TAILS_AT_ONCE))
    others_worse = can_be_best * np.exp(others(log_worse)[:, losers])
    control_worse = free.take(np.array([terms.control])).tail(u, terms.minimize)
    return {"p_best": (mass * others_worse).sum(axis=0), "p_beats_control": control_worse @ mass}


def _with_far_tail(free: Unbounded, marks: Array, upper: bool) -> Array:
    """A far quantile that a double cannot hold is left at the last usual landmark."""
    tails = _FAR_TAILS if has_light_tails(free) else _FAR_HEAVY_TAILS
    far = free.invert(tails[:, None], upper)
    return np.sort(np.vstack([marks, np.where(np.isfinite(far), far, marks[-1 if upper else 0])]), axis=0)


def _shared_breaks(marks: Array) -> Array:
    """Every arm's landmarks, less those that no arm needs because another lies close by."""
    widths = np.diff(marks, axis=0)
    nearest = np.minimum(np.vstack([widths[:1], widths]), np.vstack([widths, widths[-1:]])).ravel()
    order = np.argsort(marks.ravel())
    breaks = [-np.inf]
    for mark, width in zip(marks.ravel()[order].tolist(), nearest[order].tolist()):
        if mark - breaks[-1] > _CLOSE_ENOUGH * width:
            breaks.append(mark)
    if widths.max() > _BEND[1] - _BEND[0] and np.abs(marks).max() < _FURTHEST_BENT:
        breaks += _BEND[(marks.min() < _BEND) & (marks.max() > _BEND)].tolist()
    return distinct(np.r_[breaks[1:], marks.max()])


def against_control(
    columns: dict[str, Array],
    lift: Marginal,
    difference: Marginal,
    terms: ContestTerms,
    questions: Questions,
    negative: bool,
) -> dict[str, Array]:
    """Adds the lift and the difference. `negative` says whether the control is below zero."""

    def answers(job: tuple[str, Marginal]) -> dict[str, Array]:
        name, marginal = job
        ends = interval(marginal, questions)
        return {name: marginal.quantile(0.5), f"{name}_lower": ends["lower"], f"{name}_upper": ends["upper"]}

    jobs = [("lift", lift), ("diff", difference)]
    first, second = in_parallel(answers, jobs) if len(lift) >= _FEWEST_FOR_THREADS else map(answers, jobs)
    versus = first | second
    if terms.min_lift is not None:
        # A gain is a fall in arm / control when lower is better, or when the control is below zero.
        falls = terms.minimize != negative
        versus["p_min_lift"] = lift.tail(np.full(len(lift), -terms.min_lift if falls else terms.min_lift), not falls)
    columns["p_beats_control"][terms.control] = np.nan
    return columns | {name: np.insert(column, terms.control, np.nan) for name, column in versus.items()}
