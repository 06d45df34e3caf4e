"""Conditions on one column: COL=A, COL=A,B, COL!=A and COL>=500."""

import operator
import re
from collections.abc import Callable, Collection, Sequence
from typing import Any, NamedTuple

from bayescli.errors import BayesError
from bayescli.read.arguments.numbers import is_number, number
from bayescli.read.tables.cells import Marks, label, spellings

# A lookahead, so that the = of >= is also tried, for a column whose name ends in >.
_OPERATOR = re.compile(r"(?=(!=|<=|>=|[=<>]))")
_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_BARE_COMMA = re.compile(r"(?<!\\),")
ISO_DATE = re.compile(r"\d{4}-\d\d(-\d\d([T ]\d\d:\d\d.*)?)?")


class Condition(NamedTuple):
    column: str
    operator: str = ""
    """Empty where a column alone was named."""
    value: str = ""

    def __str__(self) -> str:
        return "".join(self)

    @property
    def is_threshold(self) -> bool:
        return self.operator in _ORDERS

    @property
    def is_on_numbers(self) -> bool:
        return self.is_threshold and not ISO_DATE.fullmatch(self.value)

    def listed(self, labels: Collection[str]) -> list[str]:
        """The labels that = or != names. A list is one label if `labels` has exactly that text."""
        if self.value in labels:
            return [self.value]
        parts = _BARE_COMMA.split(self.value.removeprefix("="))
        return [label(part.replace("\\,", ",")) for part in parts]

    def passes(self, numbers: Any) -> Any:
        """Whether a number, or each of an array, passes the threshold."""
        return _ORDERS[self.operator](numbers, number(self.value, str(self)))

    def matches(self, labels: Sequence[str]) -> list[bool]:
        """For each of a column's labels, whether it passes. One that is no number or date passes no threshold."""
        if self.is_on_numbers:
            return [value is not None and self.passes(value) for value in map(Marks().read, labels)]
        if self.is_threshold:
            # Cut to the threshold's precision, so that <=2024-01-31 takes in the whole of that day.
            order, date = _ORDERS[self.operator], self.value.replace("T", " ")
            return [bool(ISO_DATE.fullmatch(t)) and order(t[: len(date)].replace("T", " "), date) for t in labels]
        forms = spellings(self.listed(labels))
        return [(text in forms) == (self.operator == "=") for text in labels]


def readings(text: str) -> list[Condition]:
    """Each way to split the text, since names and values may themselves hold = or <. The first is a bare column."""
    splits = [(match.start(), match[1]) for match in _OPERATOR.finditer(text)]
    return [Condition(text), *(Condition(text[:at], sign, label(text[at + len(sign) :])) for at, sign in splits)]


def parse_condition(text: str, is_column: Callable[[str], bool]) -> Condition:
    """Split where the left side is a column; failing that, at the first operator, for the caller to refuse."""
    choices = readings(text)
    condition = next((choice for choice in choices if is_column(choice.column)), choices[min(1, len(choices) - 1)])
    if is_column(condition.column) and condition.is_on_numbers and not is_number(condition.value):
        raise BayesError(f"{text} needs a number, or a date such as 2024-01-31, after {condition.operator}")
    return condition
