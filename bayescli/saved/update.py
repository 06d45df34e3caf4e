"""The state of `update` and `compare`."""

from dataclasses import replace

import numpy as np

from bayescli.core.conjugate import family_named
from bayescli.core.conjugate.family import Family
from bayescli.core.conjugate.fit import ConjugateFit
from bayescli.core.dispersion import ROW_COLUMNS, row_spreads
from bayescli.core.statistics import CrossProduct, Rows, Statistics
from bayescli.saved.document import State
from bayescli.saved.fields import finite, flag, number, priors_from, priors_state, texts
from bayescli.saved.past import history_from, measurement_from, past_state


def encode(fit: ConjugateFit) -> State:
    statistics = fit.statistics
    # A group's only row is its totals, which need not be written twice.
    single_rows = _has_single_rows(fit)
    if single_rows:
        statistics = statistics.only([name for name in statistics.columns if name not in ROW_COLUMNS])
    return {
        "family": fit.family.name,
        "priors": priors_state(fit.priors),
        "groups": statistics.keys,
        "columns": statistics.columns,
        "values": statistics.values,
        "moments": list(statistics.moments),
        "products": [list(product) for product in statistics.products],
        "single_rows": single_rows,
        "stated_prior": fit.stated_prior,
        **_rules_state(fit.family),
        **past_state(fit),
    }


def _has_single_rows(fit: ConjugateFit) -> bool:
    rows, size = fit.statistics.only(ROW_COLUMNS[:2]).values.T
    return bool((rows == 1).all() and (size == fit.family.sizes(fit.statistics)).all())


def _rules_state(family: Family) -> State:
    if family.name == "revenue":
        return {"own_centres": family is family_named("revenue")}
    if family.name != "normal":
        return {}
    from bayescli.core.conjugate.normal import NormalFamily

    assert isinstance(family, NormalFamily)
    return {"heeds_known_noise": family.heeds_known_noise}


def _family_from(state: State) -> Family:
    if state["family"] == "revenue" and not flag(state.get("own_centres", False)):
        from bayescli.saved.early_revenue import EarlyRevenueFamily

        return EarlyRevenueFamily()
    if state["family"] != "normal":
        return family_named(state["family"])
    from bayescli.core.conjugate.normal import NormalFamily

    # The first release scaled the default prior by the values alone.
    return NormalFamily(flag(state.get("heeds_known_noise", False)))


def _statistics_from(state: State, empty: Statistics) -> Statistics:
    """`empty` has the family's own columns, which are all that the first release saved."""
    moments = [int(number(count, 0)) for count in state.get("moments", empty.moments)]
    products = [CrossProduct(*(int(number(at, 0)) for at in product)) for product in state.get("products", [])]
    statistics = Statistics(texts(state["groups"]), texts(state["columns"]), finite(state["values"]), moments, products)
    # Of a count, a mean and squares, only the mean may be negative.
    signed = [count + 1 for count in moments] + [product.column for product in products]
    unsigned = np.delete(statistics.values, signed, axis=1)
    if (unsigned < 0).any() or set(empty.columns) - set(statistics.columns) or not statistics.keys:
        raise ValueError("its counts are impossible")
    moments_fit = all(count + 2 < len(statistics.columns) for count in moments)
    products_are_of_moments = all(factor in moments for _, *factors in products for factor in factors)
    if not (moments_fit and products_are_of_moments):
        raise ValueError("its sums are out of place")
    return statistics


def decode(state: State) -> ConjugateFit:
    empty = ConjugateFit.start(_family_from(state), priors_from(state["priors"]))
    # The first release did not say, and a prior that has the default's numbers is most likely the default.
    empty = replace(empty, stated_prior=flag(state.get("stated_prior", False)))
    statistics = _statistics_from(state, empty.statistics)
    if flag(state.get("single_rows", False)):
        each = Rows(np.arange(len(statistics.keys)), statistics.keys)
        events, sizes = statistics.values[:, 0], empty.family.sizes(statistics)
        statistics = statistics.beside(row_spreads(each, events, sizes, events, sizes))
    return replace(empty, statistics=statistics, history=history_from(state), measured=measurement_from(state))
