"""The state of `update` and `compare`."""

from dataclasses import replace

import numpy as np

from bayescli.core.conjugate import family_named
from bayescli.core.conjugate.fit import ConjugateFit
from bayescli.core.statistics import Statistics
from bayescli.saved.document import State
from bayescli.saved.fields import finite, priors_from, priors_state, texts


def encode(fit: ConjugateFit) -> State:
    statistics = fit.statistics
    return {
        "family": fit.family.name,
        "priors": priors_state(fit.priors),
        "history": sorted(fit.history),
        "groups": statistics.keys,
        "columns": statistics.columns,
        "values": statistics.values,
    }


def decode(state: State) -> ConjugateFit:
    empty = ConjugateFit.start(family_named(state["family"]), priors_from(state["priors"]))
    moments = empty.statistics.moments
    statistics = Statistics(texts(state["groups"]), texts(state["columns"]), finite(state["values"]), moments)
    all_but_means = np.delete(statistics.values, [count + 1 for count in moments], axis=1)
    if (all_but_means < 0).any() or set(empty.statistics.columns) - set(statistics.columns) or not statistics.keys:
        raise ValueError("its counts are impossible")
    return replace(empty, statistics=statistics, history=frozenset(texts(state["history"])))
