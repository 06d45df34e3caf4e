"""From a posterior to a Result, and what every job adds to it."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from itertools import compress
from typing import TYPE_CHECKING

import numpy as np

from bayescli.core.groups import Unanswered, answered
from bayescli.core.joint_draws import side_by_side
from bayescli.core.numerics.arrays import Array
from bayescli.core.posterior import Posterior
from bayescli.core.statistics import UNGROUPED, group_labels
from bayescli.core.summary import Questions
from bayescli.figure import Figure
from bayescli.messages import draws as messages
from bayescli.messages import fits as fit_messages
from bayescli.result import LabelledDraws, Result
from bayescli.text import listing

if TYPE_CHECKING:
    from bayescli.core.inference.settings import SamplerSettings
    from bayescli.read.tables.table import Table

PARAMETER_COLUMNS = ("alpha", "beta", "shape", "rate")
_MOST_CURVES = 6
_SETTINGS = ("level", "interval", "method", "formula", "family", "model", "prior", "control")
"""Facts about how the work was done, which hold for the whole result even if some groups have no answer."""


def result_of(
    command: str, posterior: Posterior, questions: Questions, sampling: SamplerSettings | None = None
) -> Result:
    columns, limited = posterior.answers(questions)
    facts = dict(posterior.facts, level=questions.level, interval=questions.interval, method=posterior.method)
    result = Result(command, posterior.names, dict(columns), facts, posterior.groups, converged=posterior.converged)
    result.notes, result.warnings = posterior.notes.copy(), posterior.warnings.copy()
    result.group_facts = posterior.group_facts if posterior.groups else ()
    result.regions = questions.regions()
    result.notes += _missing_figures(result, posterior, limited)
    result.notes += _limits_of_draws(result, limited)
    if not posterior.converged:
        result.warnings.append("the sampler did not converge, so these figures are unreliable; see ess and rhat")
    if sampling and posterior.draws and posterior.names:
        result.draws = partial(_draws, result, posterior.draws, sampling)
    return result


def _missing_figures(result: Result, posterior: Posterior, limited: dict[str, Array]) -> list[str]:
    """Notes on what a distribution lacks, as against what its draws could not pin down."""
    null = {name: np.isnan(result.columns[name]) for name in ("median", "mean", "sd", "map")}
    lacking = {"no mean": ("mean", null["mean"]), "no finite sd": ("sd", null["sd"] & ~null["mean"])}
    if "map" not in posterior.columns:
        lacking["no unique mode"] = "map", null["map"]
    notes = []
    for words, (name, rows) in lacking.items():
        absent = rows & ~null["median"] & ~limited.get(name, np.False_)
        if absent.any():
            labels = list(compress(result.row_labels(), absent))
            notes.append(f"{listing(labels)} {'has' if len(labels) == 1 else 'have'} {words}.")
    return notes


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


def _draws(result: Result, joint: Callable[[np.random.Generator], Array], sampling: SamplerSettings) -> LabelledDraws:
    """Rows that are null have no draws."""
    chains = joint(sampling.random())
    drawn = np.asarray(~np.isnan(chains).all(axis=(1, 2)))
    return LabelledDraws(list(compress(result.row_labels(), drawn)), chains if drawn.all() else chains[drawn])


def overlaid(result: Result, posterior: Posterior, x_label: str) -> None:
    """Draw a few rows as densities on one axis; more keep the default, a forest plot."""

    def figure() -> Figure:
        from bayescli.render.pictures.densities import densities

        return densities(result, {row: posterior.marginal(row) for row in range(len(posterior.names))}, x_label)

    result.quantity = x_label
    if 0 < len(result.names) <= _MOST_CURVES and not np.isnan(result.columns["median"]).any():
        result.figure = figure


def apart(result: Result, posterior: Posterior) -> None:
    """Draw each name on an axis of its own."""

    def figure() -> Figure:
        from bayescli.render.pictures.panels import unknowns

        return unknowns(result, posterior)

    result.figure = figure


def note_reading(result: Result, table: Table | None, uses: bool = True) -> Result:
    """Say how the input was read, and what was left out."""
    if table is not None:
        result.facts |= {"read": table.described(uses), "rows_dropped": table.rows_dropped}
        result.lead = {"read": table.described(uses)} | result.lead
        result.warnings = table.warnings + result.warnings
    return result


def explaining_null(result: Result, null: str | None) -> Result:
    """Add the Bayes factor against this point, if one was named, to the explanation."""
    steps = result.explanation

    def explanation() -> list[str]:
        from bayescli.render.explanations.bayes_factor import against_point

        return [*steps(), *against_point(result, null or "")]

    result.explanation = explanation if null else steps
    return result


def hold_to_effective_size(result: Result, wanted: int) -> None:
    """For saved draws, which cannot be added to."""
    sizes = np.fmin(result.columns.get("ess_bulk", np.inf), result.columns.get("ess_tail", np.inf))
    if (sizes < wanted).any():
        result.converged = False
        result.warnings.append(
            f"the saved draws give an effective size of only {np.nanmin(sizes):.0f}; fit again with --ess {wanted}"
        )


def stacked(results: Mapping[str, Result | Unanswered]) -> Result:
    """One result from one for each group. Facts that differ between the groups become columns."""
    labelled = dict(zip(group_labels(list(results)), results.values()))
    found = answered(labelled)
    first_label, first = next(iter(found.items()))
    if list(results) == [UNGROUPED]:
        return first
    parts = {label: _nulls(part, first) if isinstance(part, Unanswered) else part for label, part in labelled.items()}
    whole = Result(first.command, [name for part in parts.values() for name in part.names], {}, {}, lead=first.lead)
    whole.groups = [label for label, part in parts.items() for _ in part.names]
    for name in dict.fromkeys(name for part in parts.values() for name in part.columns):
        whole.columns[name] = np.concatenate(
            [part.columns.get(name, [np.nan] * len(part.names)) for part in parts.values()]
        )
    for name in dict.fromkeys(name for part in found.values() for name in part.facts):
        value = first.facts.get(name)
        voters = found if name in _SETTINGS else parts
        values = [part.facts.get(name) for part in parts.values() for _ in part.names]
        if all(part.facts.get(name) == value for part in voters.values()):
            whole.facts[name] = value
        elif name not in whole.columns:
            whole.columns[name] = values if any(isinstance(v, str) for v in values) else np.array(values, dtype=float)
            whole.group_facts += (name,)
    whole.view = first.view._replace(
        effects=lambda: {name: term for part in found.values() for name, term in part.view.effects().items()},
        poor_draws=any(part.view.poor_draws for part in found.values()),
    )
    whole.regions, whole.quantity = first.regions, first.quantity
    whole.notes = list(dict.fromkeys(note for part in parts.values() for note in part.notes))
    whole.warnings = [f"{label}: {warning}" for label, part in parts.items() for warning in part.warnings]
    whole.verdict = "\n".join(f"{label}: {part.verdict}" for label, part in parts.items() if part.verdict)
    whole.converged = all(part.converged for part in parts.values())
    whole.explanation = lambda: [f"Every group is worked out alike. For {first_label}:", *first.explanation()]
    if all(part.draws for part in found.values()):
        whole.draws = partial(_stacked_draws, found)
    return whole


def _nulls(group: Unanswered, like: Result) -> Result:
    return Result(like.command, list(group.rows or like.names), {}, {}, warnings=[fit_messages.left_null(group.cause)])


def _stacked_draws(parts: dict[str, Result]) -> LabelledDraws:
    drawn = {group: part.draws() for group, part in parts.items() if part.draws}
    labels = [f"{group}.{label}" for group, draws in drawn.items() for label in draws.labels]
    return LabelledDraws(labels, side_by_side([draws.chains for draws in drawn.values()]))
