"""The state of `update` and `compare`."""

from dataclasses import replace

import numpy as np

from bayescli.core.conjugate import family_named
from bayescli.core.conjugate.family import Family
from bayescli.core.conjugate.fit import ConjugateFit
from bayescli.core.statistics import Statistics
from bayescli.saved.document import State
from bayescli.saved.fields import finite, flag, priors_from, priors_state, texts


def encode(fit: ConjugateFit) -> State:
    statistics = fit.statistics
    return {
        "family": fit.family.name,
        "priors": priors_state(fit.priors),
        "history": sorted(fit.history),
        "groups": statistics.keys,
        "columns": statistics.columns,
        "values": statistics.values,
    } | _rules_state(fit.family)


def _rules_state(family: Family) -> State:
    if family.name != "normal":
        return {}
    from bayescli.core.conjugate.normal import NormalFamily

    assert isinstance(family, NormalFamily)
    return {"heeds_known_noise": family.heeds_known_noise}


def _family_from(state: State) -> Family:
    if state["family"] != "normal":
        return family_named(state["family"])
    from bayescli.core.conjugate.normal import NormalFamily

    # The first release scaled the default prior by the values alone.
    return NormalFamily(flag(state.get("heeds_known_noise", False)))


def decode(state: State) -> ConjugateFit:
    empty = ConjugateFit.start(_family_from(state), priors_from(state["priors"]))
    moments = empty.statistics.moments
    statistics = Statistics(texts(state["groups"]), texts(state["columns"]), finite(state["values"]), moments)
    all_but_means = np.delete(statistics.values, [count + 1 for count in moments], axis=1)
    if (all_but_means < 0).any() or set(empty.statistics.columns) - set(statistics.columns) or not statistics.keys:
        raise ValueError("its counts are impossible")
    return replace(empty, statistics=statistics, history=frozenset(texts(state["history"])))
