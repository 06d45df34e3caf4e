"""The state of `regress`."""

import math

import numpy as np

from bayescli.core.numerics.arrays import Array
from bayescli.core.posterior import Posterior
from bayescli.core.regression.design.basis import Key
from bayescli.core.regression.design.formula import Formula
from bayescli.core.regression.design.response_scale import Jacobian
from bayescli.core.regression.design.sums import Sums
from bayescli.core.regression.model import RegressionFit, SampledPosterior
from bayescli.core.regression.responses import RESPONSES, response_named
from bayescli.core.regression.responses.response import Observed, ResponseSummary
from bayescli.core.statistics import Statistics
from bayescli.read.arguments.formula import parse_formula
from bayescli.read.tables.cells import column_key
from bayescli.saved.document import State
from bayescli.saved.early_sums import shift_tables
from bayescli.saved.fields import finite, priors_from, priors_state, texts

_FIRST_RELEASE_ESS = 2000
# Draws are thinned to keep a file near 40 MB, but never to fewer than a chain's diagnostics need.
_MOST_SAVED_NUMBERS = 2_000_000
_FEWEST_SAVED_DRAWS = 250


def formula_of(text: str, columns: list[str], text_columns: list[str], family: str) -> Formula:
    """A formula is saved as its text, with what the first data settled: the dot's columns, and the factors."""
    factors = set(map(column_key, text_columns))
    observed = response_named(family).observed
    formula = parse_formula(text, columns, lambda name: column_key(name) in factors, observed is Observed.SUCCESSES)
    if observed is Observed.LEVEL and () not in formula.terms:
        # The cuts between the levels stand for the intercept, whether or not the formula leaves it out.
        return formula._replace(terms=((), *formula.terms))
    return formula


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
    if family not in RESPONSES:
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
        "tables_are_shifted": True,
        "unweighted": None if sums.unweighted is None else sums.unweighted[np.triu_indices(len(sums.shift))],
        "atom_totals": None if sums.atom_totals is None else list(sums.atom_totals.items()),
        "jacobian": sums.jacobian and list(sums.jacobian),
    }


def _draws_state(sampled: SampledPosterior) -> State:
    posterior, tails, summary, ess = sampled
    assert posterior.draws
    chains = posterior.draws(np.random.default_rng(0))
    every = min(math.ceil(chains.size / _MOST_SAVED_NUMBERS), max(chains.shape[2] // _FEWEST_SAVED_DRAWS, 1))
    return {
        "rows": posterior.names,
        "draws": np.ascontiguousarray(chains[..., ::every]),
        "tail_indices": tails,
        "columns": posterior.columns,
        "facts": posterior.facts,
        "notes": posterior.notes,
        "converged": posterior.converged,
        "summary": summary._asdict(),
        "ess": ess,
    }


def basis_keys(sums: State) -> list[Key]:
    return list(map(_key, sums["basis"]))


def _key(pairs: list[list[str]]) -> Key:
    return tuple((str(text), str(level)) for text, level in pairs)


def _sums_from(formula: Formula, state: State) -> Sums:
    def table(part: State) -> Statistics:
        return Statistics(texts(part["keys"]), texts(part["columns"]), finite(part["values"]))

    def triangle(values: list[float]) -> Array:
        factor = np.zeros((len(keys), len(keys)))
        factor[np.triu_indices(len(keys))] = finite(values)
        return factor

    keys = basis_keys(state)
    sums = Sums(formula, keys, {text: (float(mean), float(sd)) for text, (mean, sd) in state["inner_scalings"].items()})
    sums.count, sums.log_noise = float(state["count"]), float(state["log_noise"])
    sums.shift, sums.factor = finite(state["shift"]).reshape(len(keys)), triangle(state["factor"])
    sums.levels, sums.pairs = list(map(table, state["levels"])), list(map(table, state["pairs"]))
    if not state.get("tables_are_shifted"):
        shift_tables(sums)
    # The first release saved none of these. Without them, the default priors are the ones that it used.
    unweighted, totals, jacobian = (state.get(name) for name in ("unweighted", "atom_totals", "jacobian"))
    sums.unweighted = None if unweighted is None else triangle(unweighted)
    sums.atom_totals = None if totals is None else {_key(key): float(total) for key, total in totals}
    sums.jacobian = jacobian and Jacobian(*np.array(jacobian, dtype=float).tolist())
    return sums


def _draws_from(state: State) -> SampledPosterior:
    names = texts(state["rows"])
    chains = finite(state["draws"]).reshape(len(names), len(state["draws"][0]), -1)
    tails = np.nan_to_num(np.array(state["tail_indices"], dtype=float), nan=np.inf).reshape(len(names))
    columns = {name: np.array(column, dtype=float).reshape(len(names)) for name, column in state["columns"].items()}
    posterior = Posterior(
        names,
        [],
        columns=columns,
        facts=dict(state["facts"]),
        notes=texts(state.get("notes", [])),
        method="sampled",
        converged=bool(state["converged"]),
        draws=lambda _: chains,
    )
    return SampledPosterior(posterior, tails, _summary_from(state), int(state.get("ess", _FIRST_RELEASE_ESS)))


def _summary_from(state: State) -> ResponseSummary:
    if not (saved := state.get("summary")):
        return ResponseSummary()
    values, counts = (finite(saved[name]).tolist() for name in ("values", "counts"))
    return ResponseSummary(float(saved["typical"]), texts(saved["levels"]), values, counts)
