"""The `state` of a saved regression. docs/saved-results.md has the format."""

from dataclasses import dataclass, field

import numpy as np

from bayescli.core.distributions.draws import Draws
from bayescli.core.numerics.arrays import Array
from bayescli.core.posterior import Posterior
from bayescli.core.regression.design.formula import Formula
from bayescli.core.regression.design.sums import Sums
from bayescli.core.spec import Priors
from bayescli.core.statistics import Statistics
from bayescli.read.arguments.formula import parse_formula
from bayescli.read.tables.cells import column_key
from bayescli.saved.document import Saved, State, finite, priors_from, priors_state, texts

_MOST_SAVED_NUMBERS = 2_000_000
_FEWEST_SAVED_DRAWS = 250


@dataclass(eq=False, repr=False)
class Model:
    """What was asked for, and for each --by group what has been learned."""

    text: str
    columns: list[str]
    """What a dot in the formula stands for."""
    text_columns: list[str]
    family: str
    priors: Priors
    noise_column: str | None = None
    exp: bool = False
    sums: dict[str, Sums] = field(default_factory=dict)
    sampled: dict[str, tuple[Posterior, Array]] = field(default_factory=dict)
    """The posteriors that were sampled, with each row's tail index."""
    history: frozenset[str] = frozenset()

    def formula(self) -> Formula:
        factors = set(map(column_key, self.text_columns))
        return parse_formula(
            self.text, self.columns, lambda name: column_key(name) in factors, self.family == "binomial"
        )


def model_state(model: Model) -> State:
    return {
        "kind": "regression",
        "formula": model.text,
        "columns": model.columns,
        "text_columns": model.text_columns,
        "family": model.family,
        "priors": priors_state(model.priors),
        "noise_column": model.noise_column,
        "exp": model.exp,
        "history": sorted(model.history),
        "sums": {key: _sums_state(sums) for key, sums in model.sums.items()},
        "sampled": {key: _draws_state(*pair) for key, pair in model.sampled.items()},
    }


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


def _draws_state(posterior: Posterior, tails: Array) -> State:
    assert posterior.draws
    chains = posterior.draws(np.random.default_rng(0))
    every = min(-(-chains.size // _MOST_SAVED_NUMBERS), max(chains.shape[2] // _FEWEST_SAVED_DRAWS, 1))
    return {
        "rows": posterior.names,
        "draws": np.ascontiguousarray(chains[..., ::every]),
        "tail_indices": tails,
        "columns": posterior.columns,
        "facts": posterior.facts,
        "converged": posterior.converged,
    }


def model_from(saved: Saved) -> Model:
    with saved.opened("regression") as state:
        model = Model(
            str(state["formula"]),
            texts(state["columns"]),
            texts(state["text_columns"]),
            {name: name for name in ("gaussian", "binomial", "poisson")}[state["family"]],
            priors_from(state["priors"]),
            state["noise_column"],
            bool(state["exp"]),
            history=frozenset(texts(state["history"])),
        )
        formula = model.formula()
        model.sums = {key: _sums_from(formula, part) for key, part in state["sums"].items()}
        model.sampled = {key: _draws_from(part) for key, part in state["sampled"].items()}
        return model


def _sums_from(formula: Formula, state: State) -> Sums:
    def table(part: State) -> Statistics:
        return Statistics(texts(part["keys"]), texts(part["columns"]), finite(part["values"]))

    keys = [tuple((str(text), str(level)) for text, level in key) for key in state["basis"]]
    sums = Sums(formula, keys, {text: (float(mean), float(sd)) for text, (mean, sd) in state["inner_scalings"].items()})
    sums.count, sums.log_noise = float(state["count"]), float(state["log_noise"])
    sums.shift, sums.factor = finite(state["shift"]).reshape(len(keys)), np.zeros((len(keys), len(keys)))
    sums.factor[np.triu_indices(len(keys))] = finite(state["factor"])
    sums.levels, sums.pairs = list(map(table, state["levels"])), list(map(table, state["pairs"]))
    return sums


def _draws_from(state: State) -> tuple[Posterior, Array]:
    names = texts(state["rows"])
    chains = finite(state["draws"]).reshape(len(names), len(state["draws"][0]), -1)
    tails = np.nan_to_num(np.array(state["tail_indices"], dtype=float), nan=np.inf).reshape(len(names))
    columns = {name: np.array(column, dtype=float).reshape(len(names)) for name, column in state["columns"].items()}
    posterior = Posterior(names, [Draws(chains, tails)], None, None, columns, dict(state["facts"]), method="sampled")
    posterior.converged, posterior.draws = bool(state["converged"]), lambda _: chains
    return posterior, tails
