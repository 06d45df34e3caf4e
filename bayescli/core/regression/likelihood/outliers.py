"""Where to look for the fit when outliers may hide it: least quantiles of squares (Rousseeuw 1984)."""

import numpy as np

from bayescli.core.numerics.arrays import Array
from bayescli.core.regression.design.rows import CodedRows

_SUBSETS, _MOST_ROWS, _MOST_COLUMNS = 600, 1_000, 30
_QUANTILES = (0.5, 0.25)  # of the residuals: a fit to half the rows, or to a quarter of them, may be the likeliest
_BEST, _RANDOM = 3, 4
_RIDGE = 1e-10


def resistant_fits(rows: CodedRows, fixed: Array) -> Array:
    """Coefficients through as many rows as there are columns: the best such fits, and a few others."""
    size, random = len(fixed), np.random.default_rng(0)
    if not 0 < size <= _MOST_COLUMNS:
        return np.empty((0, size))
    judged = random.permutation(rows.size)[:_MOST_ROWS]
    columns, targets = fixed[:, judged].T, (rows.response - rows.offset)[judged]
    lengths = np.maximum(np.linalg.norm(columns, axis=0), np.finfo(float).tiny)
    columns = columns / lengths
    whole = np.linalg.lstsq(columns, targets)[0]

    # A subset may lack a level, whose coefficient then stays at that of all the rows.
    subsets = random.integers(len(judged), size=(_SUBSETS, size))
    few, residuals = columns[subsets], (targets - columns @ whole)[subsets]
    gram = few.transpose(0, 2, 1) @ few + _RIDGE / len(judged) * np.eye(size)
    fits = whole + np.linalg.solve(gram, few.transpose(0, 2, 1) @ residuals[..., None])[..., 0]
    misses = np.sort(np.abs(targets - fits @ columns.T), axis=1)
    places = [min(size + int(share * (len(judged) - size)), len(judged) - 1) for share in _QUANTILES]
    chosen = [subset for place in places for subset in np.argsort(misses[:, place])[:_BEST].tolist()]
    return np.asarray(fits[list(dict.fromkeys([*chosen, *range(_RANDOM)]))] / lengths)
