"""Numbers as people type them in arguments and options."""

import math
import re

from bayescli.errors import BayesError
from bayescli.limits import COUNT
from bayescli.text import exact, quoted

DECIMAL = r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]{1,5})?"
PERCENT_PLACES = 2
"""How far a % moves the decimal point."""
_NUMBER = re.compile(rf"(?P<digits>{DECIMAL})\s*(?:(?P<percent>%)|/\s*(?P<divisor>{DECIMAL}))?")
_RATIO = re.compile(rf"({DECIMAL})\s*/\s*({DECIMAL})")


def is_number(text: str) -> bool:
    return re.fullmatch(DECIMAL, text) is not None


def number(text: str, what: str) -> float:
    """0.05, 5e-2, 5% or 1/20."""
    match = _NUMBER.fullmatch(text.strip().replace("−", "-"))
    if not match:
        raise BayesError(f"{what} needs a number such as 0.05, 5% or 1/20, not {quoted(text)}")
    mantissa, _, exponent = match["digits"].lower().partition("e")
    # Moving the exponent keeps 99.9% the same double as 0.999.
    power = int(exponent or 0) - (PERCENT_PLACES if match["percent"] else 0)
    value = float(f"{mantissa}e{power}")
    if match["divisor"]:
        divisor = float(match["divisor"])
        value = value / divisor if divisor else math.nan
    if not math.isfinite(value) or (value == 0 and mantissa.strip("+-0.")):
        raise BayesError(f"{what} needs a finite number between 1e-308 and 1e308 in size, not {quoted(text)}")
    return value


def numbers(text: str, what: str) -> list[float]:
    return [number(part, what) for part in text.split(",")]


def positive(text: str, what: str) -> float:
    if (value := number(text, what)) <= 0:
        raise BayesError(f"{what} must be above 0, not {text}")
    return value


def probability(text: str, what: str, strictly_inside: bool = False) -> float:
    value = number(text, what)
    if not 0 <= value <= 1:
        hint = f"; for a percentage write {exact(value)}%" if 1 < value <= 100 and is_number(text) else ""
        raise BayesError(f"{what} is a probability, between 0 and 1, not {text}{hint}")
    if strictly_inside and value in (0, 1):
        raise BayesError(f"{what} must be above 0 and below 1, not {text}")
    return value


def complement(text: str, what: str) -> float:
    """1 - p, from the digits typed: in doubles, 1 - 0.999999999999 is wrong in the fifth digit."""
    from decimal import Decimal

    probability(text, what)
    match = _NUMBER.fullmatch(text.strip().replace("−", "-"))
    assert match
    whole_part = Decimal(match["divisor"] or (100 if match["percent"] else 1))
    return float((whole_part - Decimal(match["digits"])) / whole_part)


def split_list(text: str) -> list[str]:
    """Data typed as 3,7. Nobody pads an item with zeros, so 1,000 is no such list."""
    if re.fullmatch(r"[1-9][0-9]{0,2}(,[0-9]{3})+", text) and ",0" in text:
        raise BayesError(f"commas separate the data in {quoted(text)}; for one number write {text.replace(',', '')}")
    return text.split(",")


def items(words: list[str]) -> list[str]:
    """Data are several words, or one that lists them."""
    return split_list(words[0]) if len(words) == 1 else words


def whole(text: str, what: str, least: int = 0, most: int = COUNT) -> int:
    if re.fullmatch(r"[1-9][0-9]{0,2}\.000", text):
        units, thousands = text.removesuffix(".000"), text.replace(".", "")
        raise BayesError(f"{what}, {text}, may be {units} or {thousands}; write it without the point")
    value = float(text) if is_number(text.strip()) else math.nan
    if value == COUNT and text.strip().isdecimal() and text.strip().lstrip("0") != str(COUNT):
        value = math.inf  # the next whole number rounds down to the limit
    if not (least <= value <= most and value == int(value)):
        bounds = f"from {least} to {most:,}" if most < COUNT or value > most else f"of {least} or more"
        raise BayesError(f"{what} must be a whole number {bounds}, not {quoted(text)}")
    return int(value)


def ratio(text: str) -> tuple[str, str] | None:
    """The two sides of K/N."""
    match = _RATIO.fullmatch(text.strip())
    return (match[1], match[2]) if match else None


def successes_in_trials(text: str, what: str) -> tuple[int, int]:
    if not (sides := ratio(text)):
        raise BayesError(f"{what} must be successes/trials, such as 3/10, not {quoted(text)}")
    successes, trials = whole(sides[0], f"the successes in {text}"), whole(sides[1], f"the trials in {text}")
    if successes > trials:
        raise BayesError(f"{text} has more successes ({successes}) than trials ({trials}); write successes/trials")
    return successes, trials
