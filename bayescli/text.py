"""Numbers and labels as they appear in sentences and tables."""

import math
import re
from collections.abc import Iterable

# Control characters and the marks that reorder text: either could drive or disguise a terminal line.
UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
DOUBLE_DIGITS = 17
"""So many tell any two doubles apart."""
_LARGEST_IN_FULL = 1e15
_LONGEST_QUOTE = 60


def printable(text: str) -> str:
    return UNPRINTABLE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def show(number: float, digits: int = 4) -> str:
    """Round to significant digits, but keep a whole part whole, and never round to exactly 1."""
    if math.isnan(number):
        return "-"
    text = f"{number:.{digits}g}"
    if "e+" in text and abs(number) < _LARGEST_IN_FULL:
        return f"{number:.0f}"
    if text == "1" and number < 1:
        return show(number, digits + 1)
    return "0" if number == 0 else text


def exact(number: float) -> str:
    """The shortest text that reads back as the same number."""
    return repr(float(number)).removesuffix(".0")


def percent(share: float, digits: int = 3) -> str:
    text = show(100 * share, digits)
    if text == "100" and share < 1 and digits < DOUBLE_DIGITS:
        return percent(share, digits + 1)
    return text + "%"


def counted(count: float, noun: str, plural: str = "") -> str:
    number = f"{count:,.0f}" if count == int(count) else show(count, 6)
    return f"{number} {noun if count == 1 else plural or noun + 's'}"


def listing(items: Iterable[str], most: int = 8) -> str:
    words = list(items)
    rest = f" and {len(words) - most:,} more" if len(words) > most else ""
    return ", ".join(words[:most]) + rest


def quoted(text: str) -> str:
    return f"'{text[:_LONGEST_QUOTE]}...'" if len(text) > _LONGEST_QUOTE else f"'{text}'"
