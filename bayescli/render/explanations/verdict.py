"""A comparison in words."""

import math

from bayescli.result import Result
from bayescli.text import percent, printable, show

_CONVINCING = 0.95
_NEARLY_CERTAIN = 0.999999
_MOST_ARMS_SHOWN = 12


def of_contest(result: Result, best: int, control: int, minimize: bool, rests_on_prior: bool) -> str:
    name, chance = printable(result.names[best]), float(result.columns["p_best"][best])
    odds = (
        f"probability {percent(chance)}" if chance < _NEARLY_CERTAIN else f"probability over {percent(_NEARLY_CERTAIN)}"
    )
    if chance >= _CONVINCING:
        sentence = f"{name} is {'lowest' if minimize else 'best'} with {odds}"
    else:
        sentence = f"No arm is clearly best: {name} leads with {odds}"
    lift = float(result.columns["lift"][best])
    if best != control and result.columns["lower"][control] > 0:
        sentence += (
            f", about {percent(abs(lift), 2)} {'above' if lift > 0 else 'below'} {printable(result.names[control])}"
        )
    if not math.isnan(loss := float(result.columns["expected_loss"][best])):
        sentence += f", and choosing it has an expected loss of {show(loss, 2)}"
    return sentence + ("; this rests on the prior more than on the data." if rests_on_prior else ".")


def steps(result: Result, best: int, control: int, minimize: bool) -> list[str]:
    columns, names = result.columns, result.names[:_MOST_ARMS_SHOWN]
    how = "by quadrature" if result.facts["method"] == "quadrature" else "over joint draws"
    means = [
        f"{name}: mean {show(mean, 6)}, sd {show(sd)}" for name, mean, sd in zip(names, columns["mean"], columns["sd"])
    ]
    loss, mean = float(columns["expected_loss"][best]), float(columns["mean"][best])
    ideal = show(mean - loss if minimize else mean + loss, 6)
    gap = f"{show(mean, 6)} - {ideal}" if minimize else f"{ideal} - {show(mean, 6)}"
    chances = [show(chance) for chance in columns["p_best"][:_MOST_ARMS_SHOWN]]
    if len(result.names) > _MOST_ARMS_SHOWN:
        chances.append("...")
    return [
        "\n".join(["Each arm gets its own posterior, as in `bayes update`.", *means]),
        f"An arm is best at a value if every other arm is {'above' if minimize else 'below'} that value. "
        f"p_best averages that chance over the arm's posterior, {how}.\n{' + '.join(chances)} = 1",
        f"The expected loss of {result.names[best]} is the gap between its mean and the mean of whichever arm is truly "
        f"best.\n{gap} = {show(loss)}",
        f"lift is the median of arm / {result.names[control]} - 1, and diff is that of arm - {result.names[control]}.",
    ]
