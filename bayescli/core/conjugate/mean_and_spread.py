"""What the normal model's updates share, whatever the prior on mu."""

from __future__ import annotations

import numpy as np

from bayescli.core.conjugate.family import Updated
from bayescli.core.conjugate.given_sigma import GivenSigma
from bayescli.core.distributions.marginal import Marginal
from bayescli.core.distributions.named import distribution
from bayescli.core.numerics.arrays import quietly
from bayescli.core.posterior import Posterior
from bayescli.core.spec import FLAT, KNOWN, Spec
from bayescli.core.statistics import row_groups
from bayescli.errors import BayesError
from bayescli.messages import conjugate as messages


class MeanAndSpread(Updated):
    @property
    def rows(self) -> list[str]:
        return ["mu"] if self.priors.get("sigma", FLAT).name == KNOWN else ["mu", "sigma"]

    def implied_priors(self) -> dict[str, str]:
        return {} if "sigma" in self.priors or self.prior == FLAT else {"sigma": messages.AUTO_NOISE}

    @quietly
    def _of_parts(self, parts: list[Marginal]) -> Posterior:
        count, mean, squares = self.statistics.values.T
        estimates = {"mu": np.where(count > 0, mean, np.nan), "sigma": np.sqrt(squares / count)}
        return Posterior(
            self.rows * len(count),
            parts,
            groups=row_groups(self.statistics, len(self.rows)),
            columns={"mle": np.stack([estimates[row] for row in self.rows], axis=1).ravel()},
            facts={"prior": self.prior_text()},
        )

    def _null_mean(self, null: Spec) -> float:
        if len(null.parameters) != 1:
            raise BayesError(messages.NULL_MEAN)
        if self.prior == FLAT:
            raise BayesError(messages.NEEDS_EVIDENCE)
        return null.parameters[0]

    def expected(self) -> Posterior:
        return self.posterior().take(np.arange(len(self.statistics.keys)) * len(self.rows))

    def prior_and_likelihood(self) -> dict[str, Marginal]:
        curves = {"prior": distribution(self.prior)} if self.prior.parameters else {}
        if self.statistics["squares"][0] > 0 and self.statistics["count"][0] > 2:
            known = {name: spec for name, spec in self.priors.items() if spec.name == KNOWN}
            curves["likelihood"] = GivenSigma({"": FLAT} | known, self.statistics).solve().mu
        return curves
