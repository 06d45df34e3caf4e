"""What beta and gamma share: two prior parameters, to which two counts add."""

from __future__ import annotations

from abc import abstractmethod
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from bayescli.core.conjugate.family import (
    EMPIRICAL,
    HIERARCHICAL,
    Family,
    Future,
    ImproperError,
    JointDraws,
    first_of,
)
from bayescli.core.distributions.marginal import Marginal
from bayescli.core.numerics.arrays import Array, distinct_rows, quietly
from bayescli.core.posterior import Posterior
from bayescli.core.spec import PARAMETERS, Priors, Spec
from bayescli.core.statistics import UNGROUPED, Statistics, row_groups
from bayescli.text import show

if TYPE_CHECKING:
    from bayescli.core.conjugate.pooling import Pool
    from bayescli.core.inference.run import SamplerSettings


class Conjugate(Family):
    row: ClassVar[str]
    columns: ClassVar[tuple[str, str]]

    @abstractmethod
    def marginal(self, first: Array, second: Array) -> Marginal: ...

    @abstractmethod
    def log_evidence(self, statistics: Array, prior: tuple[float, ...]) -> Array: ...

    @abstractmethod
    def predictive(self, first: Array, second: Array, future: Future) -> Marginal: ...

    @abstractmethod
    def pool(self, statistics: Statistics) -> Pool: ...

    @abstractmethod
    def size(self, first: Array, second: Array) -> Array:
        """The trials, or the exposure, that a pair of counts or of parameters amounts to."""

    def no_data(self, priors: Priors) -> Statistics:
        return Statistics([UNGROUPED], self.columns, np.zeros(2))

    def sizes(self, statistics: Statistics) -> Array:
        return self.size(*statistics.values.T)

    def settled(self, priors: Priors, statistics: Statistics) -> Spec:
        return Spec(self.name, self.pool(statistics).empirical()) if priors[""] == EMPIRICAL else priors[""]

    def updated(self, prior: Spec, statistics: Statistics) -> Array:
        parameters: Array = statistics.values + prior.parameters
        if (improper := np.asarray((parameters <= 0).any(axis=1))).any():
            lacking = self.columns[int(parameters[improper][0].argmin())]
            raise ImproperError(statistics, improper, f"the prior {prior} needs some {lacking}; give a proper prior")
        return parameters

    @quietly
    def posterior(self, priors: Priors, statistics: Statistics, sampling: SamplerSettings) -> Posterior:
        kept, order = distinct_rows(statistics.values)
        mle = statistics.values[:, 0] / self.sizes(statistics)
        posterior = Posterior([self.row] * len(order), [], order, row_groups(statistics), {"mle": mle})
        if priors[""] == HIERARCHICAL:
            return self.pool(statistics).hierarchy().posterior(posterior, kept)
        prior = self.settled(priors, statistics)
        parameters = self.updated(prior, statistics)
        posterior.parts = [self.marginal(*parameters[kept].T)]
        posterior.columns |= dict(zip(PARAMETERS[self.name], parameters.T))
        posterior.facts["prior"], posterior.draws = str(prior), posterior.independent_draws
        if min(prior.parameters) > 0:
            posterior = posterior.with_group_values(
                "log_evidence", self.log_evidence(statistics.values[kept], prior.parameters)[order]
            )
        else:
            posterior.facts["log_evidence"] = None
            posterior.notes.append("log_evidence is undefined, because the prior is improper.")
        return posterior

    def predict(self, priors: Priors, statistics: Statistics, future: Future, sampling: SamplerSettings) -> Posterior:
        kept, order = distinct_rows(statistics.values)
        posterior = Posterior([self.predicted] * len(order), [], order, row_groups(statistics))
        if priors[""] == HIERARCHICAL:
            self.pool(statistics).hierarchy().predict(posterior, kept, future, sampling)
        else:
            parameters = self.updated(self.settled(priors, statistics), statistics)[kept]
            posterior.parts = [self.predictive(parameters[:, 0], parameters[:, 1], future)]
        return posterior

    def arms(self, priors: Priors, statistics: Statistics, sampling: SamplerSettings) -> Marginal | JointDraws:
        if priors[""] == HIERARCHICAL:
            return self.pool(statistics).hierarchy().draw
        return self.marginal(*self.updated(self.settled(priors, statistics), statistics).T)

    @quietly
    def prior_share(self, priors: Priors, statistics: Statistics) -> Array:
        if priors[""] == HIERARCHICAL:
            return super().prior_share(priors, statistics)
        weight = self.size(*np.array(self.settled(priors, statistics).parameters))
        return np.asarray(weight / (weight + self.sizes(statistics)))

    def as_prior(self, priors: Priors, statistics: Statistics) -> Priors:
        return {"": Spec(self.name, tuple(self.updated(priors[""], statistics)[0].tolist()))}

    def prior_and_likelihood(self, priors: Priors, statistics: Statistics) -> dict[str, Marginal]:
        curves = {}
        if priors[""].parameters and min(priors[""].parameters) > 0:
            curves["prior"] = self.marginal(*np.array(priors[""].parameters))
        if self.sizes(statistics)[0] > 0:
            curves["likelihood"] = self.likelihood(*statistics.values.T)
        return curves

    @abstractmethod
    def likelihood(self, first: Array, second: Array) -> Marginal: ...

    @quietly
    def explain(self, priors: Priors, statistics: Statistics, posterior: Posterior) -> list[str]:
        if priors[""] == HIERARCHICAL:
            return self.pool(statistics).hierarchy().explain(posterior)
        prior, data = np.array(self.settled(priors, statistics).parameters), statistics.values[0]
        updated = np.array([posterior.columns[name][0] for name in PARAMETERS[self.name]])
        a, b, x, y, new_a, new_b = (show(value, 10) for value in (*prior, *data, *updated))
        weight, size, mean = self.size(*prior), self.size(*data), float(posterior.marginal(0).mean()[0])
        steps = [
            f"A {self.name} prior times this likelihood is again a {self.name}: the {self.columns[0]} add to its "
            f"first parameter, and the {self.columns[1]} to its second.\n"
            f"{self.name}({a}, {b}) becomes {self.name}({a} + {x}, {b} + {y}) = {self.name}({new_a}, {new_b})",
            f"The posterior mean follows from the parameters.\n"
            f"{new_a} / {show(float(self.size(*updated)), 10)} = {show(mean)}",
        ]
        if weight > 0 and size > 0:
            share = float(weight / (weight + size))
            steps.append(
                f"That is a weighted average of the prior mean and the MLE: the prior weighs {show(float(weight), 6)} "
                f"and the data weigh {show(float(size), 6)}.\n{show(share)} * {show(float(prior[0] / weight))} + "
                f"{show(1 - share)} * {show(posterior.columns['mle'][0])} = {show(mean)}"
            )
        learned = f"The prior that makes all the groups' data most likely is {self.name}({a}, {b})."
        return [learned] * (priors[""] == EMPIRICAL) + first_of(statistics, steps)
