"""An update in which some groups have no proper posterior, and so get nulls."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from bayescli.core.conjugate.adjusted import Adjusted
from bayescli.core.conjugate.family import Family, ImproperError, Updated
from bayescli.core.distributions.symmetric import Point
from bayescli.core.numerics.arrays import Array
from bayescli.core.posterior import Posterior
from bayescli.core.spec import Priors
from bayescli.core.statistics import Statistics
from bayescli.messages import conjugate as messages

if TYPE_CHECKING:
    from bayescli.core.inference.settings import SamplerSettings

_STAND_IN = 5.0
"""As every statistic of a group, this makes any family's posterior proper."""


def update_where_proper(
    family: Family, priors: Priors, statistics: Statistics, sampling: SamplerSettings, patient: bool
) -> Updated:
    """Refuses if no group is proper, unless it is `patient` because more data will come.

    Only independent groups are ever improper one by one, so stand-in data for those move no other. They give the
    rows and columns their usual shape, and every figure from them is then blanked.
    """
    filled, gaps = statistics, np.zeros(len(statistics.keys), dtype=bool)
    warnings: list[str] = []
    while True:
        try:
            updated = family.update(priors, filled, sampling)
        except ImproperError as error:
            beyond_help = (gaps & error.groups).any()
            gaps = gaps | error.groups
            if beyond_help or (gaps.all() and not patient):
                raise
            warnings.append(messages.null_for_now(str(error)))
            filled = statistics.with_values(statistics.keys, np.where(gaps[:, None], _STAND_IN, statistics.values))
        else:
            return WithGaps(updated, statistics, gaps, warnings) if warnings else updated


class WithGaps(Adjusted):
    def __init__(self, filled: Updated, statistics: Statistics, gaps: Array, warnings: list[str]) -> None:
        super().__init__(filled, statistics)
        self.gaps, self.warnings = gaps, warnings

    def _adjusted(self, posterior: Posterior) -> Posterior:
        blank = np.repeat(self.gaps, len(posterior.names) // len(self.gaps))
        draws = posterior.draws
        return replace(
            posterior,
            parts=[*posterior.parts, Point(np.nan)],
            order=np.where(blank, sum(map(len, posterior.parts)), posterior.positions()),
            columns={name: np.where(blank, np.nan, column) for name, column in posterior.columns.items()},
            facts={name: value if isinstance(value, str) else None for name, value in posterior.facts.items()},
            warnings=posterior.warnings + self.warnings,
            draws=draws and (lambda random: np.where(blank[:, None, None], np.nan, draws(random))),
        )
