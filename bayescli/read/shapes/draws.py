"""Draws and weighted grids, from plain tables or from CmdStan's files as they are."""

from dataclasses import replace

import numpy as np

from bayescli import limits
from bayescli.core.distributions.draws import Draws
from bayescli.core.distributions.marginal import Marginal
from bayescli.core.distributions.weighted import Weighted
from bayescli.core.numerics.arrays import Array
from bayescli.core.posterior import Posterior
from bayescli.errors import BayesError
from bayescli.read.shapes.shape import rows_of, usual
from bayescli.read.tables.cells import column_key
from bayescli.read.tables.fields import Field
from bayescli.read.tables.table import Table
from bayescli.text import listing

_BOOKKEEPING = ("draw", ".draw", "iteration", ".iteration", "iter")
_CHAIN, _WEIGHT = " chain", " weight"


def read_draws(table: Table, values: list[str], weight: str | None) -> dict[str, Posterior]:
    """A posterior for each group."""
    chain = usual(table.free(), ("chain", ".chain", "chain__"), "a single chain column")
    weight = weight and table.find(weight, "--weight")
    free = [
        name for name in table.free(chain, weight) if not name.endswith("__") and column_key(name) not in _BOOKKEEPING
    ]
    names = [table.find(name, "--value") for name in values]
    names = names or [name for name in free if table.kind(name) == "number" or _is_infinite(table, name)]
    if not names and table.first.sample:
        raise BayesError(f"{table.first.name} has no column of numbers to summarize among {listing(table.free())}")
    fields = {name: Field(name, "draw") for name in names}
    fields |= {
        role: Field(name, kind) for role, name, kind in ((_CHAIN, chain, "label"), (_WEIGHT, weight, "number")) if name
    }
    pieces: dict[str, dict[tuple[int, str], list[Array]]] = {}
    kept = 0
    for batch in table.batches(fields):
        weights = batch.numbers.get(_WEIGHT, np.ones(batch.rows))
        batch.refuse(weights < 0, lambda _: "a weight cannot be negative")
        times = np.ones(batch.rows) if batch.weights is None else batch.weights
        kept += (batch.rows if weight else times.sum()) * len(names)
        limits.check(kept, limits.KEPT_NUMBERS, "draws")
        columns = [batch.numbers[name] for name in names]
        block = np.stack([*columns, weights * times] if weight else columns)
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


def _is_infinite(table: Table, name: str) -> bool:
    return any(cell.strip().lower().lstrip("+-") == "inf" for cell in table.sample(name))


def _posterior(names: list[str], chains: list[Array], weight: str | None, ordered: bool) -> Posterior:
    if weight:
        *columns, weights = np.hstack(chains)
        if not weights.sum() > 0:
            raise BayesError(f"the weights in '{weight}' add up to 0")
        parts: list[Marginal] = [Weighted(column, weights, "dens" in weight.lower()) for column in columns]
        return Posterior(names, parts, method="quadrature")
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
