"""An update of counts keeps the model that was named, and says how far each group's rows deny it."""

from dataclasses import replace

import numpy as np

from bayescli.core.conjugate.count_model import CountModel
from bayescli.core.dispersion import row_scatter
from bayescli.core.posterior import Posterior
from bayescli.core.statistics import Statistics, row_groups
from bayescli.messages import conjugate as messages

_WORRYING_DISPERSION, _WORRYING_CHANCE = 1.2, 1e-3
"""Rows deny the model if their variance is so many times its own, and it would so seldom give that in any group."""


class Misfit:
    def __init__(self, family: CountModel, statistics: Statistics) -> None:
        self._model, self._statistics = family.name, statistics
        has_rows = (statistics.only(["rows"]).values > 1).any()
        self._scatter = row_scatter(statistics, family.variance) if has_rows else None

    def added_to(self, posterior: Posterior) -> Posterior:
        """Its first rows are the groups'. Any after them are a shared prior's, and have no dispersion."""
        if self._scatter is None:
            return posterior
        dispersions = np.full(len(posterior.names), np.nan)
        dispersions[: len(self._scatter.pearson)] = self._scatter.pearson
        return replace(posterior, warnings=self.warnings()).with_group_values("dispersion", dispersions)

    def warnings(self) -> list[str]:
        if (scatter := self._scatter) is None:
            return []
        excessive = (scatter.pearson > _WORRYING_DISPERSION) & (scatter.chance() < _WORRYING_CHANCE / len(scatter.df))
        groups = row_groups(self._statistics.take(np.flatnonzero(excessive))) or []
        return [messages.overdispersed(self._model, groups)] if excessive.any() else []
