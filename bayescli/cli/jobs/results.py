"""From a posterior to a Result, and what every job adds to it."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from bayescli.core.numerics.arrays import Array
from bayescli.core.posterior import Posterior, Questions
from bayescli.core.statistics import UNGROUPED, group_labels
from bayescli.figure import Figure
from bayescli.messages import draws as messages
from bayescli.result import Column, Result
from bayescli.text import listing

if TYPE_CHECKING:
    from bayescli.core.inference.run import SamplerSettings
    from bayescli.read.tables.table import Table

_MOST_CURVES = 6


def result_of(
    command: str, posterior: Posterior, questions: Questions, sampling: SamplerSettings | None = None
) -> Result:
    columns, limited = posterior.answers(questions)
    facts = dict(posterior.facts, level=questions.level, interval=questions.interval, method=posterior.method)
    result = Result(command, posterior.names, dict(columns), facts, posterior.groups, converged=posterior.converged)
    result.notes, result.warnings = posterior.notes.copy(), posterior.warnings.copy()
    told = " ".join(result.notes)
    for name, words in (("mean", "no mean"), ("sd", "no finite sd"), ("map", "no unique mode")):
        absent = np.isnan(columns[name]) & ~np.isnan(columns["median"]) if name in columns else np.zeros(0, bool)
        absent = absent & ~np.isnan(columns["mean"]) if name == "sd" else absent
        absent = absent & ~limited[name] if name in limited else absent
        if absent.any() and not (name == "map" and name in posterior.columns):
            labels = result.row_labels()
            if rows := [labels[row] for row in np.flatnonzero(absent).tolist() if f"{labels[row]} has" not in told]:
                result.notes.append(f"{listing(rows)} {'has' if len(rows) == 1 else 'have'} {words}.")
    result.notes += _limits_of_draws(result, limited)
    if not posterior.converged:
        result.warnings.append("the sampler did not converge, so these figures are unreliable; see ess and rhat")
    if sampling and len(posterior.names):
        result.draws = _draws(result, posterior, sampling)
    return result


def _limits_of_draws(result: Result, limited: dict[str, Array]) -> list[str]:
    if not any(rows.any() for rows in limited.values()):
        return []
    labels, nothing = np.array(result.row_labels()), np.zeros(len(result.names), dtype=bool)
    mean, sd, probability = (limited.get(name, nothing) for name in ("mean", "sd", "probability"))
    moments = {"mean or sd": mean, "sd": sd & ~mean}
    notes = [messages.unpinned(moment, labels[rows].tolist()) for moment, rows in moments.items() if rows.any()]
    if probability.any():
        notes.append(messages.unresolved(labels[probability].tolist()))
    return notes


def _draws(result: Result, posterior: Posterior, sampling: SamplerSettings) -> Callable[[], dict[str, Column]] | None:
    joint = posterior.draws
    if joint is None:
        return None

    def table() -> dict[str, Column]:
        chains = joint(sampling.random())
        numbers = np.repeat(np.arange(1, chains.shape[1] + 1), chains.shape[2])
        return {"chain": numbers} | dict(zip(result.row_labels(), chains.reshape(len(chains), -1)))

    return table


def overlaid(result: Result, posterior: Posterior, x_label: str) -> None:
    """Draw a few rows as densities on one axis; more keep the default, a forest plot."""

    def figure() -> Figure:
        from bayescli.render.pictures.figures import densities

        return densities(
            result, {label: posterior.marginal(row) for row, label in enumerate(result.row_labels())}, x_label
        )

    if 0 < len(result.names) <= _MOST_CURVES and not np.isnan(result.columns["median"]).any():
        result.figure = figure


def note_reading(result: Result, table: Table | None, uses: bool = True) -> Result:
    """Say how the input was read, and what was left out."""
    if table is not None:
        result.facts |= {"read": table.described(uses), "rows_dropped": table.rows_dropped}
        result.lead = {"read": table.described(uses)} | result.lead
        result.warnings = table.warnings + result.warnings
    return result


def stacked(results: dict[str, Result]) -> Result:
    """One result from one for each group. Facts that differ between the groups become columns."""
    first, *_ = results.values()
    if list(results) == [UNGROUPED]:
        return first
    parts = dict(zip(group_labels(list(results)), results.values()))
    whole = Result(first.command, [name for part in parts.values() for name in part.names], {}, {}, lead=first.lead)
    whole.groups = [label for label, part in parts.items() for _ in part.names]
    for name in dict.fromkeys(name for part in parts.values() for name in part.columns):
        whole.columns[name] = np.concatenate(
            [part.columns.get(name, [np.nan] * len(part.names)) for part in parts.values()]
        )
    for name, value in first.facts.items():
        values = [part.facts.get(name) for part in parts.values() for _ in part.names]
        if all(other == value for other in values):
            whole.facts[name] = value
        else:
            whole.columns[name] = values if any(isinstance(v, str) for v in values) else np.array(values, dtype=float)
    whole.notes = list(dict.fromkeys(note for part in parts.values() for note in part.notes))
    whole.warnings = [f"{label}: {warning}" for label, part in parts.items() for warning in part.warnings]
    whole.verdict = "\n".join(f"{label}: {part.verdict}" for label, part in parts.items() if part.verdict)
    whole.converged = all(part.converged for part in parts.values())
    whole.explanation = lambda: [f"Every group is worked out alike. For {next(iter(parts))}:", *first.explanation()]
    return whole
