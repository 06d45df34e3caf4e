"""How a median and an interval follow from a distribution."""

from bayescli.result import Result
from bayescli.text import percent, show

_MOST_ROWS = 12


def explain_summary(result: Result, whose: str) -> list[str]:
    level, columns = result.level(), result.columns
    tail = percent((1 - level) / 2, 6)
    kind = (
        f"leaves {tail} in each tail"
        if result.facts["interval"] == "eti"
        else f"is the shortest that holds {percent(level, 6)}"
    )
    lines = [
        f"{name}: P({show(low, 6)} < X < {show(high, 6)}) = {show(level, 10)}"
        for name, low, high in zip(result.names[:_MOST_ROWS], columns["lower"], columns["upper"])
    ]
    halves = [
        f"{name}: P(X < {show(median, 6)}) = 0.5" for name, median in zip(result.names[:_MOST_ROWS], columns["median"])
    ]
    return [
        "\n".join([f"The median splits {whose} probability in half.", *halves]),
        "\n".join([f"The interval {kind}.", *lines]),
    ]
