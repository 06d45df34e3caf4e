"""What each way to a regression's posterior gives."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from bayescli.core.distributions.marginal import Marginal
from bayescli.core.numerics.arrays import Array
from bayescli.core.posterior import Posterior
from bayescli.core.regression.design.design import CodedRows

Predictor = Callable[[CodedRows, bool], Marginal]
"""The distribution of new rows' responses, or with True of their means."""


class Solution(NamedTuple):
    posterior: Posterior
    medians: Array
    """Of the scales, on the scales of their links."""
    predictor: Predictor | None = None
