"""What the arms are compared on."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from bayescli.core.conjugate.family import ArmDraws, Updated
from bayescli.core.distributions.marginal import Marginal
from bayescli.core.numerics.arrays import Array
from bayescli.core.posterior import Posterior

if TYPE_CHECKING:
    from bayescli.core.experiments.covariates import Adjustment
    from bayescli.core.experiments.split import Units
    from bayescli.core.experiments.widening import Widening
    from bayescli.core.inference.settings import SamplerSettings


class Arms(NamedTuple):
    """The posteriors of one contest's arms, and how they came about."""

    posterior: Callable[[], Posterior]
    joint: Marginal | ArmDraws
    units: Units
    updated: Updated | None = None
    widening: Widening | None = None
    adjustment: Adjustment | None = None
    skew_factors: Array | None = None

    @property
    def is_widened(self) -> bool:
        return self.widening is not None and self.widening.is_applied

    def is_adjusted(self) -> bool:
        """Whether an arm's posterior rests on more than its own totals."""
        heeds_others = self.updated and (self.updated.small or self.updated.family.name == "revenue")
        return bool(heeds_others or self.is_widened or self.skew_factors is not None or self.adjustment)


class Metric(ABC):
    model: str
    statistic = "mean"
    keys: list[str]
    """Of every arm of every segment."""
    sizes: Array

    @abstractmethod
    def arms(self, rows: Array, names: list[str], sampling: SamplerSettings) -> Arms:
        """Those at these positions of `keys`."""
