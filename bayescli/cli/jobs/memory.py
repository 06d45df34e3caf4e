"""What was measured: an earlier result gives it back to a call that leaves it out, and refuses another.

A flag takes part by being declared `Remembered`. Its value is kept as a list of words, which is empty for a default.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from bayescli.cli.declarations import Options, Remembered
from bayescli.core.fit import Flags, Measurement
from bayescli.errors import BayesError
from bayescli.read.arguments.numbers import is_number
from bayescli.read.tables.cells import OUTCOMES, column_key, label

if TYPE_CHECKING:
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
    def __init__(self, options: Options, earlier: Measurement, holder: str) -> None:
        """`holder` names the result that measured `earlier`."""
        self._options, self._earlier, self._holder = options, earlier, holder
        self._kinds = options.marked(Remembered)
        self._give_back({flag: words for flag, words in earlier.settings.items() if self._is(flag, Remembered.CHOICE)})

    def column_names(self) -> list[str]:
        """What to look for in new data."""
        return [word for words in (self._earlier.columns | self._layout()).values() for word in words]

    def give_back_columns(self, table: Table) -> None:
        """Those that the table has. One without any of them may hold plain counts."""

        def has(words: list[str]) -> bool:
            return any(table.has(_condition(word, table).column) for word in words)

        columns, constants, _ = self._earlier
        stated = self._stated(table)
        # Refuse now, or the reader would complain of a mixture that the user never typed.
        agreed(self._holder, self._earlier, stated._replace(columns=columns | stated.columns))
        telling = [words for flag, words in columns.items() if not _is_plain({flag: words})]
        if any(map(has, telling)) and not _is_plain(_without(self._given(Remembered.MEASURED), columns)):
            self._give_back(columns | constants)
        self._give_back({flag: words for flag, words in self._layout().items() if has(words)})

    def label(self) -> list[str]:
        return self._earlier.settings.get("success", [])

    def give_back_label(self) -> None:
        outcomes = self._given(Remembered.MEASURED).get("outcome", [])
        if not any(_condition(outcome, None).operator for outcome in outcomes if outcome not in self.column_names()):
            self._give_back({"success": self.label()})

    def measured(self, table: Table | None, inferred: Flags) -> Measurement:
        """What this call has measured. `inferred` is what the reader settled without a flag."""
        measured = self._stated(table, {flag: words for flag, words in inferred.items() if words})
        settings = measured.settings
        if self._holder and table is None:
            # To name the columns of an earlier result again is idle.
            for flag in self._given(Remembered.LAYOUT).keys() & {"by", "arm", *self._earlier.settings}:
                self._options.waive(flag)
        if table and table.by:
            settings["by"] = table.by
        defaults = [flag for flag, words in inferred.items() if not words]
        if table and table.first.has_header:
            defaults.append("by")
        for flag in defaults:
            if flag not in self._earlier.settings:
                settings.setdefault(flag, [])
        return measured

    def _stated(self, table: Table | None, inferred: Flags | None = None) -> Measurement:
        named = {flag: words for flag, words in (inferred or {}).items() if flag in self._kinds}
        named |= self._given(Remembered.MEASURED) | self._given(Remembered.LAYOUT)
        settings = self._given(Remembered.CHOICE) | self._given(Remembered.LABEL)
        if len(named.get("outcome", [])) == 1:
            column, operator, value = _condition(named["outcome"][0], table)
            if operator == "=" and "," not in value:
                named["outcome"], settings["success"] = [column], [value.removeprefix("=")]
        if table and "arm" in self._kinds:
            # The columns of a group's key are known only once the arms are.
            named.pop("by", None)
        elif "arm" in self._kinds and "by" in named:
            named["by"] = list(dict.fromkeys(named["by"] + (self._layout() | named).get("arm", [])))
        numbers = {flag for flag, words in named.items() if is_number(words[0]) and not (table and table.has(words[0]))}
        measured = {flag: words for flag, words in named.items() if self._is(flag, Remembered.MEASURED)}
        columns = {flag: words for flag, words in measured.items() if flag not in numbers}
        settings |= {flag: words for flag, words in named.items() if flag not in measured and flag not in numbers}
        if _is_plain(columns) or not columns:
            return Measurement({}, {}, settings)
        return Measurement(columns, {flag: measured[flag] for flag in measured if flag in numbers}, settings)

    def _is(self, flag: str, kind: Remembered) -> bool:
        return self._kinds.get(flag) is kind

    def _layout(self) -> Flags:
        return {flag: words for flag, words in self._earlier.settings.items() if self._is(flag, Remembered.LAYOUT)}

    def _given(self, kind: Remembered) -> Flags:
        given = {flag: value for flag, value in vars(self._options).items() if self._is(flag, kind)}
        return {flag: _words(value) for flag, value in given.items()}

    def _give_back(self, flags: Flags) -> None:
        for flag, words in flags.items():
            if words and flag in self._kinds and flag not in vars(self._options):
                self._options.take(flag, words)


def agreed(holder: str, earlier: Measurement, later: Measurement) -> Measurement:
    """Both as one. What only one of them says stands."""
    numbers = earlier.constants.keys() | later.constants.keys()
    if earlier.columns and later.columns:
        flags = (earlier.columns.keys() | later.columns.keys()) - numbers
        if any(_differ(flag, earlier.columns.get(flag, []), later.columns.get(flag, [])) for flag in flags):
            raise _contradiction(holder, earlier.columns, _without(later.columns, earlier.columns) or later.columns)
    for flag, words in later.settings.items():
        if _differ(flag, earlier.settings.get(flag, words), words):
            raise _contradiction(holder, {flag: earlier.settings[flag]}, {flag: words})
    columns = later.columns | earlier.columns
    constants = {flag: words for flag, words in (earlier.constants | later.constants).items() if flag not in columns}
    return Measurement(columns, constants, later.settings | earlier.settings)


def _differ(flag: str, first: list[str], second: list[str]) -> bool:
    if flag == "success":
        return _unusual_labels(first) != _unusual_labels(second)
    return list(map(column_key, first)) != list(map(column_key, second))


def _unusual_labels(labels: list[str]) -> list[str]:
    """To name yes or 1 as the success is to name none."""
    return [label(text) for text in labels if OUTCOMES.get(column_key(text)) != 1]


def _without(flags: Flags, others: Flags) -> Flags:
    return {flag: words for flag, words in flags.items() if words != others.get(flag)}


def _contradiction(holder: str, earlier: Flags, later: Flags) -> BayesError:
    return BayesError(
        f"{holder} was made with {_as_typed(earlier)}, and these data come with {_as_typed(later)}; "
        "measure the same, or start another result"
    )


def _as_typed(flags: Flags) -> str:
    typed = []
    for flag, words in flags.items():
        name = "--" + flag.replace("_", "-")
        typed += [f"{name} {word}" for word in words] or [
            "the usual label of success" if flag == "success" else f"no {name}"
        ]
    return " ".join(typed)


def _is_plain(columns: Flags) -> bool:
    return bool(columns) and all(column_key(words[0]) in _PLAIN_COUNTS.get(flag, ()) for flag, words in columns.items())


def _words(value: bool | str | list[str]) -> list[str]:
    if isinstance(value, bool):
        return _SWITCHED_ON
    return [value] if isinstance(value, str) else list(value)


def _condition(text: str, table: Table | None) -> Condition:
    from bayescli.read.tables.conditions import parse_condition

    return parse_condition(text, table.has if table else lambda _: False)
