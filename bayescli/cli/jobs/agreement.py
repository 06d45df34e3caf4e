"""Whether two measurements are one, so that their data may be pooled."""

from __future__ import annotations

from collections.abc import Callable, Collection

from bayescli.core.fit import Flags, Measurement
from bayescli.errors import BayesError
from bayescli.read.arguments.numbers import is_number, number
from bayescli.read.tables.cells import OUTCOMES, column_key, label

_GROUPINGS = ("by", "arm")
_REPLACEABLE = ("split",)
"""The intended split changes when an arm is added, and no figure is pooled under it."""


def agreed(holder: str, earlier: Measurement, later: Measurement) -> Measurement:
    """Both as one. What only one of them says stands. `holder` names the result that measured `earlier`."""
    earlier = without(earlier, later.settings.keys() & _REPLACEABLE)
    if contradiction := difference(holder, earlier, later):
        cure = "measure the same, or start another result"
        if not difference(holder, superseded(earlier, later), later):
            cure += "; for a related measurement, give this one as --prior with --discount (1 keeps all its weight)"
        raise BayesError(f"{contradiction}; {cure}")
    columns = later.columns | earlier.columns
    constants = {flag: words for flag, words in (earlier.constants | later.constants).items() if flag not in columns}
    return Measurement(columns, constants, later.settings | earlier.settings)


def superseded(earlier: Measurement, later: Measurement) -> Measurement:
    """What is left of a related result's measurement, once the later one has had its say.

    Another label of the same column, or the same grouping columns in other roles, are mistakes that no relation
    explains. They are left in, to be refused.
    """
    dropped = set(_contradicted_settings(earlier, later)) - {"success", *_GROUPINGS}
    if _grouping_columns(later) - _grouping_columns(earlier):
        dropped.update(_GROUPINGS)
    if _columns_differ(earlier, later):
        dropped.add("success")
        earlier = earlier._replace(columns={}, constants={})
    return without(earlier, dropped)


def without(measured: Measurement, flags: Collection[str]) -> Measurement:
    return measured._replace(settings={flag: words for flag, words in measured.settings.items() if flag not in flags})


def difference(holder: str, earlier: Measurement, later: Measurement) -> str | None:
    """In words, the first thing on which they disagree."""
    if _columns_differ(earlier, later):
        was, now = earlier.columns, changed(later.columns, earlier.columns) or later.columns
    elif flags := _contradicted_settings(earlier, later):
        was, now = {flags[0]: earlier.settings[flags[0]]}, {flags[0]: later.settings[flags[0]]}
    elif _counts_the_failures(earlier, later):
        was, now = {"success": earlier.settings["success"]}, later.columns
    elif _counts_the_failures(later, earlier):
        was, now = earlier.columns, {"success": later.settings["success"]}
    else:
        return None
    return f"{holder} was made with {_as_typed(was)}, and these data come with {_as_typed(now)}"


def changed(flags: Flags, before: Flags) -> Flags:
    return {flag: words for flag, words in flags.items() if words != before.get(flag)}


def _columns_differ(earlier: Measurement, later: Measurement) -> bool:
    """Plain counts have no columns, and a number may stand in for one."""
    if not (earlier.columns and later.columns):
        return False
    flags = (earlier.columns | later.columns).keys() - (earlier.constants | later.constants).keys()
    return any(_differ(flag, earlier.columns.get(flag, []), later.columns.get(flag, [])) for flag in flags)


def _contradicted_settings(earlier: Measurement, later: Measurement) -> list[str]:
    return [flag for flag, words in later.settings.items() if _differ(flag, earlier.settings.get(flag, words), words)]


def _counts_the_failures(labelled: Measurement, tabled: Measurement) -> bool:
    """Whether the success of the one names the other's column of failures."""
    labels = _columns(labelled.settings.get("success", []))
    return bool(labels) and labels == _columns(tabled.columns.get("failures", []))


def _grouping_columns(measured: Measurement) -> set[str]:
    return {column_key(name) for flag in _GROUPINGS for name in measured.settings.get(flag, [])}


def _differ(flag: str, first: list[str], second: list[str]) -> bool:
    meaning = _MEANINGS.get(flag, _columns)
    return first != second and meaning(first) != meaning(second)


def _columns(names: list[str]) -> list[str]:
    return list(map(column_key, names))


def _unusual_labels(labels: list[str]) -> list[object]:
    """To name yes or 1 as the success is to name none, and to name false is to name 0."""
    meanings = [OUTCOMES.get(column_key(text), label(text)) for text in labels]
    return [meaning for meaning in meanings if meaning != 1]


def _conditions(texts: list[str]) -> list[object]:
    from bayescli.read.tables.conditions import parse_condition

    meanings: list[object] = []
    for condition in (parse_condition(text, lambda _: False) for text in texts):
        is_threshold = condition.is_threshold and is_number(condition.value)
        value = number(condition.value, "--outcome") if is_threshold else set(condition.listed(()))
        meanings.append((column_key(condition.column), condition.operator, value))
    return meanings


_MEANINGS: dict[str, Callable[[list[str]], object]] = {
    "success": _unusual_labels,
    "outcome": _conditions,
    "lower_is_better": lambda names: set(_columns(names)),
}
"""What a flag's words say, however they are spelled. Other flags name columns, in order."""


def _as_typed(flags: Flags) -> str:
    typed = []
    for flag, words in flags.items():
        name = "--" + flag.replace("_", "-")
        default = "the usual label of success" if flag == "success" else f"no {name}"
        typed += [f"{name} {word}" for word in words] or [default]
    return " ".join(typed)
