"""A result's rows as points and intervals."""

from collections.abc import Sequence

import numpy as np

from bayescli.errors import BayesError
from bayescli.figure import Forest, Intervals, Mark
from bayescli.render.pictures.axes import MOST_ROWS_WRITTEN
from bayescli.result import Result
from bayescli.text import percent, printable, show

LARGEST = 1e300
"""Beyond this, the arithmetic of an axis overflows."""
_MOST_ROWS = 100
_POINT_COLUMNS = ("median", "posterior", "map", "mle", "probability", "delta_aic")


def interval_words(result: Result) -> str:
    return f"{percent(result.level(), 6)} interval"


def regions_in_words(result: Result) -> str:
    def in_words(low: float, high: float) -> str:
        if low == -np.inf:
            return f"below {show(high, 12)}"
        return f"above {show(low, 12)}" if high == np.inf else f"from {show(low, 12)} to {show(high, 12)}"

    return ", and ".join(in_words(*region) for region in result.regions.values())


def point_column(result: Result) -> str:
    if (point := next((name for name in _POINT_COLUMNS if name in result.columns), None)) is None:
        raise BayesError("this result has no figures to plot")
    return point


def drawable(result: Result, rows: Sequence[int]) -> list[int]:
    centres = np.asarray(result.columns[point_column(result)], dtype=float)
    return [row for row in rows if abs(centres[row]) < LARGEST]


def forest(
    result: Result, rows: Sequence[int], x_label: str, labels: Sequence[str] = (), with_raw: bool = False
) -> Forest:
    """`labels` are of all the result's rows. Many rows are ranked, and of very many an even spread is drawn."""
    point, chosen = point_column(result), np.array(drawable(result, rows), dtype=int)
    if not chosen.size:
        raise BayesError("this result has no figures to plot")

    def column(name: str) -> list[float]:
        return list(np.asarray(result.columns[name], dtype=float)[chosen].tolist())

    has_interval = "lower" in result.columns
    caption = f"{point}, with {interval_words(result)}" if has_interval else ""
    if len(chosen) > MOST_ROWS_WRITTEN:
        chosen = chosen[np.argsort(np.negative(column(point)), kind="stable")]
    if len(chosen) > _MOST_ROWS:
        caption += f"{'; ' if caption else ''}{_MOST_ROWS} of {len(chosen):,} rows, evenly by rank"
        chosen = chosen[np.linspace(0, len(chosen) - 1, _MOST_ROWS).astype(int)]
    centres = column(point)
    ends = [column(end) if has_interval else centres for end in ("lower", "upper")]
    lowers, uppers = (np.where(np.abs(end) < LARGEST, end, centres).tolist() for end in ends)
    names = labels or result.row_labels()
    return Forest(
        printable(x_label or point),
        [printable(names[row]) for row in chosen],
        Intervals(centres, lowers, uppers),
        caption + (f"; shaded: {regions_in_words(result)}" if result.regions else ""),
        marks=[Mark(0)] if min(lowers) < 0 < max(uppers) else [],
        shaded=list(result.regions.values()),
        raw=Intervals(*[column("mle")] * 3) if with_raw else None,
    )
