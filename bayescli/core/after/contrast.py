"""The average difference that a predictor makes: the mean over the rows of E(y | B) - E(y | A), draw by draw."""

from collections.abc import Callable, Mapping

import numpy as np

from bayescli import limits
from bayescli.core.distributions.draws import Draws
from bayescli.core.distributions.heavy_tails import assured_tail_index
from bayescli.core.distributions.marginal import Marginal
from bayescli.core.joint_draws import side_by_side
from bayescli.core.numerics.arrays import Array, quietly, spans
from bayescli.core.posterior import Posterior
from bayescli.core.statistics import UNGROUPED, group_labels
from bayescli.errors import BayesError
from bayescli.messages import after as messages

_VALUES_AT_ONCE = 1_000_000


@quietly
def averaged(means_at: Callable[[slice], Array], draws: int, times: Array) -> Array:
    """Over the rows, for each draw. `means_at` gives the rows' means at some of the draws: (draws, rows)."""
    limits.check(draws * len(times), limits.AVERAGED_VALUES, "rows times draws to average over; give a sample of rows")
    lots = spans(draws, max(_VALUES_AT_ONCE // len(times), 1))
    averages = np.concatenate([means_at(lot) @ times for lot in lots]) / times.sum()
    if not np.isfinite(averages).all():
        raise BayesError(messages.NO_AVERAGE)
    return np.asarray(averages)


def contrast_of(
    before: Mapping[str, Array], after: Mapping[str, Array], converged: bool, tail_index: float
) -> Posterior:
    """From each group's averages, which must be at the same draws: (chains, draws)."""
    gaps = [(after[key] - before[key])[None] for key in before]
    parts: list[Marginal] = [Draws(gap, tail_index, pinned=assured_tail_index(gap)) for gap in gaps]
    return Posterior(
        ["contrast"] * len(gaps),
        parts,
        groups=None if UNGROUPED in before else group_labels(list(before)),
        method="sampled",
        converged=converged,
        draws=lambda _: side_by_side(gaps),
    )
