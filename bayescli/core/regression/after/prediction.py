"""What a regression expects of new rows."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from bayescli import limits
from bayescli.core.after.contrast import averaged
from bayescli.core.distributions.deferred import Deferred
from bayescli.core.distributions.draws import CountDraws, Draws
from bayescli.core.distributions.few_values import FewValues
from bayescli.core.distributions.marginal import Marginal
from bayescli.core.distributions.symmetric import Point
from bayescli.core.expressions.tree import Expression
from bayescli.core.groups import Unanswered, answered, each_group, for_group
from bayescli.core.inference.settings import SamplerSettings
from bayescli.core.joint_draws import side_by_side
from bayescli.core.numerics.arrays import Array, quietly
from bayescli.core.posterior import Posterior
from bayescli.core.regression.after.simulator import Simulator
from bayescli.core.regression.design.formula import Observations
from bayescli.core.regression.design.rows import CodedRows
from bayescli.core.regression.fit import Regression
from bayescli.core.statistics import UNGROUPED, group_labels
from bayescli.errors import BayesError
from bayescli.messages import fits as messages

_DRAWS_PER_EFFECTIVE, _FEWEST_DRAWS = 4, 8_000  # how many of the posterior's draws are used, at most
_MARGIN, _GROWTH = 1.3, (2, 8)  # the repeats grow by a little more than seems needed, within these factors
_MOST_REPEATS = 4_000_000  # in draws of one row
_STALLED = 1.15  # more noise around the same draws of the posterior adds nothing, once it gains less than this factor


class NewRows(NamedTuple):
    trials: Expression | None
    """In place of the formula's."""
    batches: dict[str, list[Observations]]
    places: Array
    """Each row's number in the input, group after group."""


def predict(
    regression_of: Callable[[str], Regression], future: NewRows, sampling: SamplerSettings, mean_only: bool
) -> Posterior:
    def prediction_of(key: str) -> _Prediction:
        return _prediction(regression_of(key), future, key, mean_only, sampling)

    predictions = each_group(future.batches, prediction_of)
    parts: list[Marginal] = []
    labels, warnings = [], []
    for label, (key, prediction) in zip(group_labels(list(predictions)), predictions.items()):
        size = sum(batch.size for batch in future.batches[key])
        labels += [label] * size
        if isinstance(prediction, Unanswered):
            parts.append(Point(np.full(size, np.nan)))
            warnings.append(f"{label}: {messages.left_null(prediction.cause)}")
        else:
            parts.append(prediction.marginal())
    grouped, order = UNGROUPED not in predictions and bool(predictions), np.argsort(future.places)
    posteriors = [prediction.regression.posterior for prediction in answered(predictions).values()]

    def draws(random: np.random.Generator) -> Array:
        drawn = {key: prediction.draws(random) for key, prediction in answered(predictions).items()}
        shape = next(iter(drawn.values())).shape[1:]
        blocks = [drawn.get(key, np.full((len(part), *shape), np.nan)) for key, part in zip(predictions, parts)]
        return np.asarray(side_by_side(blocks)[order])

    return Posterior(
        list(map(str, future.places[order].tolist())),
        parts,
        order if grouped else None,
        [labels[position] for position in order.tolist()] if grouped else None,
        warnings=warnings,
        method=posteriors[-1].method if posteriors else "exact",
        converged=all(posterior.converged for posterior in posteriors),
        draws=draws if posteriors and all(posterior.draws for posterior in posteriors) else None,
    )


def average_response(regression: Regression, future: NewRows, key: str, sampling: SamplerSettings) -> Array:
    """Of one group's rows: (chains, draws). The same seed gives the same draws, whatever the rows' predictors."""
    if not regression.posterior.draws:
        raise BayesError(messages.TOO_FEW_TO_PREDICT)
    prediction = _prediction(regression, future, key, True, sampling)
    random = prediction.sampling.random()
    simulator = prediction.simulator(random)

    def means_at(lot: slice) -> Array:
        return simulator.part(lot).responses(prediction.rows, True, random)

    return averaged(means_at, len(simulator), prediction.rows.times).reshape(simulator.chains, -1)


def _prediction(
    regression: Regression, future: NewRows, key: str, mean_only: bool, sampling: SamplerSettings
) -> _Prediction:
    design = regression.plan.design
    if not (regression.predictor or regression.posterior.draws):
        raise BayesError(messages.TOO_FEW_TO_PREDICT)
    limits.check(len(future.places) * len(design.names), limits.KEPT_NUMBERS, "numbers kept for a prediction")
    rows = CodedRows.joined([design.code(batch, False, future.trials) for batch in future.batches[key]])
    return _Prediction(regression, rows, mean_only, for_group(sampling, key))


class _Prediction(NamedTuple):
    regression: Regression
    rows: CodedRows
    mean_only: bool
    sampling: SamplerSettings

    def simulator(self, random: np.random.Generator) -> Simulator:
        assert self.regression.posterior.draws
        most = max(_DRAWS_PER_EFFECTIVE * self.sampling.ess, _FEWEST_DRAWS)
        return Simulator(self.regression.plan, self.regression.posterior.draws(random), most)

    def marginal(self) -> Marginal:
        if self.regression.predictor:
            return self.regression.predictor(self.rows, self.mean_only)
        random = self.sampling.random()
        return Deferred(self.rows.size, partial(self._simulated, self.simulator(random), int(random.integers(2**62))))

    def draws(self, random: np.random.Generator) -> Array:
        simulator = self.simulator(random)
        repeats = 1 if self.mean_only else int(np.ceil(self.sampling.ess / len(simulator)))
        limits.check(repeats * len(simulator) * self.rows.size, limits.KEPT_NUMBERS, "draws")
        return simulator.as_chains(simulator.responses(self.rows, self.mean_only, random, repeats))

    @quietly
    def _simulated(self, simulator: Simulator, seed: int, chosen: Array) -> Marginal:
        """Each draw of the posterior gets more and more draws of the noise, until the effective size is reached."""
        rows, response = self.rows.take(chosen), simulator.response
        random = np.random.default_rng([seed, int(chosen[0])])
        if not self.mean_only and response.has_few_values(rows):
            values, chances = response.chances(simulator.predictor(rows, random), simulator.extras)
            return FewValues(values, chances, response.summary.levels)

        kind = CountDraws if response.is_discrete and not self.mean_only else Draws
        tail_index, repeats, reached = self._tail_index(rows, simulator), 1, 0.0
        while True:
            chains = simulator.as_chains(simulator.responses(rows, self.mean_only, random, repeats))
            draws = kind(chains, tail_index, support=response.support(rows))
            before, reached = reached, float(draws.effective_size().min())
            if reached >= self.sampling.ess or reached < _STALLED * before or 2 * chains[0].size > _MOST_REPEATS:
                return draws
            repeats = int(np.ceil(repeats * np.clip(_MARGIN * self.sampling.ess / reached, *_GROWTH)))

    def _tail_index(self, rows: CodedRows, simulator: Simulator) -> Array | float:
        response, tails = simulator.response, self.regression.tails
        if np.max(response.support(rows)[1]) < np.inf:
            return np.inf
        index = np.inf if tails is None else float(tails.min())
        index = min(index, response.tail_index(self.regression.plan.extras, self.mean_only))
        if not response.multiplies:
            return index
        # The exponential of a fresh effect has no mean unless its sd is bounded.
        return np.where(np.any([levels < 0 for levels in rows.levels], axis=0), 0, index)
