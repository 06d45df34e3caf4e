"""What the text of a cell means: a label, an outcome, a missing value, or a number in some locale."""

import math
import re
import unicodedata
from collections.abc import Collection, Iterable
from typing import NamedTuple

from bayescli.read.arguments.numbers import DECIMAL, PERCENT_PLACES

MISSING = frozenset({"", "na", "<na>", "nan", "null"})
_SUCCESS_WORDS = ("1", "1.0", "true", "yes", "y", "h", "heads", "head", "success")
_FAILURE_WORDS = ("0", "0.0", "false", "no", "n", "f", "tails", "tail", "failure")
OUTCOMES = dict.fromkeys(_SUCCESS_WORDS, 1.0) | dict.fromkeys(_FAILURE_WORDS, 0.0)
EITHER_OUTCOME = "t"  # true beside f, but tails beside h

_SPACES = " \u00a0\u202f\u2009'’"
# Amounts of money count too, so that they are refused as numbers and never taken for labels.
_NUMBER_LIKE = re.compile(rf"[+\-−]?[$€£¥]?(?=[.,]?\d)[\d.,{_SPACES}]+(?:[eE][+-]?\d+)?(?: ?[%€]|/[\d.]+)?")
_PLAIN = re.compile(DECIMAL)
_EITHER_WAY = re.compile(r"[+\-−]?[1-9][0-9]{0,2}([.,])[0-9]{3}")


def label(text: str) -> str:
    return unicodedata.normalize("NFC", text.strip())


def labels(texts: list[str]) -> list[str]:
    stripped = list(map(str.strip, texts))
    return stripped if "".join(stripped).isascii() else list(map(label, stripped))


def column_key(name: str) -> str:
    return label(name).casefold()


class Missing(NamedTuple):
    """How a missing value is spelt. An empty cell always is one."""

    added: frozenset[str] = frozenset()
    usual: bool = True
    """Whether the words in MISSING count."""

    @staticmethod
    def of(texts: Iterable[str]) -> "Missing":
        """From the values of --na."""
        given = set(map(label, texts))
        return Missing(frozenset(spellings(given - {"none"})), "none" not in given)

    def spells(self, text: str) -> bool:
        text = text.strip()
        return not text or text in self.added or (self.usual and text.lower() in MISSING)

    def blanked(self, texts: list[str]) -> list[str]:
        """With the added spellings empty, since those count in labels too."""
        return ["" if label(text) in self.added else text for text in texts] if self.added else texts


def spellings(labels: Collection[str]) -> set[str]:
    """Exports turn a column of whole numbers into 1.0, 2.0 when a cell is missing."""
    return {*labels, *(text + ".0" for text in labels if text.removeprefix("-").isdecimal())}


def kind_of(text: str) -> str:
    """missing, number, outcome or text."""
    text = text.strip().lower()
    if text in MISSING:
        return "missing"
    if _NUMBER_LIKE.fullmatch(text):
        return "number"
    return "outcome" if text in OUTCOMES or text == EITHER_OUTCOME else "text"


def usual_kind(cells: Iterable[str]) -> str:
    """The kind of most of the cells that are not missing."""
    kinds = [kind for kind in map(kind_of, cells) if kind != "missing"]
    if not kinds:
        return "missing"
    return next((kind for kind in ("number", "outcome") if 2 * kinds.count(kind) > len(kinds)), "text")


class Marks(NamedTuple):
    """How a column writes its numbers."""

    decimal: str = "."
    thousands: str = "," + _SPACES

    @staticmethod
    def with_decimal(decimal: str) -> "Marks":
        return Marks(decimal, ("," if decimal == "." else ".") + _SPACES)

    def read(self, text: str) -> float | None:
        """The number; NaN if it is missing; None if the text is no number."""
        text = text.strip()
        if self.decimal == "." and _PLAIN.fullmatch(text) and "." not in self.thousands:
            value = float(text)
        elif text.lower() in MISSING:
            return math.nan
        else:
            match = re.fullmatch(r"([+\-−]?)(.*?)([eE][+-]?[0-9]{1,5})?( ?%)?", text, re.DOTALL)
            assert match
            sign, digits, exponent, percent = match.groups("")
            whole, point, fraction = digits.partition(self.decimal)
            if (mark := next((m for m in self.thousands if m in whole), None)) is not None:
                group = re.escape(mark)
                western, indian = rf"[1-9][0-9]{{0,2}}({group}[0-9]{{3}})+", r"[1-9][0-9]?(,[0-9]{2})+,[0-9]{3}"
                if not re.fullmatch(f"{western}|{indian}", whole):
                    return None
                whole = whole.replace(mark, "")
            plain = f"{whole}.{fraction}" if point else whole
            if "." in whole or not re.fullmatch(r"[0-9]+\.?[0-9]*|\.[0-9]+", plain):
                return None
            power = int(exponent[1:] or 0) - (PERCENT_PLACES if percent else 0)
            value = float(f"{sign.replace('−', '-')}{whole or 0}.{fraction}e{power}")
        return value if math.isfinite(value) else None


def decimal_mark_shown(cells: Iterable[str], by_fractions_only: bool = False) -> str | None:
    """The decimal mark, if some cell can be read in only one way."""
    for cell in cells:
        if "." in cell or "," in cell:
            readings = {mark: Marks.with_decimal(mark).read(cell) for mark in ".,"}
            marks = [mark for mark, value in readings.items() if value is not None]
            if len(marks) == 1 and (marks[0] in cell or not by_fractions_only):
                return marks[0]
    return None


def either_way_mark(text: str) -> str | None:
    """The mark in 1,234 or 1.234, which may be a decimal mark or stand between thousands."""
    match = _EITHER_WAY.fullmatch(text.strip())
    return match[1] if match else None
