"""--where, on the groups of a saved result."""

from __future__ import annotations

from itertools import compress
from typing import TYPE_CHECKING

from bayescli.cli.options import Files
from bayescli.core.statistics import KEY_SEPARATOR, UNGROUPED, group_labels
from bayescli.errors import BayesError, suggestion
from bayescli.text import listing

if TYPE_CHECKING:
    from bayescli.cli.jobs.learning import AnyFit
    from bayescli.core.conjugate.family import Updated
    from bayescli.core.conjugate.fit import ConjugateFit
    from bayescli.core.inference.settings import SamplerSettings


def picked(fit: AnyFit, options: Files) -> AnyFit:
    if not options.where:
        return fit
    return fit.of_groups(picked_keys(fit.group_keys(), fit.measured.settings.get("by", []), options))


def picked_keys(keys: list[str], by: list[str], options: Files) -> list[str]:
    options.waive("where")
    return _matching(keys, by, options.where) if options.where else keys


def picked_and_solved(
    fit: ConjugateFit, options: Files, sampling: SamplerSettings, patient: bool = False
) -> tuple[ConjugateFit, Updated]:
    """A prior that is learned from the groups still rests on all of them, so all are kept."""
    part = picked(fit, options)
    if part is fit or not fit.learns_prior():
        return part, part.solved(sampling, patient)
    from bayescli.core.conjugate.adjusted import SomeGroups

    return fit, SomeGroups(fit.solved(sampling, patient), part.statistics)


def _matching(keys: list[str], by: list[str], conditions: list[str]) -> list[str]:
    """A condition is on a column that made the groups, or on `group`, their whole label."""
    from bayescli.read.tables.cells import column_key
    from bayescli.read.tables.conditions import parse_condition

    if keys in ([], [UNGROUPED]):
        raise BayesError("--where picks groups of a saved result, and this one has none")
    parts = [key.split(KEY_SEPARATOR) for key in keys]
    columns = {"group": group_labels(keys)}
    columns |= {column_key(name): ["".join(part[at : at + 1]) for part in parts] for at, name in enumerate(by)}
    kept = [True] * len(keys)
    for text in conditions:
        condition = parse_condition(text, lambda name: column_key(name) in columns)
        if not condition.operator:
            raise BayesError(f"--where needs COLUMN=VALUE; not {text}")
        if column_key(condition.column) not in columns:
            cure = suggestion(condition.column, [*by, "group"])
            raise BayesError(f"the saved result's groups have no column '{condition.column}' for --where; {cure}")
        kept = [was and matches for was, matches in zip(kept, condition.matches(columns[column_key(condition.column)]))]
    if not any(kept):
        raise BayesError(f"--where leaves none of the saved result's groups, which are {listing(group_labels(keys))}")
    return list(compress(keys, kept))
