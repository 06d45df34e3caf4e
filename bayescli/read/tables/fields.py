"""How a used column is interpreted: as labels, numbers, counts or outcomes."""

import math
import re
import unicodedata
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from bayescli import limits
from bayescli.core.numerics.arrays import Array
from bayescli.read.settings import Reading
from bayescli.read.tables import cells
from bayescli.read.tables.cells import EITHER_OUTCOME, OUTCOMES, Marks, Missing
from bayescli.read.tables.chunks import Cells, Coded, File
from bayescli.read.tables.conditions import Condition
from bayescli.text import exact, quoted

_PLAIN_NUMBERS = re.compile(r"[0-9.eE+\- ]*")
_PADDED_WHOLE = re.compile(r"(-?\d+)\.0+")
_MAY_MEAN_MISSING = re.compile(r"[^\d']{1,12}|#.{1,10}")
_NO_SPELLINGS_ADDED = Missing()
TEXT_KINDS = ("label", "level")


class Field(NamedTuple):
    column: str
    kind: str = "number"
    """label, level (of a factor), number, count, draw (a number that may be infinite) or outcome."""
    match: Condition | str | None = None
    """The condition or the label that makes a success, where the cells are not usual outcomes."""
    may_mean_zero: bool = False
    """Then a missing cell is refused until --missing says what it is."""

    def condition(self) -> Condition | None:
        return Condition(self.column, "=", cells.label(self.match)) if isinstance(self.match, str) else self.match


class BadCellError(Exception):
    def __init__(self, row: int, text: str, problem: str) -> None:
        self.row, self.text, self.problem = row, text, problem


def bad_value(column: Coded, code: int, problem: str) -> BadCellError:
    return BadCellError(int((column.codes == code).argmax()), column.values[code].strip(), problem)


class LabelReader:
    marks: Marks | None = None
    """How the column writes numbers, once that is known."""

    def __init__(self, missing: Missing = _NO_SPELLINGS_ADDED) -> None:
        self.missing = missing

    def fast_mark(self) -> str | None:
        return None

    def blanked(self, column: Cells) -> Cells:
        """With the cells that --na names as missing."""
        if not self.missing.added:
            return column
        if isinstance(column, Coded):
            return column.renamed(self.missing.blanked(column.values))
        codes = [number for number in map((self.marks or Marks()).read, self.missing.added) if number is not None]
        return np.where(np.isin(column, codes), np.nan, column)

    def read(self, column: Cells) -> Cells:
        column = self.blanked(column)
        assert isinstance(column, Coded)
        return column.renamed(cells.labels(column.values))


class NameReader(LabelReader):
    """Labels stay as typed, but two that differ only in letter case or a final stop are probably one."""

    _MOST_WATCHED = 2_000
    """Past so many labels the column is of identifiers, and comparing them would only cost time."""

    def __init__(self, column: str, missing: Missing) -> None:
        super().__init__(missing)
        self.column, self.warning = column, ""
        self._spellings: dict[str, str] = {}

    def read(self, column: Cells) -> Cells:
        column = super().read(column)
        assert isinstance(column, Coded)
        column = column.renamed(self._names(column.values))
        for value in column.values[: max(self._MOST_WATCHED - len(self._spellings), 0)]:
            key = unicodedata.normalize("NFKC", value).casefold().rstrip(".")
            # Single letters often differ by case on purpose.
            if len(key) > 1 and (first := self._spellings.setdefault(key, value)) != value:
                self.warning = f"{quoted(first)} and {quoted(value)} in column '{self.column}' are kept apart"
        return column

    def _names(self, labels: list[str]) -> list[str]:
        return labels


def plain_level(level: str) -> str:
    """A level is the same whether an export wrote 2 or 2.0, TRUE or true."""
    if match := _PADDED_WHOLE.fullmatch(level):
        return match[1]
    return level.upper() if level.lower() in ("true", "false") else level


class LevelReader(NameReader):
    """The levels of a factor, where NA is missing as it is in R."""

    def _names(self, labels: list[str]) -> list[str]:
        absent = ("NA", "<NA>") if self.missing.usual else ()
        return ["" if level in absent else plain_level(level) for level in labels]


class OutcomeReader(LabelReader):
    _MOST_WORDS = 20
    """Of each chunk's words, those kept to tell what T means. A column of outcomes has only a few."""

    def __init__(self, field: Field, file: File, sample: list[str], missing: Missing) -> None:
        super().__init__(missing)
        self.field, self.counted = field, file.counted
        self.words = {cell.strip().lower() for cell in sample}

    def read(self, column: Cells) -> Cells:
        column = self.blanked(column)
        assert isinstance(column, Coded)
        words = [value.strip().lower() for value in column.values]
        self.words.update(words[: self._MOST_WORDS])
        meanings = []
        for code, word in enumerate(words):
            if word == EITHER_OUTCOME:
                if ("h" in self.words) == ("f" in self.words):
                    raise bad_value(column, code, f"may be true or tails; {self._cure('T')}")
                meanings.append(float("f" in self.words))
            elif word in OUTCOMES or self.missing.spells(word):
                meanings.append(OUTCOMES.get(word, math.nan))
            elif (number := Marks.with_decimal("," if "," in word else ".").read(word)) in (0, 1):
                meanings.append(number)
            else:
                raise bad_value(column, code, f"is not 0/1, true/false, yes/no or H/T; {self._cure('VALUE')}")
        return np.array(meanings, dtype=float).take(column.codes)

    def _cure(self, value: str) -> str:
        flag = f"--success {value}" if self.counted else f"{self.field.column}={value}"
        return f"if that is right, name the value to count, as in {flag}"


