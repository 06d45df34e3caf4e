"""The state of `regress`."""

import itertools
import math
from typing import Any

import numpy as np

from bayescli.core.numerics.arrays import Array
from bayescli.core.posterior import Posterior
from bayescli.core.regression.design.basis import Basis, Key
from bayescli.core.regression.design.formula import Formula
from bayescli.core.regression.design.noise_sizes import NoiseSizes
from bayescli.core.regression.design.response_scale import Jacobian
from bayescli.core.regression.design.sums import Sums
from bayescli.core.regression.model import RegressionFit, SampledPosterior
from bayescli.core.regression.priors import KEYWORDS
from bayescli.core.regression.responses import RESPONSES, response_named
from bayescli.core.regression.responses.response import Observed, ResponseSummary
from bayescli.core.spec import KNOWN, PARAMETERS, UNBOUNDED_PARAMETERS, Priors
from bayescli.core.statistics import KEY_SEPARATOR, Statistics
from bayescli.messages.formulas import read_otherwise
from bayescli.saved.document import State
from bayescli.saved.early_sums import shift_tables
from bayescli.saved.fields import flag, number, priors_from, priors_state, saved_stride, shaped, texts
from bayescli.saved.formulas import formula_from_terms, formula_of, have_same_columns, reading_of_text, terms_state
from bayescli.saved.past import history_from, measurement_from, past_state
from bayescli.saved.scores import fingerprint_from, fingerprint_state, left_out_from, left_out_state

_FIRST_RELEASE_ESS = 2000
_LARGEST_LOG = -math.log(math.ulp(0.0))
"""No double has a logarithm of a larger size."""


def encode(fit: RegressionFit) -> State:
    return {
        "formula": fit.text,
        "formula_rules": "R",
        "terms": None if fit.formula.coding is None else terms_state(fit.formula),
        "columns": fit.columns,
        "text_columns": fit.text_columns,
        "family": fit.family,
        "priors": priors_state(fit.priors),
        "noise_column": fit.noise_column,
        "exp": fit.exp,
        "prior_only": fit.prior_only,
        "sums": {key: _sums_state(sums) for key, sums in fit.sums.items()},
        "sampled": {key: _draws_state(sampled) for key, sampled in fit.sampled.items()},
        "left_out": {key: left_out_state(scores) for key, scores in fit.left_out.items()},
        **past_state(fit),
    }


def decode(state: State) -> RegressionFit:
    text, family = str(state["formula"]), state["family"]
    if family not in RESPONSES:
        raise ValueError(f"there is no family {family}")
    columns, text_columns = texts(state["columns"]), texts(state["text_columns"])
    bases = [Basis([], basis_keys(part)) for part in state["sums"].values()]
    warnings: tuple[str, ...] = ()
    if state.get("terms") is None:
        formula = formula_of(text, columns, text_columns, family)
    else:
        formula = formula_from_terms(state, bases)
        reading = reading_of_text(text, columns, text_columns, family)
        if not (reading and all(have_same_columns(reading, formula, basis.levels()) for basis in bases)):
            warnings = (read_otherwise(text),)
    return RegressionFit(
        text=text,
        formula=formula,
        columns=columns,
        text_columns=text_columns,
        family=family,
        priors=_priors_from(state["priors"]),
        noise_column=None if state["noise_column"] is None else texts([state["noise_column"]])[0],
        exp=bool(state["exp"]),
        prior_only=flag(state.get("prior_only", False)),
        warnings=warnings,
        history=history_from(state),
        measured=measurement_from(state),
        sums={key: _sums_from(formula, part) for key, part in state["sums"].items()},
        sampled={key: _draws_from(part, family) for key, part in state["sampled"].items()},
        left_out={key: found for key, part in state.get("left_out", {}).items() if (found := left_out_from(part))},
    )


def _priors_from(state: State) -> Priors:
    priors = priors_from(state)
    parameters = PARAMETERS | dict.fromkeys(KEYWORDS, ()) | {KNOWN: ("sd",)}
    for spec in priors.values():
        named = zip(parameters[spec.name], spec.parameters, strict=spec.name != "dirichlet")
        if any(value <= 0 for name, value in named if name not in UNBOUNDED_PARAMETERS):
            raise ValueError(f"{spec} is no prior")
    return priors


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
        "fingerprint": fingerprint_state(sums.fingerprint),
        "jacobian": sums.jacobian and list(sums.jacobian),
        "noise_sizes": sums.noise_sizes and sums.noise_sizes._asdict(),
    }


def _draws_state(sampled: SampledPosterior) -> State:
    posterior, tails, summary, ess = sampled
    assert posterior.draws
    chains = posterior.draws(np.random.default_rng(0))
    every = saved_stride(chains)
    return {
        "rows": posterior.names,
        "draws": np.ascontiguousarray(chains[..., ::every]),
        "tail_indices": tails,
        "columns": posterior.columns,
        "facts": posterior.facts,
        "notes": posterior.notes,
        "warnings": posterior.warnings,
        "converged": posterior.converged,
        "summary": summary._asdict(),
        "ess": ess,
    }


def basis_keys(sums: State) -> list[Key]:
    return list(map(_key, sums["basis"]))


def _key(pairs: list[list[str]]) -> Key:
    return tuple((str(text), str(level)) for text, level in pairs)


