"""The state of `regress`."""

import math

import numpy as np

from bayescli.core.distributions.draws import Draws
from bayescli.core.posterior import Posterior
from bayescli.core.regression.design.basis import Key
from bayescli.core.regression.design.formula import Formula
from bayescli.core.regression.design.sums import Sums
from bayescli.core.regression.model import RegressionFit, SampledPosterior
from bayescli.core.statistics import Statistics
from bayescli.read.arguments.formula import parse_formula
from bayescli.read.tables.cells import column_key
from bayescli.saved.document import State
from bayescli.saved.fields import finite, priors_from, priors_state, texts

_FAMILIES = ("gaussian", "binomial", "poisson")
# Draws are thinned to keep a file near 40 MB, but never to fewer than a chain's diagnostics need.
_MOST_SAVED_NUMBERS = 2_000_000
_FEWEST_SAVED_DRAWS = 250


def formula_of(text: str, columns: list[str], text_columns: list[str], family: str) -> Formula:
    """A formula is saved as its text, with what the first data settled: the dot's columns, and the factors."""
    factors = set(map(column_key, text_columns))
    return parse_formula(text, columns, lambda name: column_key(name) in factors, family == "binomial")


def encode(fit: RegressionFit) -> State:
    return {
        "formula": fit.text,
        "formula_rules": "R",
        "columns": fit.columns,
        "text_columns": fit.text_columns,
        "family": fit.family,
        "priors": priors_state(fit.priors),
        "noise_column": fit.noise_column,
        "exp": fit.exp,
        "history": sorted(fit.history),
        "sums": {key: _sums_state(sums) for key, sums in fit.sums.items()},
        "sampled": {key: _draws_state(sampled) for key, sampled in fit.sampled.items()},
    }


def decode(state: State) -> RegressionFit:
    text, family = str(state["formula"]), state["family"]
    if family not in _FAMILIES:
        raise ValueError(f"there is no family {family}")
    columns, text_columns = texts(state["columns"]), texts(state["text_columns"])
    formula = formula_of(text, columns, text_columns, family)
    return RegressionFit(
        text=text,
        formula=formula,
        columns=columns,
        text_columns=text_columns,
        family=family,
        priors=priors_from(state["priors"]),
        noise_column=state["noise_column"],
        exp=bool(state["exp"]),
        history=frozenset(texts(state["history"])),
        sums={key: _sums_from(formula, part) for key, part in state["sums"].items()},
        sampled={key: _draws_from(part) for key, part in state["sampled"].items()},
    )


def _sums_state(sums: Sums) -> State:
    def table(statistics: Statistics) -> State:
        return {"keys": statistics.keys, "columns": statistics.columns, "values": statistics.values}

    return {
        "basis": list(sums.basis.positions),
        "inner_scalings": sums.basis.inner_scalings,
        "count": float(sums.count),
        "log_noise": float(sums.log_noise),
        "shift": sums.shift,
        "factor": sums.factor[np.triu_indices(len(sums.shift))],
        "levels": list(map(table, sums.levels)),
        "pairs": list(map(table, sums.pairs)),
    }


def _draws_state(sampled: SampledPosterior) -> State:
    posterior, tails = sampled
    assert posterior.draws
    chains = posterior.draws(np.random.default_rng(0))
    every = min(math.ceil(chains.size / _MOST_SAVED_NUMBERS), max(chains.shape[2] // _FEWEST_SAVED_DRAWS, 1))
    return {
        "rows": posterior.names,
        "draws": np.ascontiguousarray(chains[..., ::every]),
        "tail_indices": tails,
        "columns": posterior.columns,
        "facts": posterior.facts,
        "converged": posterior.converged,
    }


def basis_keys(sums: State) -> list[Key]:
    return [tuple((str(text), str(level)) for text, level in key) for key in sums["basis"]]


def _sums_from(formula: Formula, state: State) -> Sums:
    def table(part: State) -> Statistics:
        return Statistics(texts(part["keys"]), texts(part["columns"]), finite(part["values"]))

    keys = basis_keys(state)
    sums = Sums(formula, keys, {text: (float(mean), float(sd)) for text, (mean, sd) in state["inner_scalings"].items()})
    sums.count, sums.log_noise = float(state["count"]), float(state["log_noise"])
    sums.shift, sums.factor = finite(state["shift"]).reshape(len(keys)), np.zeros((len(keys), len(keys)))
    sums.factor[np.triu_indices(len(keys))] = finite(state["factor"])
    sums.levels, sums.pairs = list(map(table, state["levels"])), list(map(table, state["pairs"]))
    return sums


def _draws_from(state: State) -> SampledPosterior:
    names = texts(state["rows"])
    chains = finite(state["draws"]).reshape(len(names), len(state["draws"][0]), -1)
    tails = np.nan_to_num(np.array(state["tail_indices"], dtype=float), nan=np.inf).reshape(len(names))
    columns = {name: np.array(column, dtype=float).reshape(len(names)) for name, column in state["columns"].items()}
    posterior = Posterior(
        names,
        [Draws(chains, tails)],
        columns=columns,
        facts=dict(state["facts"]),
        method="sampled",
        converged=bool(state["converged"]),
        draws=lambda _: chains,
    )
    return SampledPosterior(posterior, tails)
