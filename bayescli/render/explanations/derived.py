"""How a derived row comes from the joint draws."""

from bayescli.core.after.derived import DerivedRow
from bayescli.text import listing, show

_DRAWS_SHOWN = 3
_SOURCES_SHOWN = 4


def explain_derived(rows: list[DerivedRow], medians: list[float]) -> list[str]:
    """For the first row of each statement."""
    steps: dict[str, str] = {}
    for own, median in zip(rows, medians):
        sources = {".".join(filter(None, source[:2])): source.chains[0] for source in own.sources}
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
