"""--derive, for the result of any command that has joint draws."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial

import numpy as np

from bayescli.cli.jobs.results import result_of
from bayescli.cli.jobs.settings import questions_of, sampling_of
from bayescli.cli.options import Deriving
from bayescli.core.after.derived import Derived, DrawnRow, RowIndex, derive, full_name
from bayescli.core.distributions.symmetric import Point
from bayescli.core.inference.diagnostics import RHAT_LIMIT
from bayescli.core.posterior import Posterior
from bayescli.errors import BayesError
from bayescli.figure import Figure
from bayescli.read.arguments.derivations import parse_derivations
from bayescli.render.explanations.derived import explain_derived, intervals_in_words
from bayescli.result import Column, LabelledDraws, Result, as_list
from bayescli.text import listing

_NO_DRAWS = "--derive needs joint draws, and this result has none"


def with_derived(result: Result, options: Deriving) -> Result:
    """The new rows come last, and the others stay as they are."""
    if "median" in result.columns and np.isnan(result.columns["median"]).all():
        # A state or a stream that is still too short must go on.
        return replace(result, warnings=[*result.warnings, "there is no posterior yet, so nothing is derived"])
    if result.draws is None:
        raise BayesError(f"{_NO_DRAWS}: it is a mode, or a weighted grid")
    drawn, questions = result.draws(), questions_of(options)
    if np.isnan(result.columns.get("ess_bulk", [0.0])).all():
        # Counted values lie in runs, which would pass for a chain that is stuck.
        drawn = drawn._replace(chains=sampling_of(options).random().permutation(drawn.chains, axis=2))
    index = _index(result, drawn)
    derived = derive(parse_derivations(options.derive or [], list(index.names)), index)
    for own in derived.rows:
        if result.groups_overlap and len({source.group for source in own.sources}) > 1:
            raise own.statement.error("these groups rest on the same observations, and their draws are not joint")

    rows = [*((own.row.group, own.row.name) for own in derived.rows), *derived.without_draws]
    labels, count = [full_name(*row) for row in rows], len(derived.rows)
    parts = [*(own.marginal for own in derived.rows), *(Point(np.full(1, np.nan)) for _ in derived.without_draws)]
    posterior = Posterior(labels, parts)
    added = result_of(result.command, posterior, questions)
    whole = _appended(result, added, rows)
    chains = [drawn.chains, *(own.row.chains[None] for own in derived.rows)]
    whole.draws = lambda: LabelledDraws(drawn.labels + labels[:count], np.vstack(chains))
    whole.explanation = partial(_steps, result, derived, added)
    whole.figure = partial(_figure, result, added, posterior, [name for _, name in rows])

    if count and result.facts.get("method") != "sampled":
        whole.notes.append(f"For {listing(labels[:count])}, the figures are of {drawn.chains[0].size:,} joint draws.")
    if "lower" in result.view.hidden:
        whole.notes += intervals_in_words(added, count, questions.level)
    if labels[count:]:
        whole.warnings.append(f"{listing(labels[count:])} would need a row that is null or absent")
    if (np.asarray(added.columns.get("rhat", [])) >= RHAT_LIMIT).any():
        whole.warnings.append("the chains disagree on a derived row (see rhat); fit again with a larger --ess")
    return whole


def _index(result: Result, drawn: LabelledDraws) -> RowIndex:
    """The draws are those of the rows that are not null, in order."""
    rows = list(zip(result.groups or [None] * len(result.names), result.names))
    median, mean, sd = (np.asarray(result.columns[name], dtype=float) for name in ("median", "mean", "sd"))
    has_draws = ~np.isnan(median) | (len(drawn.labels) == len(rows))
    if has_draws.sum() != len(drawn.labels):
        raise BayesError(f"{_NO_DRAWS} for some of its rows")
    pinned = np.select([np.isnan(mean), np.isnan(sd)], [1, 2], np.inf)
    found = [DrawnRow(*rows[row], chains, pinned[row]) for row, chains in zip(np.flatnonzero(has_draws), drawn.chains)]
    return RowIndex(found, [rows[row] for row in np.flatnonzero(~has_draws)])


def _appended(result: Result, added: Result, rows: list[tuple[str | None, str]]) -> Result:
    """A column that only one side has is empty by design in the other."""
    before, after = len(result.names), len(added.names)
    columns, inapplicable = {}, {}
    for name in result.columns | added.columns:
        columns[name] = _joined(result.columns.get(name, np.full(before, np.nan)), added.columns.get(name), after)
        earlier = result.inapplicable.get(name, np.full(before, name not in result.columns))
        inapplicable[name] = np.r_[earlier, np.full(after, name not in added.columns)]
    last_of_group = {group: row for row, group in enumerate(result.groups or [])}
    for name in result.group_facts:
        for row, (group, _) in enumerate(rows, before):
            if group in last_of_group and name in columns:
                columns[name][row], inapplicable[name][row] = columns[name][last_of_group[group]], False
    return replace(
        result,
        names=result.names + [name for _, name in rows],
        groups=None if result.groups is None else [*result.groups, *(group for group, _ in rows)],
        columns=columns,
        inapplicable=inapplicable,
        notes=result.notes + added.notes,
        warnings=result.warnings.copy(),
    )


def _joined(first: Column, second: Iterable[float] | None, size: int) -> Column:
    if isinstance(first, list):
        return [*as_list(first), *(second if second is not None else [None] * size)]
    return np.concatenate([first, np.full(size, np.nan) if second is None else np.array(second)])


def _figure(result: Result, added: Result, posterior: Posterior, names: list[str]) -> Figure:
    from bayescli.render.pictures.panels import picture, with_quantities

    return with_quantities(picture(result), added, posterior, names)


def _steps(result: Result, derived: Derived, added: Result) -> list[str]:
    return [*result.explanation(), *explain_derived(derived.rows, as_list(added.columns["median"]))]