def _sums_from(formula: Formula, state: State) -> Sums:
    def triangle(values: list[float]) -> Array:
        factor, upper = np.zeros((len(keys), len(keys))), np.triu_indices(len(keys))
        factor[upper] = shaped(values, len(upper[0]))
        return factor

    keys = basis_keys(state)
    sums = Sums(
        formula, keys, {text: (number(mean), number(sd)) for text, (mean, sd) in state["inner_scalings"].items()}
    )
    sums.count, sums.log_noise = number(state["count"], least=0), number(state["log_noise"])
    sums.shift, sums.factor = shaped(state["shift"], len(keys)), triangle(state["factor"])
    sums.levels, sums.pairs = list(map(_table_from, state["levels"])), list(map(_table_from, state["pairs"]))
    _check_sums(sums)
    if not flag(state.get("tables_are_shifted", False)):
        shift_tables(sums)
    # The first release saved none of these. Without them, the default priors are the ones that it used.
    unweighted, totals, jacobian = (state.get(name) for name in ("unweighted", "atom_totals", "jacobian"))
    sums.unweighted = None if unweighted is None else triangle(unweighted)
    sums.atom_totals = None if totals is None else _totals_from(totals)
    sums.jacobian = None if jacobian is None else _jacobian_from(jacobian)
    sums.noise_sizes = None if state.get("noise_sizes") is None else _noise_sizes_from(state["noise_sizes"])
    sums.fingerprint = fingerprint_from(state.get("fingerprint"))
    if not sums.count and sums.factor.any():
        raise ValueError("it has sums of no rows")
    return sums


def _table_from(state: State) -> Statistics:
    keys, columns = texts(state["keys"]), texts(state["columns"])
    return Statistics(keys, columns, shaped(state["values"], len(keys), len(columns)))


def _check_sums(sums: Sums) -> None:
    """That they hold all that their formula needs. A column that is not there would pass for one of zeros."""
    formula, basis = sums.formula, sums.basis
    summed = {tuple(text for text, _ in key) for key in basis.positions}
    scaled = {scale.text for scale in formula.inner_scales()}
    if basis.positions.get(()) != 0 or len(basis.positions) != len(sums.shift):
        raise ValueError("its columns are out of order")
    if sums.count and not (basis.products.keys() <= summed and scaled <= basis.inner_scalings.keys()):
        raise ValueError("its sums are not those of its formula")
    if any(sd <= 0 for _, sd in basis.inner_scalings.values()):
        raise ValueError("a scale() has no spread")
    if len(sums.levels) != len(formula.groupings) or len(sums.pairs) != math.comb(len(sums.levels), 2):
        raise ValueError("its tables are not those of its group terms")
    for table, sides in zip(sums.pairs, itertools.combinations(sums.levels, 2)):
        paired = zip(*(key.split(KEY_SEPARATOR) for key in table.keys), strict=True)
        if list(map(set, paired)) != [set(side.keys) for side in sides]:
            raise ValueError("its tables have different levels")


def _totals_from(totals: list[Any]) -> dict[Key, float]:
    if not isinstance(totals, list):
        raise ValueError("its totals are not a list")
    return {_key([atom]): number(total) for (atom,), total in totals}


def _jacobian_from(state: list[Any]) -> Jacobian:
    log_slopes, rising, falling = state
    # JSON has null for the log of a slope of 0.
    return Jacobian(np.nan if log_slopes is None else number(log_slopes), number(rising, 0), number(falling, 0))


def _noise_sizes_from(state: State) -> NoiseSizes:
    logs, counts = (shaped(state[name], len(state["logs"])) for name in NoiseSizes._fields)
    if (counts <= 0).any() or (np.abs(logs) > _LARGEST_LOG).any():
        raise ValueError("its sizes of noise are impossible")
    return NoiseSizes(logs, counts)


def _draws_from(state: State, family: str) -> SampledPosterior:
    names = texts(state["rows"])
    chains = shaped(state["draws"], len(names), len(state["draws"][0]), len(state["draws"][0][0]))
    tails = np.nan_to_num(np.array(state["tail_indices"], dtype=float), nan=np.inf).reshape(len(names))
    columns = {name: np.array(column, dtype=float).reshape(len(names)) for name, column in state["columns"].items()}
    posterior = Posterior(
        names,
        [],
        columns=columns,
        facts={name: _fact(value) for name, value in state["facts"].items()},
        notes=texts(state.get("notes", [])),
        warnings=texts(state.get("warnings", [])),
        method="sampled",
        converged=flag(state["converged"]),
        draws=lambda _: chains,
    )
    summary = _summary_from(state["summary"]) if "summary" in state else ResponseSummary()
    if (len(summary.levels) > 1) != (response_named(family).observed is Observed.LEVEL):
        raise ValueError("its levels do not suit its family")
    return SampledPosterior(posterior, tails, summary, int(number(state.get("ess", _FIRST_RELEASE_ESS), least=1)))


def _fact(value: Any) -> Any:
    if isinstance(value, list | dict):
        raise ValueError("a fact is neither a number nor text")
    return value


def _summary_from(state: State) -> ResponseSummary:
    levels = texts(state["levels"])
    values, counts = (shaped(state[name], len(levels)) for name in ("values", "counts"))
    if (np.diff(values) <= 0).any() or (counts < 0).any():
        raise ValueError("its levels are out of order, or have a negative count")
    needs_proper_intercept = flag(state.get("needs_proper_intercept", False))
    return ResponseSummary(number(state["typical"]), levels, values.tolist(), counts.tolist(), needs_proper_intercept)
