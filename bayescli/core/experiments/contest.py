"""Which of several arms is best, by how much, and what a wrong choice would cost.

For independent arms with densities f and distribution functions F, where higher is better:

    p_best[i]        = integral of f[i](x) * product of the others' F(x)
    expected_loss[i] = integral of F[i](x) * (1 - product of the others' F(x))
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from bayescli.core.distributions.categories import others
from bayescli.core.distributions.exceeding import has_light_tails, landmarks
from bayescli.core.distributions.marginal import Marginal
from bayescli.core.distributions.parametric import Parametric
from bayescli.core.distributions.transformed import Unbounded
from bayescli.core.experiments.gap import Gap
from bayescli.core.numerics.arrays import Array, consecutive, distinct, gauss_panels, in_parallel, quietly, spans
from bayescli.core.summary import Questions, interval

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
_CONTESTS_AT_ONCE = 200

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


Columns = dict[str, Array]
Entrants = tuple[Marginal, ContestTerms]


@quietly
def contests(entrants: Mapping[str, Entrants], questions: Questions) -> dict[str, Columns]:
    """For independent arms, by Gauss quadrature on the logit or log scale. Any that is beyond doubles is left out."""
    alike: dict[object, list[str]] = {}
    for key, (arms, terms) in entrants.items():
        kind = (type(arms), has_light_tails(Unbounded(arms))) if isinstance(arms, Parametric) else key
        alike.setdefault((kind, terms.minimize, terms.min_lift), []).append(key)
    found: dict[str, Columns] = {}
    for keys in alike.values():
        for lot in spans(len(keys), _CONTESTS_AT_ONCE):
            found |= _together({key: entrants[key] for key in keys[lot]}, questions)
    return found


def _together(entrants: Mapping[str, Entrants], questions: Questions) -> dict[str, Columns]:
    """Most of the time goes on quantiles, which are found for all the contests at once."""
    parts = [arms for arms, _ in entrants.values()]
    every_arm = Unbounded(parts[0] if len(parts) == 1 else Parametric.joined(parts))
    marks, found, rivals, controls = landmarks(every_arm), {}, [], []
    for (key, (arms, terms)), span in zip(entrants.items(), consecutive(list(map(len, parts)))):
        if np.isfinite(marks[:, span]).any():
            found[key] = _chances(Unbounded(arms), marks[:, span], terms)
            rivals += [arm for arm in range(span.start, span.stop) if arm != span.start + terms.control]
            controls += [span.start + terms.control] * (len(arms) - 1)
    if not found:
        return {}
    lift, difference = (gaps(every_arm, marks, np.array(rivals), np.array(controls), kind) for kind in (True, False))
    is_negative = every_arm.link.forward(marks[len(marks) // 2, controls]) < 0
    versus = against_control(lift, difference, terms, questions, is_negative)
    for key, span in zip(found, consecutive([len(entrants[key][0]) - 1 for key in found])):
        own = {name: column[span] for name, column in versus.items()}
        found[key] = with_control(found[key], own, entrants[key][1].control)
    return found


def _chances(free: Unbounded, marks: Array, terms: ContestTerms) -> Columns:
    columns = _integrals(free, marks, terms)
    if (rare := columns["p_best"] < _RARE).any():
        for name, chances in _rare_chances(free, marks, rare, terms).items():
            usual = columns[name][rare]
            columns[name][rare] = np.where((usual < _RARE) & np.isfinite(chances), chances, usual)
    if np.isnan(free.bounded.mean()).any():
        columns["expected_loss"] = np.full(len(free), np.nan)
    return columns


def gaps(free: Unbounded, marks: Array, rivals: Array, controls: Array, relative: bool) -> Gap:
    """Of each of these arms from its control."""
    arm_marks = free.link.forward(marks[:, rivals])
    return Gap(free.bounded.take(rivals), free.take(controls), arm_marks, marks[:, controls], relative)


def _integrals(free: Unbounded, marks: Array, terms: ContestTerms) -> Columns:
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


def _rare_chances(free: Unbounded, marks: Array, rare: Array, terms: ContestTerms) -> Columns:
    """A rare win comes from where an arm's far tail overlaps those of its rivals, beyond the usual landmarks."""
    losers, rivals = np.flatnonzero(rare), np.r_[np.flatnonzero(~rare), terms.control]
    tails = _FAR_TAILS if has_light_tails(free) else _FAR_HEAVY_TAILS
    reach = _with_far_tail(free.take(losers), marks[:, losers], tails, upper=not terms.minimize)
    retreat = _with_far_tail(free.take(rivals), marks[:, rivals], tails, upper=terms.minimize)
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


def _with_far_tail(free: Unbounded, marks: Array, tails: Array, upper: bool) -> Array:
    """A far quantile that a double cannot hold is left at the last usual landmark."""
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
    lift: Marginal, difference: Marginal, terms: ContestTerms, questions: Questions, is_negative: Array
) -> Columns:
    """For each arm but the control. `is_negative` says whether its control is below zero."""

    def answers(job: tuple[str, Marginal]) -> Columns:
        name, marginal = job
        ends = interval(marginal, questions)
        return {name: marginal.quantile(0.5), f"{name}_lower": ends["lower"], f"{name}_upper": ends["upper"]}

    jobs = [("lift", lift), ("diff", difference)]
    first, second = in_parallel(answers, jobs) if len(lift) >= _FEWEST_FOR_THREADS else map(answers, jobs)
    if terms.min_lift is None:
        return first | second
    # A gain is a fall in arm / control when lower is better, or when the control is below zero.
    falls = np.broadcast_to(is_negative != terms.minimize, len(lift))
    bar = np.where(falls, -terms.min_lift, terms.min_lift)
    return first | second | {"p_min_lift": np.where(falls, lift.cdf(bar), lift.sf(bar))}


def with_control(chances: Columns, versus: Columns, control: int) -> Columns:
    """Its own cells are empty."""
    chances["p_beats_control"][control] = np.nan
    return chances | {name: np.insert(column, control, np.nan) for name, column in versus.items()}
