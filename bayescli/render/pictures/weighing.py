"""Models weighed against each other: by their evidence, and by leave-one-out."""

import numpy as np

from bayescli.figure import Forest, Intervals, Mark, Panels
from bayescli.render.pictures.forests import forest
from bayescli.result import Result
from bayescli.text import printable

_STANDARD_ERRORS = 2


def of_weighing(result: Result) -> Panels:
    plots, labels = [], list(map(printable, result.row_labels()))
    gaps, errors = (np.asarray(result.columns.get(name, np.nan)) for name in ("elpd_diff", "elpd_diff_se"))
    if (rows := np.flatnonzero(np.isfinite(gaps + errors))).size:
        reach = _STANDARD_ERRORS * errors[rows]
        estimates = Intervals(gaps[rows].tolist(), (gaps[rows] - reach).tolist(), (gaps[rows] + reach).tolist())
        caption = f"with {_STANDARD_ERRORS} paired standard errors on each side"
        title = "leave-one-out score, less the best's"
        plots.append(Forest(title, [labels[row] for row in rows], estimates, caption, marks=[Mark(0)]))
    if np.isfinite(result.columns.get("probability", np.nan)).any() or not plots:
        plots.insert(0, forest(result, range(len(labels)), "probability of the model"))
    return Panels(plots)
