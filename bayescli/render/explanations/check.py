"""A check's notes, and its arithmetic."""

import math

from bayescli.core.after.check import ALARM, OF_RESIDUALS, CheckedData
from bayescli.text import counted, percent, show


def check_notes(found: CheckedData, rows: float, fitted_rows: float | None) -> list[str]:
    size, notes = len(found.shown.observed), []
    if size < rows:
        notes.append(f"Of {counted(rows, 'row')}, {size:,} were chosen at random, and all figures are of those.")
    if fitted_rows is not None and fitted_rows != rows:
        notes.append(f"The fit was of {counted(fitted_rows, 'row')}, and these data have {rows:,.0f}.")
    if size == 1:
        notes.append("One value has no sd or skew, and can show little but a conflict with the prior.")
    floor = 1 / found.replicates
    if any(feature.p_above in (floor, 1 - floor) for feature in found.features.values()):
        notes.append(
            f"With {found.replicates:,} replicates, no chance is given as nearer to 0 or 1 than {show(floor)}."
        )
    return notes


def explain_check(found: CheckedData, response: str, level: float) -> list[str]:
    size = len(found.shown.observed)
    rows = {name: feature for name, feature in found.features.items() if name not in OF_RESIDUALS}
    comparisons = [
        f"{name}: the data have {show(own.observed)}, a typical replicate {show(own.median)}, "
        f"and {percent(own.p_above)} of replicates have more"
        for name, own in rows.items()
        if not math.isnan(own.observed)
    ]
    scatter, outlier = (found.features[name].p_above for name in ("scatter", "outlier"))
    patterns = [
        f"along {predictor}: p_{name} = {show(found.features[name].p_above)}" for name, predictor in found.along.items()
    ]
    of_slices = "Add up the residuals (trend) and their sizes (fan) in slices of each predictor; take the most uneven."
    return [
        f"For each of {found.replicates:,} draws of the unknowns, simulate {response} for the same "
        f"{counted(size, 'row')}. These are the replicates.",
        "\n".join(["Take the same statistics of the data and of each replicate. Ties count half.", *comparisons]),
        "Do the same for the rows' distances from their own predictions, each in units of its spread.\n"
        f"their mean square: p_scatter = {show(scatter)}\n"
        f"the largest, over the root of that: p_outlier = {show(outlier)}",
        *(["\n".join([of_slices, *patterns])] if patterns else []),
        f"A feature is missed if under {percent(ALARM)} of the replicates go as far as the data.\n"
        f"missed: {', '.join(found.misses) or 'none'}",
        f"Count the rows inside the central {percent(level)} of their own replicates.\n"
        f"coverage = {found.coverage * size:,.0f} / {size:,} = {show(found.coverage)}",
    ]
