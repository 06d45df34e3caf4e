"""How a derived row comes from the joint draws."""

from bayescli.core.after.derived import DerivedRow, full_name
from bayescli.result import Result
from bayescli.text import listing, percent, show

_DRAWS_SHOWN = 3
_SOURCES_SHOWN = 4


def intervals_in_words(rows: Result, count: int, level: float) -> list[str]:
    """Of the first so many rows, for a table that has no columns for them."""
    figures = zip(rows.names[:count], *(rows.columns[name] for name in ("median", "lower", "upper")))
    return [
        f"{name} has the median {show(median)}, and the {percent(level, 6)} interval {show(lower)} to {show(upper)}."
        for name, median, lower, upper in figures
    ]


def explain_derived(rows: list[DerivedRow], medians: list[float]) -> list[str]:
    """For the first row of each statement."""
    steps: dict[str, str] = {}
    for own, median in zip(rows, medians):
        sources = {full_name(source.group, source.name): source.chains[0] for source in own.sources}
        lines = [
            f"draw {draw + 1}: "
            + listing((f"{name} = {show(values[draw])}" for name, values in sources.items()), _SOURCES_SHOWN)
            + f", so {own.row.name} = {show(value)}"
            for draw, value in enumerate(own.row.chains[0, :_DRAWS_SHOWN])
        ]
        words = (
            f"Work out {own.statement.text} in each of {own.row.chains.size:,} joint draws, "
            "so that rows which move together do so here too."
        )
        steps.setdefault(own.statement.text, "\n".join([words, *lines, f"median of them all = {show(median)}"]))
    return list(steps.values())
