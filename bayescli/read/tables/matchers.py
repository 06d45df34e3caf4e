"""A column's cells against the labels that a condition names."""

import numpy as np

from bayescli.core.numerics.arrays import Array
from bayescli.read.tables import cells
from bayescli.read.tables.cells import EITHER_OUTCOME, OUTCOMES, Missing, spellings
from bayescli.read.tables.chunks import Cells, Coded
from bayescli.read.tables.conditions import ISO_DATE, Condition
from bayescli.read.tables.fields import LabelReader, bad_value
from bayescli.text import listing


class Matcher(LabelReader):
    """Reads a label as 1 if it passes, 0 if not, and NaN if it is missing. Remembers what it saw, to warn of a slip.

    With `literal`, the value is one label whatever it holds. To a filter, a missing label is one like any other.
    """

    _MOST_REMEMBERED, _MOST_SHOWN = 50, 12

    def __init__(self, condition: Condition, missing: Missing, literal: bool = False, is_filter: bool = False) -> None:
        super().__init__(missing)
        self.condition, self._is_literal, self._is_filter = condition, literal, is_filter
        self._listed = [condition.value] if literal else condition.listed([])
        self._matched: set[str] = set()
        self._seen: dict[str, None] = {}
        self._near_miss = ""

    def named(self) -> list[str]:
        """The labels that the user has asked for by name."""
        return [self.condition.value, *self._listed] if self.condition.operator == "=" else []

    def read(self, column: Cells) -> Cells:
        assert isinstance(column, Coded)
        column = column.renamed(cells.labels(column.values))
        absent = np.array(list(map(self.missing.spells, column.values)), dtype=bool)
        if self.condition.is_threshold:
            passes = self._dates_passing(column, absent)
        else:
            hits = self._hits(column)
            passes, absent = hits == (self.condition.operator == "="), absent & ~hits & (not self._is_filter)
        return np.asarray(np.where(absent, np.nan, passes).take(column.codes))

    def _dates_passing(self, column: Coded, absent: Array) -> Array:
        for code, text in enumerate(column.values):
            if not absent[code] and not ISO_DATE.fullmatch(text):
                raise bad_value(column, code, f"is not a date such as {self.condition.value}")
        return np.array(self.condition.matches(column.values))

    def _hits(self, column: Coded) -> Array:
        value = self.condition.value
        if self._listed != [value] and value in column.values:
            # Earlier rows were counted on the strength of the other reading.
            if self._matched:
                escaped, reordered = value.replace(",", "\\,"), ",".join(reversed(self._listed))
                problem = f"is both a label and a list of labels; write '{escaped}' for the one, '{reordered}' for any"
                raise bad_value(column, column.values.index(value), problem)
            self._listed = [value]
        forms = spellings(self._listed)
        self._matched |= forms.intersection(column.values)
        if self._is_literal and not self._matched:
            self._refuse_other_spelling(column)
        if len(self._seen) < self._MOST_REMEMBERED:
            self._seen |= dict.fromkeys(column.values[: self._MOST_REMEMBERED])
        folded = set(map(str.casefold, self._listed))
        self._near_miss = next((v for v in column.values if v not in forms and v.casefold() in folded), self._near_miss)
        return np.array([text in forms for text in column.values], dtype=bool)

    def _refuse_other_spelling(self, column: Coded) -> None:
        """Where 0 is the success, a column of true and false must not count as all failures."""
        success, words = self.condition.value.lower(), [value.lower() for value in column.values]
        meanings = OUTCOMES | {EITHER_OUTCOME: float(not success.startswith(("h", "tail")))}
        if success in OUTCOMES and all(word in meanings or self.missing.spells(word) for word in words):
            for code, word in enumerate(words):
                if meanings.get(word) == meanings[success]:
                    cure = f"give --success {column.values[code]}"
                    raise bad_value(column, code, f"is another spelling of the success {self.condition.value}; {cure}")

    def warning(self) -> str:
        unmatched = [text for text in self._listed if self._matched.isdisjoint(spellings([text]))]
        if self._seen and unmatched:
            seen = listing(self._seen, self._MOST_SHOWN)
            return f"{self.condition.column}={','.join(unmatched)} matches no row; the values seen are {seen}"
        return self._near_miss and f"{self.condition} does not match '{self._near_miss}': letter case counts"
