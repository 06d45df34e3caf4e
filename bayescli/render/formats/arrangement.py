"""The columns and the order of rows that were asked for, in any format."""

import math
import re
from dataclasses import replace
from typing import Any

from bayescli.errors import BayesError, suggestion
from bayescli.render.formats.cells import is_text
from bayescli.result import LABELS, Result, as_list

_DIRECTIONS = ("up", "down")
_PLAIN_NUMBER = re.compile(r"-?\d+(\.\d+)?")


def with_columns(result: Result, text: str, labelled: bool) -> Result:
    """If `labelled`, the rows keep their labels even where the text names none."""
    table = result.table()
    if text.strip().lower() == "all":
        return replace(result, picked=list(table))
    names = [_column(result, name.strip(), "--columns") for name in text.split(",") if result.names or name in table]
    labels = [name for name in LABELS if name in table] if (labelled or not names) else []
    return replace(result, picked=list(dict.fromkeys(names if set(names) & set(labels) else labels + names)))


def sorted_by(result: Result, text: str) -> Result:
    """Nulls come last, and ties keep their order. Whoever ranks rows wants to see them all, and what ranks them."""
    name, _, direction = text.rpartition(":")
    if direction not in _DIRECTIONS:
        if name in result.table():
            raise BayesError(f"--sort {text} has no such direction; write {name} or {name}:up")
        name, direction = text, "down"
    if not result.names:
        return result
    column = result.table()[_column(result, name, "--sort")]
    keys: list[Any] = as_list(column)
    if is_text(column) and all(key is None or _PLAIN_NUMBER.fullmatch(key) for key in keys):
        keys = [key and float(key) for key in keys]
    is_null = [key is None or (isinstance(key, float) and math.isnan(key)) for key in keys]
    ranked = sorted(
        (row for row, null in enumerate(is_null) if not null), key=keys.__getitem__, reverse=direction == "down"
    )
    ordered = result.take(ranked + [row for row, null in enumerate(is_null) if null])
    return replace(ordered, view=result.view.asking([name])._replace(effects=dict))


def _column(result: Result, name: str, flag: str) -> str:
    if name in result.table():
        return name
    if name in result.facts:
        raise BayesError(f"{flag} takes columns, and '{name}' is a fact of the whole result; --get {name} prints it")
    raise BayesError(f"the result has no column '{name}' for {flag}; {suggestion(name, result.table())}")
