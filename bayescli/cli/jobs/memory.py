"""What was measured: an earlier result gives it back to a call that leaves it out, and refuses another.

A flag takes part by being declared `Remembered`. Its value is kept as a list of words, which is empty for a default.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from bayescli.cli.declarations import Options, Remembered
from bayescli.cli.jobs.agreement import agreed, changed, superseded
from bayescli.core.fit import Flags, Measurement
from bayescli.read.arguments.numbers import is_number
from bayescli.read.tables.cells import column_key

if TYPE_CHECKING:
    from bayescli.read.shapes.data import Data
    from bayescli.read.tables.conditions import Condition
    from bayescli.read.tables.table import Table

_SWITCHED_ON = ["on"]
_PLAIN_COUNTS = {
    "successes": ("successes", "k"),
    "failures": ("failures",),
    "trials": ("trials", "n"),
    "value": ("events",),
    "exposure": ("exposure",),
}
"""Columns with these names say how much was counted, and nothing of what."""


class Memory:
    def __init__(self, options: Options, earlier: Measurement, holder: str, is_related: bool = False) -> None:
        """`holder` names the result that measured `earlier`. One that `is_related` yields to the call's own flags."""
        self._options, self._earlier, self._holder, self._is_related = options, earlier, holder, is_related
        self._kinds = options.marked(Remembered)
        self._give_back(self._of_kind(earlier.settings, Remembered.CHOICE))

    def column_names(self) -> list[str]:
        """What to look for in new data."""
        return [word for words in (self._earlier.columns | self._layout()).values() for word in words]

    def give_back_columns(self, table: Table) -> None:
        """Those that the table has. One without any of them may hold plain counts."""
        stated = self._stated(table, {})
        completed = stated._replace(columns=self._earlier.columns | stated.columns)
        if self._is_related:
            self._earlier = superseded(self._earlier, completed)
        # Refuse now, or the reader would complain of a mixture that the user never typed.
        agreed(self._holder, self._earlier, completed)
        columns, constants, _ = self._earlier
        names_plain_counts = _is_plain(changed(self._given(Remembered.MEASURED), columns))
        if self._is_continued_by(table) and not names_plain_counts:
            self._give_back(columns | constants)
        self._give_back({flag: words for flag, words in self._layout().items() if _has_any(table, words)})

    def _is_continued_by(self, table: Table) -> bool:
        """Whether it has a measured column whose name tells what was measured."""
        telling = [words for flag, words in self._earlier.columns.items() if not _is_plain({flag: words})]
        return any(_has_any(table, words) for words in telling)

    def give_back_label(self, data: Data) -> None:
        """The earlier column always gets it, though a batch may not show it. Another column has labels of its own."""
        labels = self._earlier.settings.get("success", [])
        outcomes = self._given(Remembered.MEASURED).get("outcome", [])
        has_own_condition = any(_condition(text, None).operator for text in outcomes if text not in self.column_names())
        if not labels or has_own_condition:
            return
        if self._earlier.columns and not data.is_typed() and data.table.first.has_header:
            applies = self._is_continued_by(data.table)
        else:
            applies = not data.needs_no_label(labels[0])
        if applies:
            self._give_back({"success": labels})

    def waive_layout(self, is_grouped: bool) -> None:
        """For a call that reads no table: to name the earlier result's columns again is idle.

        Typed labels, and the first release, left no names for the columns of their groups.
        """
        named = [flag for flag, words in self._layout().items() if words]
        for flag in [*named, "by", "arm"] if is_grouped else named:
            self._options.waive(flag)

    def measured(self, table: Table | None, inferred: Flags) -> Measurement:
        """What this call has measured. `inferred` is what the reader settled without a flag."""
        measured = self._stated(table, {flag: words for flag, words in inferred.items() if words})
        defaults = {flag: words for flag, words in inferred.items() if not words}
        if table and table.first.has_header:
            defaults["by"] = []
        # Data that need no label, say, do not contradict an earlier one.
        defaults = {flag: words for flag, words in defaults.items() if flag not in self._earlier.settings}
        grouping = {"by": table.by} if table and table.by else {}
        return measured._replace(settings=defaults | measured.settings | grouping)

    def _stated(self, table: Table | None, inferred: Flags) -> Measurement:
        named = self._of_kind(inferred, Remembered.MEASURED) | self._given(Remembered.MEASURED)
        settings = self._stated_layout(table, inferred) | self._given(Remembered.CHOICE) | self._given(Remembered.LABEL)
        if len(named.get("outcome", [])) == 1:
            # COL=A is kept as a column and a label, which either flag may then give.
            column, operator, value = _condition(named["outcome"][0], table)
            if operator == "=" and "," not in value:
                named["outcome"], settings["success"] = [column], [value.removeprefix("=")]
        constants = {flag: words for flag, words in named.items() if _is_constant(words, table)}
        columns = {flag: words for flag, words in named.items() if flag not in constants}
        if _is_plain(columns) or not columns:
            return Measurement({}, {}, settings)
        return Measurement(columns, constants, settings)

    def _stated_layout(self, table: Table | None, inferred: Flags) -> Flags:
        layout = self._of_kind(inferred, Remembered.LAYOUT) | self._given(Remembered.LAYOUT)
        if "arm" in self._kinds and "by" in layout:
            # What is kept as `by` is a group's whole key, which ends in the arm. A table knows it once it is read.
            segments = layout.pop("by")
            if table is None:
                layout["by"] = list(dict.fromkeys(segments + (self._layout() | layout).get("arm", [])))
        return {flag: words for flag, words in layout.items() if not _is_constant(words, table)}

    def _of_kind(self, flags: Flags, kind: Remembered) -> Flags:
        return {flag: words for flag, words in flags.items() if self._kinds.get(flag) is kind}

    def _layout(self) -> Flags:
        return self._of_kind(self._earlier.settings, Remembered.LAYOUT)

    def _given(self, kind: Remembered) -> Flags:
        return {flag: _words(value) for flag, value in vars(self._options).items() if self._kinds.get(flag) is kind}

    def _give_back(self, flags: Flags) -> None:
        for flag, words in flags.items():
            if words and flag in self._kinds and flag not in vars(self._options):
                self._options.take(flag, words)


def choices_in(options: Options) -> list[str]:
    """The remembered flags of the call that name no data."""
    kinds = options.marked(Remembered)
    return [flag for flag in vars(options) if kinds.get(flag) is Remembered.CHOICE]


def _has_any(table: Table, words: list[str]) -> bool:
    return any(table.has(_condition(word, table).column) for word in words)


def _is_constant(words: list[str], table: Table | None) -> bool:
    """As in --trials 10, unless a column has that name."""
    return is_number(words[0]) and not (table and table.has(words[0]))


def _is_plain(columns: Flags) -> bool:
    return bool(columns) and all(column_key(words[0]) in _PLAIN_COUNTS.get(flag, ()) for flag, words in columns.items())


def _words(value: bool | str | list[str]) -> list[str]:
    if isinstance(value, bool):
        return _SWITCHED_ON
    return [value] if isinstance(value, str) else list(value)


def _condition(text: str, table: Table | None) -> Condition:
    from bayescli.read.tables.conditions import parse_condition

    return parse_condition(text, table.has if table else lambda _: False)
