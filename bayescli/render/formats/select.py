"""Values picked from a result by key, for --get and --require."""

import operator
from itertools import compress
from typing import NamedTuple

from bayescli.errors import BayesError, suggestion
from bayescli.render.formats.cells import full_cells, is_text
from bayescli.result import Column, Result, as_list

RELATIONS = {"<=": operator.le, ">=": operator.ge, "<": operator.lt, ">": operator.gt}


class Requirement(NamedTuple):
    key: str
    relation: str
    bound: float

    def failures(self, result: Result) -> list[str]:
        """The selected values that do not pass; a null never does."""
        values = select(result, self.key, applicable_only=True)
        if is_text(values) and any(values):
            raise BayesError(f"--require compares numbers, and '{self.key}' is text")
        holds = RELATIONS[self.relation]
        failed = [value for value in as_list(values) if value is None or not holds(value, self.bound)]
        return full_cells(failed, "null") if len(values) else ["no value"]


def column_in(result: Result, key: str) -> str | None:
    """The last dot splits, unless it belongs to the column's own name, as in q2.5."""
    return max((name for name in result.table() if f".{key}".endswith(f".{name}")), key=len, default=None)


def select(result: Result, key: str, applicable_only: bool = False) -> Column:
    """A fact, a column, or ROW.COLUMN, in that order."""
    table = result.table()
    if key in result.facts:
        return [result.facts[key]]
    inapplicable = result.inapplicable if applicable_only else {}
    if key in table:
        return list(compress(as_list(table[key]), ~inapplicable[key])) if key in inapplicable else table[key]
    if (column := column_in(result, key)) is None:
        row, dot, word = key.rpartition(".")
        choices = table if dot and not row.endswith("q") else [*table, *result.facts]
        raise BayesError(f"the result has no '{word}'; {suggestion(word, choices)}")
    row = key[: -len(column) - 1]
    groups = result.groups or [None] * len(result.names)
    values = as_list(table[column])
    found = [
        position
        for position, (group, name) in enumerate(zip(groups, result.names))
        if row in (name, group) or (group is not None and row == f"{group}.{name}")
    ]
    if not found:
        rows = dict.fromkeys([*result.row_labels(), *result.names, *filter(None, groups)])
        raise BayesError(f"the result has no row '{row}'; {suggestion(row, rows)}")
    # A cell that was asked for by itself is judged, even if it is empty by design.
    applicable = [position for position in found if column not in inapplicable or not inapplicable[column][position]]
    return [values[position] for position in applicable or found]


def render_values(result: Result, keys: list[str]) -> str:
    columns = [full_cells(select(result, key), "null") for key in keys]
    length = max(map(len, columns))
    if any(len(column) not in (1, length) for column in columns):
        raise BayesError("the --get keys select different numbers of rows; ask for them one at a time")
    columns = [column * length if len(column) == 1 else column for column in columns]
    return "".join("\t".join(row) + "\n" for row in zip(*columns))
