"""What each way to a regression's posterior gives."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from bayescli.core.distributions.marginal import Marginal
from bayescli.core.numerics.arrays import Array
from bayescli.core.posterior import Posterior
from bayescli.core.regression.design.rows import CodedRows

if TYPE_CHECKING:
    from bayescli.core.inference.evidence import Evidence
    from bayescli.core.regression.gaussian.system import System
    from bayescli.core.regression.plan import Unknowns

Predictor = Callable[[CodedRows, bool], Marginal]
"""The distribution of new rows' responses, or with True of their means."""


class Solution(NamedTuple):
    posterior: Posterior
    scales: Array
    """The median of each scale's coordinate."""
    predictor: Predictor | None = None
    evidence: Evidence | None = None
    """With any improper prior taken as a density of 1."""
    tails: Array | None = None
    """For each row, the order below which its moments exist."""
    typical: Unknowns | None = None
    """Some draws at about those scales, where it was sampled."""
    system: System | None = None
    """Where the model is normal, given its scales."""
