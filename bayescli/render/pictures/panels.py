"""A result's rows sorted into quantities, so that no axis holds unlike ones."""

import re
from collections.abc import Sequence

from bayescli.core.posterior import Posterior
from bayescli.figure import Curves, Figure, Forest, Panels, Plot, as_panels
from bayescli.render.pictures.densities import chances_in_words, densities, shading_in_words
from bayescli.render.pictures.forests import drawable, forest
from bayescli.result import Result
from bayescli.text import counted

MOST_WIDE, MOST_SMALL = 6, 12
_INDEXED = re.compile(r"(.+?)(\[.*\]|(\.\d+)+)")
"""As a model writes it, a[x], or as Stan does, a.1."""


def picture(result: Result) -> Figure:
    """Without a figure of its own, a result's rows are alike; but with groups, only those of one name are."""
    if result.figure:
        return result.figure()
    if result.groups is None or result.quantity:
        return forest(result, range(len(result.names)), result.quantity)
    return by_name(result)


def by_name(result: Result) -> Figure:
    quantities = _rows_by_name(result, result.names)
    labels = [group or "" for group in result.groups or result.names]
    return _wide([forest(result, rows, name, labels) for name, rows in (quantities or {"": []}).items()])


def _rows_by_name(result: Result, names: Sequence[str]) -> dict[str, list[int]]:
    quantities: dict[str, list[int]] = {}
    for row in drawable(result, range(len(names))):
        quantities.setdefault(names[row], []).append(row)
    return quantities


def with_quantities(figure: Figure, added: Result, posterior: Posterior, names: Sequence[str]) -> Panels:
    """A further panel for each of the names, which are those of the added rows."""
    plots = [
        forest(added, rows, name) if rows[1:] else densities(added, {rows[0]: posterior.marginal(rows[0])}, name)
        for name, rows in _rows_by_name(added, names).items()
    ]
    panels = as_panels(figure)
    return panels._replace(wide=[*panels.wide, *plots[:MOST_SMALL]])


def _wide(forests: Sequence[Forest]) -> Panels:
    shown = list(forests[:MOST_WIDE])
    if left := len(forests) - len(shown):
        shown[-1] = shown[-1]._replace(caption=f"{shown[-1].caption}; {_left_out(left)}")
    return Panels(shown)


def _left_out(count: int) -> str:
    return f"{counted(count, 'more quantity is', 'more quantities are')} not drawn"


def unknowns(result: Result, posterior: Posterior) -> Figure:
    """A forest for each indexed name, and a small panel for each single one."""
    indexed: dict[str, list[int]] = {}
    singles = []
    for row in drawable(result, range(len(result.names))):
        if match := _INDEXED.fullmatch(result.names[row]):
            indexed.setdefault(match[1], []).append(row)
        else:
            singles.append(row)
    if not indexed and len(singles) < 2:
        return densities(result, {row: posterior.marginal(row) for row in singles or [0]}, result.names[0])
    forests = _wide([forest(result, rows, name) for name, rows in indexed.items()])
    return with_singles(forests.wide, result, posterior, singles)


def with_singles(wide: Sequence[Plot], result: Result, posterior: Posterior, rows: Sequence[int]) -> Panels:
    """These rows each get a small density, or where they have none a forest of their own."""
    rows, small, others = drawable(result, rows), [], list(wide)
    for row in rows[:MOST_SMALL]:
        plot = densities(result, {row: posterior.marginal(row)}, result.names[row])
        if isinstance(plot, Curves):
            small.append(plot._replace(caption=chances_in_words(result, row)))
        else:
            others.append(plot)
    rest = f"; {_left_out(len(rows) - MOST_SMALL)}" if len(rows) > MOST_SMALL else ""
    chances = ", with the probability of each" if result.regions else ""
    return Panels(others, small, shading_in_words(result) + chances + rest)


def shrunken(result: Result, posterior: Posterior, x_label: str) -> Figure:
    """Groups beside their raw rates, and the rows that belong to no group apart from them."""
    assert result.groups
    members = [row for row, group in enumerate(result.groups) if group is not None]
    shared = [row for row, group in enumerate(result.groups) if group is None]
    return with_singles([forest(result, members, x_label, with_raw=True)], result, posterior, shared)
