"""--derive, for the result of any command that has joint draws."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cache, partial

import numpy as np

from bayescli.cli.jobs.results import result_of
from bayescli.cli.jobs.settings import questions_of, sampling_of
from bayescli.cli.options import Deriving
from bayescli.core.after.derived import Derived, DrawnRow, RowIndex, derive
from bayescli.core.distributions.marginal import Marginal
from bayescli.core.distributions.symmetric import Point
from bayescli.core.posterior import Posterior
from bayescli.errors import BayesError
from bayescli.read.arguments.derivations import parse_derivations
from bayescli.render.explanations.derived import explain_derived
from bayescli.result import Column, LabelledDraws, Result, as_list
from bayescli.text import listing

_SUMMARY_ONLY = "--derive needs joint draws, and this result has none"


def with_derived(result: Result, options: Deriving) -> Result:
    """The new rows come last, and the others stay as they are."""
    if result.draws is None:
        raise BayesError(f"{_SUMMARY_ONLY}: it is a mode, a weighted grid, or too early for a posterior")
    drawn = result.draws()
    index = _index(result, drawn)
    derived = derive(parse_derivations(options.derive or [], index.names()), index)
    for own in derived.rows:
        if result.groups_overlap and len({source.group for source in own.sources}) > 1:
            raise own.statement.error("these groups rest on the same observations, and their draws are not joint")
    added = result_of(result.command, _posterior(derived, result.groups is not None), questions_of(options))
    whole = _appended(result, added)

    chains = [drawn.chains, *(own.row.chains[None] for own in derived.rows)]
    labels = [".".join(filter(None, own.row[:2])) for own in derived.rows]
    whole.draws = cache(lambda: LabelledDraws(drawn.labels + labels, np.vstack(chains)))
    whole.explanation = partial(_steps, result, derived, added)
    if derived.rows and result.facts.get("method") != "sampled":
        whole.notes.append(f"For {listing(labels)}, the figures are of {drawn.chains[0].size:,} joint draws.")
    if empty := [".".join(filter(None, row)) for row in derived.without_draws]:
        whole.warnings.append(f"{listing(empty)} would need a row that is null or absent")
    sizes = np.fmin(added.columns.get("ess_bulk", np.inf), added.columns.get("ess_tail", np.inf))
    if "ess" in vars(options) and (sizes < sampling_of(options).ess / 2).any():
        whole.warnings.append(
            f"a derived row has an effective size of only {np.nanmin(sizes):.0f}; raise the fit's --ess"
        )
    return whole


def _index(result: Result, drawn: LabelledDraws) -> RowIndex:
    """The draws are those of the rows that are not null, in order."""
    rows = list(zip(result.groups or [None] * len(result.names), result.names))
    median, mean, sd = (np.asarray(result.columns[name], dtype=float) for name in ("median", "mean", "sd"))
    has_draws = ~np.isnan(median) | (len(drawn.labels) == len(rows))
    if has_draws.sum() != len(drawn.labels):
        raise BayesError(f"{_SUMMARY_ONLY} for some of its rows")
    pinned = np.select([np.isnan(mean), np.isnan(sd)], [1, 2], np.inf)
    found = [DrawnRow(*rows[row], chains, pinned[row]) for row, chains in zip(np.flatnonzero(has_draws), drawn.chains)]
    return RowIndex(found, [rows[row] for row in np.flatnonzero(~has_draws)])


def _posterior(derived: Derived, grouped: bool) -> Posterior:
    rows = [*((own.row.group, own.row.name) for own in derived.rows), *derived.without_draws]
    parts: list[Marginal] = [own.marginal for own in derived.rows]
    parts += [Point(np.full(1, np.nan)) for _ in derived.without_draws]
    return Posterior([name for _, name in rows], parts, groups=[group for group, _ in rows] if grouped else None)


def _appended(result: Result, added: Result) -> Result:
    """A column that only one side has is empty by design in the other."""
    before, after = len(result.names), len(added.names)
    columns, inapplicable = {}, {}
    for name in result.columns | added.columns:
        columns[name] = _joined(result.columns.get(name, np.full(before, np.nan)), added.columns.get(name), after)
        earlier = result.inapplicable.get(name, np.full(before, name not in result.columns))
        inapplicable[name] = np.r_[earlier, np.full(after, name not in added.columns)]
    return replace(
        result,
        names=result.names + added.names,
        groups=None if result.groups is None else [*result.groups, *(added.groups or [])],
        columns=columns,
        inapplicable=inapplicable,
        notes=result.notes + added.notes,
        warnings=result.warnings.copy(),
    )


def _joined(first: Column, second: Iterable[float] | None, size: int) -> Column:
    if isinstance(first, list):
        return [*as_list(first), *(second if second is not None else [None] * size)]
    return np.concatenate([first, np.full(size, np.nan) if second is None else np.array(second)])


def _steps(result: Result, derived: Derived, added: Result) -> list[str]:
    return [*result.explanation(), *explain_derived(derived.rows, as_list(added.columns["median"]))]
