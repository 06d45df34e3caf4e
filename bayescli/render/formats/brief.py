"""What people are shown of a result: the rows and columns that answer the question, and the rest in a few words."""

import math
from collections import Counter
from collections.abc import Collection
from typing import NamedTuple

from bayescli.render.formats.cells import DEFAULT_DIGITS, is_text, printable_cells, rounded_table, widest
from bayescli.result import LABELS, Result, Value, as_list
from bayescli.text import counted, listing, percent, printable, show

GAP, TIGHT_GAP = 2, 1
"""Spaces between columns. They close up if the table would not fit otherwise."""
_ROOM = 80
"""Columns are chosen for this width whatever the terminal's, so that everyone sees the same table."""
_MOST_EFFECTS = 20
_MOST_GROUP_LINES = 20
_ESTIMATES = ("mean", "median")
_DIAGNOSTICS = ("mcse", "ess_bulk", "ess_tail", "rhat")
_ONLY_ON_REQUEST = ("log10_bayes_factor", "elpd_loo", "elpd_loo_se", "log_likelihood_at")
"""Facts that no result has unless they were asked for, so that no lack of room hides them."""


class Brief(NamedTuple):
    cells: dict[str, list[str]]
    textual: set[str]
    """The columns that are aligned to the left."""
    folded: str
    """A sentence that counts the rows left out, if any are."""
    facts: dict[str, str]
    group_facts: dict[str, dict[str, str]]


def brief_of(whole: Result, digits: int | None) -> Brief:
    if whole.picked is not None:
        cells = rounded_table(whole, whole.picked, digits)
        return Brief(cells, _textual(whole), "", _facts(whole, {}, digits), {})
    result, folded = _with_effects_folded(whole)
    shared, of_groups = _facts_of_groups(result, digits)
    hidden = _hidden(result) | set(shared) | {name for facts in of_groups.values() for name in facts}
    cells = rounded_table(result, [name for name in result.table() if name not in hidden], digits)
    cells = _fitted(_in_order(result, cells | _captions(result, digits)), result)
    facts = _facts(result, shared, digits)
    facts = {name: text for name, text in facts.items() if name in result.view.asked or name not in result.view.hidden}
    facts |= _diagnostics(whole)
    return Brief(cells, _textual(result), folded, facts, of_groups)


def _textual(result: Result) -> set[str]:
    return {name for name, column in result.table().items() if is_text(column)}


def _with_effects_folded(result: Result) -> tuple[Result, str]:
    """The terms with the most effects go first, until few enough are left."""
    terms = result.view.effects()
    sizes = Counter(terms[name] for name in result.names if name in terms) if terms else Counter()
    folded: dict[str, int] = {}
    for term, size in sizes.most_common():
        if sizes.total() - sum(folded.values()) > _MOST_EFFECTS:
            folded[term] = size
    kept = [row for row, name in enumerate(result.names) if terms.get(name) not in folded] if folded else []
    if not kept:
        return result, ""
    counts = listing(f"{counted(size, 'row')} of {printable(term)}[...]" for term, size in folded.items())
    return result.take(kept), f"and {counts}; --columns all shows them"


def _facts_of_groups(result: Result, digits: int | None) -> tuple[dict[str, Value], dict[str, dict[str, str]]]:
    """Columns that would repeat a group's one value in all its rows: those alike in all groups, and the others."""
    names = [name for name in result.group_facts if name in result.columns and name not in result.view.hidden]
    if not names or result.groups is None:
        return {}, {}
    shared = {name: result.facts[name] for name in names if name in result.facts and name not in result.view.asked}
    rows = {group: row for row, group in enumerate(result.groups) if group is not None}
    if len(rows) > _MOST_GROUP_LINES or len(rows) == len(result.groups) - result.groups.count(None):
        return shared, {}
    cells = rounded_table(result.take(list(rows.values())), [name for name in names if name not in shared], digits)
    lines = {
        printable(group): {name: column[row] or "-" for name, column in cells.items()} for row, group in enumerate(rows)
    }
    return shared, lines if cells else {}


def _hidden(result: Result) -> set[str]:
    hidden = {*result.view.hidden, "mcse"}
    if not _has_poor_draws(result):
        hidden.update(_DIAGNOSTICS)
    if _lacks_a_mean(result):
        hidden.discard("median")
    if "mean" in result.columns:
        hidden.update(name for name in ("mle", "se") if all(map(math.isnan, result.columns.get(name, ()))))
    if result.groups is not None and len(set(result.names)) == 1:
        hidden.add("name")
    return hidden - set(result.view.asked)


def _lacks_a_mean(result: Result) -> bool:
    """Then the median is that row's only estimate."""
    if "mean" in result.view.hidden or not all(name in result.columns for name in _ESTIMATES):
        return False
    means, medians = (as_list(result.columns[name]) for name in _ESTIMATES)
    return any(math.isnan(mean) and not math.isnan(median) for mean, median in zip(means, medians))


def _has_poor_draws(result: Result) -> bool:
    return result.view.poor_draws or not result.converged


def _diagnostics(result: Result) -> dict[str, str]:
    """The worst over all the rows, shown or not."""
    sizes, rhats = (
        [value for name in names for value in as_list(result.columns.get(name, [])) if not math.isnan(value)]
        for names in (("ess_bulk", "ess_tail"), ("rhat",))
    )
    if not (sizes and rhats):
        return {}
    return {"least ess": f"{min(sizes):,.0f}", "greatest rhat": f"{max(rhats):.3f}"}


def _captions(result: Result, digits: int | None) -> dict[str, list[str]]:
    captions = result.view.captions(digits)
    rows = list(zip(result.groups or [None] * len(result.names), result.names)) if captions else []
    return {
        heading: printable_cells([texts.get(row, "-") for row in rows])
        for heading, texts in captions.items()
        if heading not in result.view.asked
    }


def _in_order(result: Result, cells: dict[str, list[str]]) -> dict[str, list[str]]:
    return {name: cells[name] for name in (*LABELS, *result.view.leading, *cells) if name in cells}


def _fitted(cells: dict[str, list[str]], result: Result) -> dict[str, list[str]]:
    """Without as many of the spare columns as it takes to fit."""
    widths = {name: max(len(name), widest(column)) for name, column in cells.items()}
    needed = {*result.view.asked, *_ONLY_ON_REQUEST, *(["median"] if _lacks_a_mean(result) else [])}
    spare = [*((name,) for name in reversed(result.group_facts)), *result.view.spare]
    for names in spare:
        if width_of(widths.values(), TIGHT_GAP if names in result.view.spare[-1:] else GAP) > _ROOM:
            widths = {name: width for name, width in widths.items() if name not in names or name in needed}
    return {name: cells[name] for name in widths}


def width_of(widths: Collection[int], gap: int) -> int:
    return sum(widths) + gap * (len(widths) - 1)


def _facts(result: Result, shared: dict[str, Value], digits: int | None) -> dict[str, str]:
    """Those that the lead and the columns have not already told."""
    shown = {}
    for name, value in result.facts.items():
        is_told = name in result.lead or (name in result.columns and name not in shared) or name == "level"
        if is_told or value is None or (name == "rows_dropped" and not value):
            continue
        if name == "interval":
            kind = {"eti": "equal-tailed", "hdi": "highest-density"}.get(str(value), value)
            shown[name] = f"{percent(result.level(), 12)} {kind}"
        elif isinstance(value, str):
            shown[name] = printable(value)
        elif not math.isnan(value):
            shown[name] = show(value, digits or DEFAULT_DIGITS)
    return shown
