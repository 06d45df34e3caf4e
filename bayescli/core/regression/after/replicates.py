"""Data sets that a regression would give for the same predictors."""

import numpy as np

from bayescli.core.after.replicator import Replicator
from bayescli.core.numerics.arrays import Array
from bayescli.core.regression.after.simulator import Simulator
from bayescli.core.regression.design.formula import Formula, Observations
from bayescli.core.regression.design.rows import CodedRows
from bayescli.core.regression.fit import Regression
from bayescli.core.regression.responses.response import Observed
from bayescli.errors import BayesError
from bayescli.messages import after as messages


def regression_replicator(fit: Regression, batches: list[Observations], random: np.random.Generator) -> Replicator:
    """On the scale of the response as the formula has it. A level that was fitted keeps its effects."""
    if not batches:
        raise BayesError(messages.NOTHING_TO_CHECK)
    if not fit.posterior.draws:
        raise BayesError(messages.NO_POSTERIOR_TO_CHECK)
    plan, chains = fit.plan, fit.posterior.draws(random)
    rows = CodedRows.joined([plan.design.code(batch) for batch in batches])
    simulator = Simulator(plan, chains, chains[0].size)

    def simulate(chosen: Array, random: np.random.Generator) -> Array:
        return simulator.part(chosen).responses(rows, False, random)

    is_count = plan.response.observed in (Observed.COUNT, Observed.SUCCESSES)
    predictors = _predictors(plan.design.formula, batches)
    replicator = Replicator(rows.response, len(simulator), simulate, is_count, plan.response.is_discrete, predictors)
    return replicator._replace(levels=plan.response.summary.named_levels()).censored(rows.seen == 0)


def _predictors(formula: Formula, batches: list[Observations]) -> dict[str, Array]:
    def column(name: str, batch: Observations) -> Array:
        if name in batch.numbers:
            return batch.numbers[name]
        codes, labels = batch.labels[name]
        return np.asarray(np.array(labels)[codes])

    names = dict.fromkeys(name for variable in formula.predictors() for name in variable.column_names())
    return {name: np.concatenate([column(name, batch) for batch in batches]) for name in names}
