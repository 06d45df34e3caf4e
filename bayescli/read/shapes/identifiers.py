"""A text column that a formula's dot has swept in may only name the rows. As a factor it would fit any data."""

from collections.abc import Iterable, Iterator

from bayescli import limits
from bayescli.core.regression.design.formula import Formula, Observations
from bayescli.errors import BayesError

_NEARLY_ALL = 0.9
"""The share of distinct values from which a column is an identifier. A factor with each level twice has 0.5."""
_FEWEST_ROWS = 10
"""In fewer rows, a true factor may well not have repeated yet."""


def refusing_identifiers(
    batches: Iterable[tuple[str, Observations]], formula: Formula
) -> Iterator[tuple[str, Observations]]:
    """The same batches. They are held back while a column is in doubt, so that no huge matrix is built for it."""
    factors = [variable.parts[0].text for variable in formula.predictors() if variable.kind == "factor"]
    doubted: dict[str, set[str]] = {name: set() for name in factors if name in formula.swept_in}
    batches, held, rows = iter(batches), [], 0.0
    for key, batch in batches:
        held.append((key, batch))
        rows += batch.size if batch.times is None else float(batch.times.sum())
        for name, values in doubted.items():
            values.update(batch.labels[name][1])
        if rows >= _FEWEST_ROWS:
            doubted = {name: values for name, values in doubted.items() if len(values) >= _NEARLY_ALL * rows}
        # Past the limit, it no longer matters whether later rows repeat.
        if not doubted or any(len(values) > limits.COEFFICIENTS for values in doubted.values()):
            break
    if doubted and rows >= _FEWEST_ROWS:
        name = max(doubted, key=lambda name: len(doubted[name]))
        written = name if name.isidentifier() else f"`{name}`"
        raise BayesError(
            f"'.' takes in the column {name}, which looks like an identifier: it has {len(doubted[name]):,} different "
            f"values in {rows:,.0f} rows; write '. - {written}' to leave it out, or '. + {written}' if it is a factor"
        )
    yield from held
    yield from batches
