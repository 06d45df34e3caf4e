"""Data sets that a written model would give in place of one observed statement's.

A lag is the value that was observed, so each row is replicated one step ahead. An unknown that belongs to a single
row, as e[row] does, is drawn afresh: with its fitted value, any data would look right.
"""

import numpy as np

from bayescli.core.after.replicator import Replicator, RowSample
from bayescli.core.model.after.prediction import NewRowsScope, known_at
from bayescli.core.model.compiled.drawn import DrawnScope
from bayescli.core.model.compiled.likelihood import is_censored
from bayescli.core.model.compiled.scope import Domains
from bayescli.core.model.data import Places
from bayescli.core.model.fit import SolvedGroup
from bayescli.core.model.language.program import is_discrete
from bayescli.core.model.language.statement import ROW, Statement
from bayescli.core.numerics.arrays import Array, quietly
from bayescli.core.regression.design.formula import Observations
from bayescli.errors import BayesError
from bayescli.messages import after as messages


def sampled_rows(domains: Domains, target: Statement, random: np.random.Generator) -> RowSample:
    uses, sample = domains.program.observed_uses[target], RowSample(random)
    rows = domains.of_rows(uses).rows
    sample.add(Observations(len(rows), {ROW: rows}, {}, domains.data.times(rows) if uses.columns else None))
    return sample


@quietly
def model_replicator(domains: Domains, target: Statement, group: SolvedGroup, sample: RowSample) -> Replicator:
    if not sample.batches:
        raise BayesError(messages.NOTHING_TO_CHECK)
    places, reductions = Places(sample.batches[0].numbers[ROW]), group.reductions()
    of_data = DrawnScope(domains, {}, 1)
    observed = of_data.array(of_data.value(target.left, places, target), len(places))[0]
    if (undefined := ~np.isfinite(observed)).any():
        place = domains.data.place(int(places.rows[undefined.argmax()]))
        raise target.error(messages.undefined_observation(target.name, place))

    def simulate(chosen: Array, random: np.random.Generator) -> Array:
        scope = NewRowsScope(domains, *known_at(group, reductions, chosen), random)
        return scope.law(target, places).draw(random, (len(chosen), len(places)))

    is_whole, draws = is_discrete(target.law), group.solution.draws()[0].size
    is_count = is_whole and bool(observed.min() >= 0)
    replicator = Replicator(observed, draws, simulate, is_count, is_whole, _predictors(domains, target, places))
    return replicator.censored(is_censored(of_data, target, places))


def _predictors(domains: Domains, target: Statement, places: Places) -> dict[str, Array]:
    """The columns that the right side reads in the row itself."""
    uses, data = domains.program.uses(target.law.expressions(), target), domains.data
    numbers = {name: data.numbers[name] for name, lag in sorted(uses.numbers) if not lag}
    labels = {name: data.labels[name].codes for name, lag in sorted(uses.labels - uses.indexes) if not lag}
    return {name: column[places.rows] for name, column in (numbers | labels).items()}
