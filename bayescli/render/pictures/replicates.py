"""A check: the data over their replicates, and each feature that the model misses."""

import numpy as np

from bayescli.core.after.check import CheckedData, Replicated
from bayescli.core.numerics.arrays import Array
from bayescli.figure import Forest, Intervals, Panels, Scale, Series, Trends
from bayescli.render.pictures.axes import Ruler
from bayescli.render.pictures.forests import LARGEST, interval_words
from bayescli.result import Result
from bayescli.text import printable, show

_FEWEST_BINS, _MOST_BINS = 10, 50
_BINS_PER_ROOT = 4
"""Times the square root of the rows, since some bins lie beyond the data."""
_BODY = (0.005, 0.995)
_MOST_WIDENING = 2
"""In ranges of the data, on each side. Replicates further off would crush the data into one bin."""


def of_check(result: Result, found: CheckedData, response: str) -> Panels:
    misses = [_miss(result, found, name, response) for name in found.misses if name in result.names]
    later = [plot._replace(caption="", key="") for plot in misses[1:]]
    return Panels([_histograms(found.shown, response), *misses[:1], *later])


def _histograms(shown: Replicated, response: str) -> Trends:
    edges = _edges(shown)
    centres, observed = (edges[:-1] + edges[1:]) / 2, np.histogram(shown.observed, edges)[0]
    counts = np.array([np.histogram(values, edges)[0] for values in shown.replicates])
    line = Intervals(*np.quantile(counts, [1 / 2, 0, 1], axis=0).tolist())
    # Points for bins that are rightly empty would hide a lone outlier among them.
    telling = observed + line.centres > 0
    series = Series("", centres[telling].tolist(), observed[telling].tolist(), centres.tolist(), line)
    caption = f"points: the data; line and band: the median and range of {len(counts)} replicated data sets"
    width = edges[1] - edges[0]
    y_label = "rows" if shown.is_whole and width == 1 else f"rows in each bin of {show(width)}"
    scale: Scale = "whole" if shown.is_whole else "linear"
    return Trends(printable(response), y_label, [series], caption, scale, x_levels=shown.levels)


def _edges(shown: Replicated) -> Array:
    data = Ruler.around([shown.observed.min(), shown.observed.max()])
    body = np.clip(np.quantile(shown.replicates, _BODY, method="nearest"), *data.widened(_MOST_WIDENING)[:2])
    low, high = min(shown.observed.min(), body[0]), max(shown.observed.max(), body[1])
    bins = int(np.clip(_BINS_PER_ROOT * np.sqrt(len(shown.observed)), _FEWEST_BINS, _MOST_BINS))
    if not shown.is_whole:
        ticks = Ruler.around([low, high]).ticks(bins)
        return np.array([2 * ticks[0] - ticks[1], *ticks, 2 * ticks[-1] - ticks[-2]])
    low, count = np.floor(low), np.floor(high) - np.floor(low) + 1
    width = np.ceil(count / _MOST_BINS)
    return np.asarray(low - 1 / 2 + width * np.arange(np.ceil(count / width) + 1))


def _miss(result: Result, found: CheckedData, name: str, response: str) -> Forest:
    observed, *replicated, _ = ([float(np.clip(value, -LARGEST, LARGEST))] for value in found.features[name])
    title = printable(f"{'share of zeros' if name == 'zeros' else name} of {response}")
    caption = f"the replicates' median, with {interval_words(result)}"
    return Forest(title, [name], Intervals(*replicated), caption, raw=Intervals(*[observed] * 3), key="replicated")
