"""Draws and weighted grids, from plain tables or from CmdStan's files as they are."""

from dataclasses import replace
from operator import attrgetter

import numpy as np

from bayescli import limits
from bayescli.core.distributions.draws import Draws
from bayescli.core.distributions.marginal import Marginal
from bayescli.core.distributions.weighted import Weighted
from bayescli.core.numerics.arrays import Array
from bayescli.core.posterior import Posterior
from bayescli.errors import BayesError
from bayescli.read.shapes.counts import COUNT_NAMES, refuse_unused_count
from bayescli.read.shapes.measurements import refuse_extreme_sizes
from bayescli.read.shapes.shape import rows_of, usual
from bayescli.read.tables.cells import MISSING, column_key
from bayescli.read.tables.chunks import Batch
from bayescli.read.tables.fields import Field
from bayescli.read.tables.table import Table
from bayescli.text import listing

_BOOKKEEPING = ("draw", ".draw", "iteration", ".iteration", "iter")
_CHAIN, _WEIGHT, _APPROXIMATION = " chain", " weight", " log density of the approximation"
_LOG_WEIGHTS = (".log_weight", "log_weight", "log_weights", "logweight", "logwt")
_WEIGHTS = ("weight", "weights", ".weight")


def read_draws(table: Table, values: list[str], weight: str | None) -> dict[str, Posterior]:
    """A posterior for each group."""
    chain = usual(table.free(), ("chain", ".chain", "chain__"), "a single chain column")
    named = [table.find(name, "--value") for name in values]
    weight = _weight_column(table, weight, named, has_chains=bool(chain) or table.has("lp__"))
    free = [
        name for name in table.free(chain, weight) if not name.endswith("__") and column_key(name) not in _BOOKKEEPING
    ]
    names = named or [name for name in free if _holds_draws(table, name)]
    if not names and table.first.sample:
        raise BayesError(f"{table.first.name} has no column of numbers to summarize among {listing(table.free())}")
    if (named or len(names) > 1) and not (chain or table.has("lp__")):
        refuse_unused_count(table, *named, *filter(None, [weight]), names=COUNT_NAMES)
    fields = {name: Field(name, "outcome" if table.kind(name) == "outcome" else "draw") for name in names}
    in_logs = weight is not None and column_key(weight) in _LOG_WEIGHTS
    others = {_CHAIN: (chain, "label"), _WEIGHT: (weight, "draw" if in_logs else "number")}
    if table.has("log_g__") and table.has("log_p__"):
        others[_APPROXIMATION] = "log_g__", "draw"
    fields |= {role: Field(name, kind) for role, (name, kind) in others.items() if name}
    pieces: dict[str, dict[tuple[int, str], list[Array]]] = {}
    kept = 0
    for batch in filter(attrgetter("rows"), map(_without_variational_mean, table.batches(fields))):
        times = np.ones(batch.rows) if batch.weights is None else batch.weights
        kept += (batch.rows if weight else times.sum()) * len(names)
        limits.check(kept, limits.KEPT_NUMBERS, "draws")
        columns = [batch.numbers[name] for name in names]
        block = np.stack([*columns, _log_weights(batch, in_logs, times)] if weight else columns)
        groups, keys, _ = rows_of(batch)
        chains, labels = batch.labels.get(_CHAIN, (np.zeros(batch.rows, dtype=int), [""]))
        cells = chains if groups is None else groups * len(labels) + chains
        order = np.argsort(cells, kind="stable")
        for rows in np.split(order, np.flatnonzero(np.diff(cells[order])) + 1):
            group, label = divmod(int(cells[rows[0]]), len(labels))
            rows = rows if weight or batch.weights is None else np.repeat(rows, times[rows].astype(int))
            part = block if batch.weights is None and len(rows) == batch.rows else block[:, rows]
            pieces.setdefault(keys[group], {}).setdefault((batch.file, labels[label]), []).append(part)
    if not kept:
        raise BayesError("there are no draws to summarize")
    ordered = not table.count
    posteriors = {
        key: _posterior(names, [np.hstack(c) for c in chains.values()], weight, ordered)
        for key, chains in pieces.items()
    }
    if skipped := [name for name in free if name not in names and not values]:
        note = f"Left out, as not numbers: {listing(skipped)}."
        return {key: replace(posterior, notes=[*posterior.notes, note]) for key, posterior in posteriors.items()}
    return posteriors