class NumberReader(LabelReader):
    """Settles how the column writes its numbers when a cell first raises the question."""

    def __init__(self, field: Field, file: File, sample: list[str], reading: Reading, hint: str | None) -> None:
        super().__init__(Missing.of(reading.na))
        self.field, self.delimiter, self.hint = field, file.delimiter, hint
        if field.column in file.numeric:
            self.marks = Marks()
        elif reading.decimal or reading.thousands:
            decimal = reading.decimal or ("," if reading.thousands == "." else ".")
            self.marks = Marks.with_decimal(decimal)
            if reading.thousands and reading.thousands not in self.marks.thousands:
                self.marks = Marks(decimal, reading.thousands)
        elif shown := cells.decimal_mark_shown(sample):
            self.marks = Marks.with_decimal(shown)
        self.in_doubt = any(map(cells.either_way_mark, sample)) or self.delimiter == ";" or hint == ","

    def fast_mark(self) -> str | None:
        # Counts stay text until their marks are known: 1.000 must not slip through as 1.
        if self.marks is None and (self.in_doubt or self.field.kind == "count"):
            return None
        return (self.marks or Marks()).decimal

    def read(self, column: Cells) -> Cells:
        column = self.blanked(column)
        # A code such as -99 may also be written -99.00.
        numbers = self.blanked(self._parse(column)) if isinstance(column, Coded) else column
        assert not isinstance(numbers, Coded)
        if self.marks is None and not isinstance(column, Coded) and (numbers > np.floor(numbers)).any():
            self.marks = Marks()
        if self.field.kind == "count":
            _check_counts(column, numbers)
        return numbers.take(column.codes) if isinstance(column, Coded) else numbers

    def _parse(self, column: Coded) -> Array:
        joined = " ".join(column.values)
        if self.marks is None and ("." in joined or "," in joined):
            self.marks = self._settle_marks(column)
        marks = self.marks or Marks()
        if marks.decimal == "." and _PLAIN_NUMBERS.fullmatch(joined):
            with suppress(ValueError):
                if np.isfinite(numbers := np.array(column.values, dtype=float)).all():
                    return numbers
        values = list(map(marks.read, column.values))
        for code, value in enumerate(values):
            if value is None or (math.isnan(value) and not self.missing.spells(column.values[code])):
                text = column.values[code].strip()
                if self.field.kind == "draw" and text.lower().lstrip("+-") in ("inf", "infinity"):
                    values[code] = float(text)
                    continue
                raise bad_value(column, code, "is not a number" + _cure(text, marks))
        return np.array(values, dtype=float)

    def _settle_marks(self, column: Coded) -> Marks | None:
        if shown := cells.decimal_mark_shown(column.values):
            return Marks.with_decimal(shown)
        doubtful = list(map(cells.either_way_mark, column.values))
        if not (mark := next(filter(None, doubtful), None)):
            return None
        may_be_european = mark == "," or self.delimiter == ";"
        if self.hint:
            return Marks.with_decimal(self.hint)
        if self.field.kind == "count":
            # Counts have no fractions, though a program may pad every one with zeros.
            padded = all(value.strip().endswith(mark + "000") for value in column.values if value.strip())
            if (mark == "," and self.delimiter != ";") or not padded:
                groups_thousands = may_be_european or _all_round(column)
                return Marks.with_decimal("," if mark == "." and groups_thousands else ".")
        elif self.delimiter == "," or not may_be_european:
            return Marks()
        cure = f"give --decimal '{mark}' or --thousands '{mark}'"
        raise bad_value(column, doubtful.index(mark), f"may have decimals or thousands; {cure}")


def _check_counts(column: Cells, numbers: Array) -> None:
    """`numbers` are those of the column's rows, or of its values if it is coded."""
    # The limit itself may be a larger count, rounded.
    bad = (numbers < 0) | (numbers >= limits.COUNT) | (numbers > np.floor(numbers))
    if not bad.any():
        return
    first, problem = int(bad.argmax()), "is not a count, a whole number from 0 up to 2^53"
    if not isinstance(column, Coded):
        raise BadCellError(first, exact(numbers[first]), problem)
    if cells.either_way_mark(column.values[first]):
        problem += "; if its mark groups thousands, give --thousands"
    raise bad_value(column, first, problem)


def _cure(text: str, marks: Marks) -> str:
    if cells.decimal_mark_shown([text]) not in (None, marks.decimal):
        return f", since the decimal mark here is '{marks.decimal}'; see --decimal"
    return f"; if it means missing, give --na {quoted(text)}" if _MAY_MEAN_MISSING.fullmatch(text) else ""


def _all_round(column: Coded) -> bool:
    """Such as 3 and 1.000, where no fraction would give the misreading away."""
    return all(value.strip().endswith(".000") for value in column.values if "." in value)
