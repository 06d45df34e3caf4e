"""A test's plan in words."""

from bayescli.core.experiments.plan import Looks, Trial
from bayescli.text import counted, percent, show

_FEWEST_EVENTS, _FEWEST_VALUES = 10, 30
"""In each arm, for a rate or a mean of any values to be about normal."""


def lead(trial: Trial) -> dict[str, str]:
    lifted = trial.baseline * (1 + trial.lift)
    if trial.sd is None:
        change = f"a rate of {percent(trial.baseline, 6)} against {percent(lifted, 6)}"
    else:
        change = f"a mean of {show(trial.baseline, 6)} against {show(lifted, 6)}, with sd {show(trial.sd, 6)}"
    return {
        "find": change,
        "gate": f"p_beats_control >= {percent(trial.sure, 6)}, with power {percent(trial.power, 6)}",
    }


def notes(trial: Trial, arms: int) -> list[str]:
    found, size = [], trial.per_arm()
    if trial.sd is None and size * min(trial.baseline, 1 - trial.baseline) < _FEWEST_EVENTS:
        found.append("So small a test is far from normal, and its size is rough; take more.")
    if trial.sd is not None and size < _FEWEST_VALUES:
        found.append("So few values serve only if they are about normal; take more if they are skewed.")
    if arms > 2:
        found.append(f"The chances are for each of the {arms - 1} arms against the control.")
    return found


def verdict(trial: Trial, looks: Looks | None, facts: dict[str, float]) -> str:
    def size(suffix: str) -> str:
        days = f", which takes {counted(facts['days' + suffix], 'day')}" if "days" in facts else ""
        return f"{counted(facts['per_arm' + suffix], 'user')} in each arm{days}"

    once = f"To find a lift of {percent(trial.lift)} in one reading, you need {size('')}."
    if not looks or looks.times == 1:
        return once
    return (
        f"{once}\nRead {looks.times} times, a gate at {percent(trial.sure, 6)} ships an arm that is no better "
        f"{percent(looks.false_wins)} of the time. Require {percent(looks.sure_each_look, 4)} at each look to bring "
        f"that back to {percent(1 - trial.sure)}; for the same power you then need up to {size('_with_looks')}."
    )


def steps(trial: Trial, looks: Looks | None) -> list[str]:
    first, second = (show(variance, 6) for variance in trial.variances)
    sure, power = (show(score) for score in trial.scores)
    normal_size = trial.normal_size(sum(trial.scores))
    found = [
        f"The difference to find is the baseline times the lift.\n"
        f"{show(abs(trial.baseline), 6)} * {show(abs(trial.lift), 6)} = {show(trial.difference, 6)}",
        f"One user's variance is {'rate * (1 - rate)' if trial.sd is None else 'the sd squared'}, in each arm.\n"
        f"{first} and {second}",
        f"The gate needs a difference of {sure} of its sds, and the power needs the true one {power} beyond that.\n"
        f"({sure} + {power})^2 * ({first} + {second}) / {show(trial.difference, 6)}^2 = {normal_size}",
    ]
    if (added := trial.per_arm() - normal_size) > 0:
        found.append(
            "compare must learn each arm's sd, so its gate needs Student's t, and that takes a few more values.\n"
            f"{normal_size} + {added} = {trial.per_arm()}"
        )
    if looks:
        found.append(
            "Between arms that are alike the difference wanders, and every look is another chance to catch it high. "
            "The chance that any look does is integrated one look at a time, and the threshold is raised until it is "
            f"{percent(1 - trial.sure)}.\n{counted(looks.times, 'look')} at {percent(trial.sure, 6)}: "
            f"{percent(looks.false_wins)}; at {percent(looks.sure_each_look, 4)}: {percent(1 - trial.sure)}"
        )
    return found