def _weight_column(table: Table, given: str | None, values: list[str], has_chains: bool) -> str | None:
    """Among the parameters of a sampler's chains, one may well be called weight."""
    if given:
        return None if given == "1" and not table.has(given) else table.find(given, "--weight")
    free = table.free(*values)
    if found := usual(free, _LOG_WEIGHTS, "--weight"):
        return found
    doubtful = [name for name in free if column_key(name) in _WEIGHTS and table.kind(name) == "number"]
    if doubtful and not has_chains and (values or sum(_holds_draws(table, name) for name in free) > 1):
        raise BayesError(
            f"the column '{doubtful[0]}' may weigh the rows; give --weight '{doubtful[0]}' if it does, "
            "or --weight 1 if they count equally"
        )
    return None


def _holds_draws(table: Table, name: str) -> bool:
    words = {cell.strip().lower().lstrip("+-") for cell in table.sample(name)} - MISSING
    return table.kind(name) == "number" or "inf" in words or (bool(words) and words <= {"true", "false"})


def _without_variational_mean(batch: Batch) -> Batch:
    """CmdStan's variational method writes its mean above the draws, with a log density of 0."""
    if _APPROXIMATION not in batch.numbers:
        return batch
    return batch.take(np.flatnonzero(batch.numbers[_APPROXIMATION] != 0))


def _log_weights(batch: Batch, in_logs: bool, times: Array) -> Array:
    weights = batch.numbers[_WEIGHT]
    batch.refuse(weights == np.inf, lambda _: "a weight cannot be infinite")
    batch.refuse((weights < 0) & (not in_logs), lambda _: "a weight cannot be negative")
    with np.errstate(divide="ignore"):
        return np.asarray((weights if in_logs else np.log(weights)) + np.log(times))


def _largest_finite(chain: Array) -> Array:
    sizes = np.maximum(-chain.min(axis=1, initial=0), chain.max(axis=1, initial=0))
    if np.isinf(sizes).any():
        sizes = np.abs(chain).max(axis=1, where=np.isfinite(chain), initial=0)
    return np.asarray(sizes)


def _posterior(names: list[str], chains: list[Array], weight: str | None, ordered: bool) -> Posterior:
    refuse_extreme_sizes(dict(zip(names, np.max(list(map(_largest_finite, chains)), axis=0).tolist())))
    if weight:
        *columns, logs = np.hstack(chains)
        if logs.max() == -np.inf:
            raise BayesError(f"the weights in '{weight}' add up to 0")
        if np.isinf(columns).any():
            raise BayesError("a weighted value is infinite")
        weights, notes = np.exp(logs - logs.max()), []
        if column_key(weight) in _LOG_WEIGHTS:
            # A draw without weight must not stretch the cell of its neighbour, as a grid's point would.
            felt = weights > np.finfo(float).eps
            columns, weights = [column[felt] for column in columns], weights[felt]
            notes = [f"Each draw is weighted by the exponential of '{weight}'."]
        parts: list[Marginal] = [Weighted(column, weights, "dens" in weight.lower()) for column in columns]
        return Posterior(names, parts, notes=notes, method="quadrature")
    notes, known = [], None
    if ordered and len({chain.shape for chain in chains}) == 1:
        draws = np.stack(chains, axis=1)
    else:
        from bayescli.core.inference.diagnostics import diagnose

        shortest = min(chain.shape[1] for chain in chains) if ordered else 0
        known = diagnose(np.stack([chain[:, chain.shape[1] - shortest :] for chain in chains], axis=1))
        draws = np.hstack(chains)[:, None]
        unequal = f"The chains differ in length, so the diagnostics use the last {shortest:,} draws of each."
        notes.append(unequal if ordered else "Counted values have no order, so there are no diagnostics.")
    return Posterior(
        names,
        [Draws(draws, known=known)],
        facts={"chains": len(chains), "draws": sum(chain.shape[1] for chain in chains)},
        notes=notes,
        method="sampled",
        draws=lambda _: draws,
    )
