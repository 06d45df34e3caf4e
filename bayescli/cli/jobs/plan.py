import math
from collections.abc import Iterator
from functools import partial

import numpy as np

from bayescli import limits
from bayescli.cli.commands.plan import PlanTest
from bayescli.core.experiments.plan import Trial
from bayescli.errors import BayesError, NoDataError
from bayescli.figure import Curve, Curves
from bayescli.read.arguments.numbers import number, positive, probability, whole
from bayescli.render.explanations import plan as words
from bayescli.result import Column, Result

_POINTS_DRAWN = 100
_SMALLEST_EFFECT = 1e-7
"""In sds of one user. A smaller one would take more users than a double can count."""


def run(options: PlanTest) -> Iterator[Result]:
    trial, arms = _trial(options), whole(options.arms, "--arms", 2, limits.ARMS)
    per_day = None if options.per_day is None else positive(options.per_day, "--per-day")
    looks = None if options.looks is None else trial.looks(whole(options.looks, "--looks", 1, limits.LOOKS))

    def sizes(per_arm: int, suffix: str = "") -> dict[str, float]:
        days = {} if per_day is None else {f"days{suffix}": math.ceil(per_arm * arms / per_day)}
        return {f"per_arm{suffix}": per_arm, **days}

    facts = sizes(trial.per_arm())
    if looks:
        facts |= {"false_wins": looks.false_wins, "sure_each_look": looks.sure_each_look}
    row: dict[str, Column] = {name: np.array([value], float) for name, value in facts.items()}
    facts |= sizes(looks.per_arm, "_with_looks") if looks else {}
    result = Result("plan", ["plan"], row, {**facts})
    result.lead, result.notes = words.lead(trial), words.notes(trial, arms)
    result.verdict = words.verdict(trial, looks, facts)
    result.explanation = partial(words.steps, trial, looks)
    result.figure = partial(_power_curve, trial)
    yield result


def _trial(options: PlanTest) -> Trial:
    if options.baseline is None or options.lift is None:
        raise NoDataError("a plan needs --baseline and --lift")
    baseline, lift = number(options.baseline, "--baseline"), number(options.lift, "--lift")
    sd = None if options.sd is None else positive(options.sd, "--sd")
    sure = probability(options.sure, "--sure", strictly_inside=True)
    power = probability(options.power, "--power", strictly_inside=True)
    if abs(lift) >= 1 and not options.lift.strip().endswith("%"):
        raise BayesError(
            f"--lift {options.lift} could be {options.lift}% or {100 * lift:g}%; write the one that you mean"
        )
    if sd is None and not 0 < baseline < 1:
        raise BayesError(f"--baseline {options.baseline} is no rate; write a rate as 5%, or give --sd for a mean")
    if sd is None and not 0 < baseline * (1 + lift) < 1:
        raise BayesError(f"a --lift of {options.lift} would take the rate {options.baseline} outside 0 to 1")
    if sure <= 1 / 2 or power <= 1 - sure:
        raise BayesError("--sure must be over 50%, and --power over the rest, which a test of no users has already")
    trial = Trial(baseline, lift, sd, sure, power)
    if not trial.effect >= _SMALLEST_EFFECT:
        raise BayesError("--lift times --baseline is zero, or too small for any test to find")
    return trial


def _power_curve(trial: Trial) -> Curves:
    sizes = np.linspace(0, 2 * trial.per_arm(), _POINTS_DRAWN)
    curve = Curve("power", sizes.tolist(), trial.power_at(sizes).tolist(), shaded=[(0, trial.per_arm())])
    return Curves("users in each arm", "power", [curve], caption="shaded: up to per_arm")
