"""What a regression expects of new rows."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from bayescli import limits
from bayescli.core.distributions.deferred import Deferred
from bayescli.core.distributions.marginal import Marginal
from bayescli.core.distributions.symmetric import Point
from bayescli.core.groups import Unanswered, answered, each_group, for_group
from bayescli.core.inference.run import SamplerSettings
from bayescli.core.numerics.arrays import Array
from bayescli.core.posterior import Posterior
from bayescli.core.regression.design.design import CodedRows
from bayescli.core.regression.design.formula import Formula, Observations
from bayescli.core.regression.fit import Regression
from bayescli.core.regression.simulate import Simulator
from bayescli.core.statistics import UNGROUPED, group_labels
from bayescli.errors import BayesError
from bayescli.messages import fits as messages


class NewRows(NamedTuple):
    formula: Formula
    """The fit's, but for the number of trials."""
    batches: dict[str, list[Observations]]
    places: Array
    """Each row's number in the input, group after group."""


def predict(
    regression_of: Callable[[str], Regression], future: NewRows, sampling: SamplerSettings, mean_only: bool
) -> Posterior:
    def able_to_predict(key: str) -> Regression:
        regression = regression_of(key)
        if not regression.predictor and (regression.posterior.draws is None or regression.tails is None):
            raise BayesError(messages.TOO_FEW_TO_PREDICT)
        return regression

    regressions = each_group(future.batches, able_to_predict)
    parts: list[Marginal] = []
    labels, warnings = [], []
    for label, (key, regression) in zip(group_labels(list(regressions)), regressions.items()):
        size = sum(batch.size for batch in future.batches[key])
        labels += [label] * size
        if isinstance(regression, Unanswered):
            parts.append(Point(np.full(size, np.nan)))
            warnings.append(f"{label}: {messages.left_null(regression.cause)}")
        else:
            random = for_group(sampling, key).random()
            parts.append(_of_rows(regression, _coded(regression, future, key), mean_only, random))
    grouped, order = UNGROUPED not in regressions and bool(regressions), np.argsort(future.places)
    posteriors = [regression.posterior for regression in answered(regressions).values()]
    return Posterior(
        list(map(str, future.places[order].tolist())),
        parts,
        order if grouped else None,
        [labels[position] for position in order.tolist()] if grouped else None,
        warnings=warnings,
        method=posteriors[-1].method if posteriors else "exact",
        converged=all(posterior.converged for posterior in posteriors),
    )


def _coded(regression: Regression, future: NewRows, key: str) -> CodedRows:
    design = regression.plan.design
    limits.check(len(future.places) * len(design.names), limits.KEPT_NUMBERS, "numbers kept for a prediction")
    design.formula = future.formula
    return CodedRows.joined([design.code(batch, response=False) for batch in future.batches[key]])


def _of_rows(regression: Regression, rows: CodedRows, mean_only: bool, random: np.random.Generator) -> Marginal:
    if regression.predictor:
        return regression.predictor(rows, mean_only)
    assert regression.posterior.draws is not None
    assert regression.tails is not None
    simulator = Simulator(regression.plan, regression.family, regression.posterior.draws(random))
    seed, tail_index = int(random.integers(2**62)), float(regression.tails.min())

    def build(chosen: Array) -> Marginal:
        own_random = np.random.default_rng([seed, int(chosen[0])])
        return simulator.predict(rows.take(chosen), mean_only, tail_index, own_random)

    return Deferred(len(rows.offset), build)
