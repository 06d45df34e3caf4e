"""A solved model: its statements, its exact marginals and its draws. The rows of its data are not kept."""

from __future__ import annotations

from functools import cache
from typing import Any

import numpy as np

from bayescli.core.distributions.few_values import ManyValues, on_values
from bayescli.core.distributions.histogram import Histogram
from bayescli.core.groups import Unanswered
from bayescli.core.inference.diagnostics import diagnose
from bayescli.core.inference.run import Chains
from bayescli.core.model.fit import ModelFit, SolvedGroup, program_of
from bayescli.core.model.solving.integrated import ExactRow, TabulatedUnknown
from bayescli.core.model.solving.solution import DRAW_KINDS, ModelSolution, Route, SampledRows
from bayescli.core.numerics.axis import Axis, AxisTable
from bayescli.core.numerics.links import Interval
from bayescli.messages.inference import Trouble
from bayescli.read.arguments.statements import parse_statements
from bayescli.saved.document import State
from bayescli.saved.fields import finite, flag, saved_stride, texts
from bayescli.saved.scores import fingerprint_from, fingerprint_state, left_out_from, left_out_state

_LARGEST = np.finfo(float).max
"""Stands for infinity, which JSON lacks."""


def encode(fit: ModelFit) -> State:
    groups = {
        key: {"unanswered": group.cause} if isinstance(group, Unanswered) else _group_state(group)
        for key, group in fit.groups.items()
    }
    statements = [statement.text for statement in fit.statements]
    return {
        "statements": statements,
        "columns": fit.program.columns,
        "target": fit.target,
        "by": fit.by,
        "count": fit.count_column,
        "groups": groups,
    }


def decode(state: State) -> ModelFit:
    statements = parse_statements(texts(state["statements"]))
    groups = {
        key: Unanswered(str(group["unanswered"])) if "unanswered" in group else _group_from(group)
        for key, group in state["groups"].items()
    }
    if all(isinstance(group, Unanswered) for group in groups.values()):
        raise ValueError("no group has an answer")
    program, count = program_of(statements, texts(state["columns"])), state.get("count")
    return ModelFit(statements, program, state["target"], texts(state["by"]), groups, str(count) if count else None)


def _clipped(values: Any) -> Any:
    return np.ascontiguousarray(np.clip(values, -_LARGEST, _LARGEST))


def _unclipped(values: Any) -> Any:
    array = finite(values)
    return np.where(np.abs(array) == _LARGEST, np.copysign(np.inf, array), array)


def _group_state(group: SolvedGroup) -> State:
    solution, sampled = group.solution, group.solution.sampled()
    chains, every = sampled.chains.chains, saved_stride(sampled.chains.chains)
    reductions = {
        text: _clipped(own if len(own) == 1 else own.reshape(chains.shape[1:])[:, ::every].ravel())
        for text, own in group.reductions().items()
    }
    return {
        "rows": solution.names,
        "exact": {name: _exact_state(row) for name, row in solution.exact.items()},
        "draws": _clipped(chains[..., ::every]),
        "trouble": sampled.chains.trouble and sampled.chains.trouble.name,
        "kinds": list(sampled.kinds),
        "tail_indices": _clipped(sampled.tail_indexes),
        "supports": _clipped(sampled.supports),
        "pinned": _clipped(sampled.pinned),
        "labels": dict(group.labels),
        "reductions": reductions,
        "fingerprint": fingerprint_state(group.observations),
        "left_out": left_out_state(group.left_out),
        "method": solution.method,
        "facts": dict(solution.facts),
        "notes": list(solution.notes),
        "warnings": list(solution.warnings),
        "converged": solution.converged,
        "route": solution.route._asdict(),
    }


def _group_from(state: State) -> SolvedGroup:
    names, chains, kinds = texts(state["rows"]), _unclipped(state["draws"]), texts(state["kinds"])
    indexes, supports, pinned = (_unclipped(state[field]) for field in ("tail_indices", "supports", "pinned"))
    sizes = {len(names), len(chains), len(kinds), len(indexes), supports.shape[1], len(pinned)}
    if chains.ndim != 3 or len(sizes) > 1 or set(kinds) - DRAW_KINDS.keys():
        raise ValueError("the draws do not match the rows")
    trouble = state["trouble"] and Trouble[state["trouble"]]
    solution = ModelSolution(
        names,
        {name: _exact_from(row) for name, row in state["exact"].items()},
        cache(lambda: SampledRows(Chains(chains, diagnose(chains), trouble), kinds, indexes, supports, pinned)),
        str(state["method"]),
        Route(**state["route"]),
        dict(state["facts"]),
        texts(state["notes"]),
        texts(state["warnings"]),
        flag(state["converged"]),
    )
    reductions = {text: _unclipped(own) for text, own in state["reductions"].items()}
    if any(own.shape not in ((1,), (chains[0].size,)) for own in reductions.values()):
        raise ValueError("a sum or a mean does not match the draws")
    labels = {column: texts(own) for column, own in state["labels"].items()}
    scored = fingerprint_from(state.get("fingerprint")), left_out_from(state.get("left_out"))
    return SolvedGroup(solution, labels, lambda: reductions, *scored)


def _exact_state(row: ExactRow) -> State:
    if isinstance(row, TabulatedUnknown):
        axis, *rest = row.table
        return {
            "support": _clipped(row.support),
            "table": list(map(_clipped, (*axis, *rest))),
            "tail_index": min(row.tail_index, _LARGEST),
        }
    if isinstance(row, Histogram):
        return {"edges": row.edges, "masses": row.masses, "moments": list(row.moments)}
    assert isinstance(row, ManyValues)
    return {"values": _clipped(row.values), "chances": _clipped(row.chances[:, 0])}


def _exact_from(state: State) -> ExactRow:
    if "table" in state:
        centres, widths, *rest = map(_unclipped, state["table"])
        table = AxisTable(Axis(centres, widths), *rest)
        return TabulatedUnknown(Interval(*_unclipped(state["support"])), table, float(_unclipped(state["tail_index"])))
    if "edges" in state:
        return Histogram(finite(state["edges"]), finite(state["masses"]), *np.array(state["moments"], dtype=float))
    return on_values(_unclipped(state["values"]), finite(state["chances"]))
