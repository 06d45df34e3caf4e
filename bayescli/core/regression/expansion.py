"""With very many rows, a cubic stands in for the likelihood, with a rigorous bound on its error.

The sampler goes back to the rows only for the few decisions that the bound cannot settle, so its chain is
the one that the exact likelihood would give.
"""

import numpy as np

from bayescli.core.numerics.arrays import Array, in_parallel, spans
from bayescli.core.regression.gaussian.least_squares import triangular_inverse
from bayescli.core.regression.glm import Likelihood, MaximumLikelihood

_FEWEST_ROWS = 20_000
_USEFUL_BOUND = 0.1


class Expansion:
    """Around the maximum, in coordinates in which the curvature there is the identity."""

    def __init__(self, likelihood: Likelihood, peak: MaximumLikelihood, leverage: float) -> None:
        self.peak, self.leverage = peak, leverage
        rows, whiten, size = likelihood.rows, triangular_inverse(peak.factor).T, len(peak.centred)

        def cubes(span: slice) -> Array:
            columns = whiten @ rows.fixed[:, span]
            eta = peak.centred @ rows.fixed[:, span] + rows.offset[span]
            weighted = columns * rows.trials[span] * likelihood.family.third_cumulant(eta)
            # Each product of three once: the cubic's coefficient of (i, j, k), for j and k from i on.
            cube = np.zeros((size, size, size))
            for i in range(size):
                cube[i, i:, i:] = (weighted[i] * columns[i:]) @ columns[i:].T
            return cube

        self.cube = np.zeros((size, size, size))
        for lot in spans(likelihood.size, 200_000):
            pieces = [slice(lot.start + s.start, lot.start + s.stop) for s in spans(lot.stop - lot.start, 2_000)]
            self.cube += sum(in_parallel(cubes, pieces))
        i, j, k = np.indices(self.cube.shape, sparse=True)
        self.cube *= 3 / (1 + (j == i) + 1.0 * (k == i))

    @staticmethod
    def if_useful(likelihood: Likelihood, peak: MaximumLikelihood) -> "Expansion | None":
        size = len(peak.centred)
        if likelihood.size < _FEWEST_ROWS or likelihood.design.groups or size > 60:
            return None
        whiten = triangular_inverse(peak.factor).T
        pieces = (likelihood.rows.fixed[:, span] for span in spans(likelihood.size, 10_000))
        leverage = max(float(((whiten @ piece) ** 2).sum(axis=0).max()) for piece in pieces)
        return Expansion(likelihood, peak, leverage) if size**2 * leverage / 24 < _USEFUL_BOUND else None

    def beyond(self, centred: Array) -> tuple[Array, Array]:
        """The log-likelihood less its quadratic expansion, and how far off that may be.

        For both families the fourth cumulant is at most the variance, which a shift r changes by at most e^r.
        """
        offsets = (centred - self.peak.centred) @ self.peak.factor.T
        size = offsets.shape[1]
        products = (offsets @ self.cube.reshape(size, -1)).reshape(-1, size, size)
        squares = (offsets**2).sum(axis=1)
        reach = np.sqrt(squares * self.leverage)
        cubic = np.einsum("bjk,bj,bk->b", products, offsets, offsets)
        return -cubic / 6, 1e-6 + squares * reach**2 * np.exp(reach) / 24
