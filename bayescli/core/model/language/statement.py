"""A statement as it was written, and errors that point into it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from bayescli.core.expressions.tree import Expression
from bayescli.errors import BayesError

ROW = "row"
"""The column that numbers the rows."""
HIDDEN = " "
"""Begins the name of an unknown that was made up, and is not shown."""
AGGREGATES = ("sum", "mean", "sd")
MIXTURE, POINT = "mixture", "point"
_SHOWN_BEFORE, _SHOWN = 50, 76


class WrittenLaw(NamedTuple):
    """A distribution, with expressions for its parameters. A mixture's one parameter is its first part's weight."""

    family: str
    parameters: tuple[Expression, ...]
    parts: tuple[WrittenLaw, ...] = ()
    lower: Expression | None = None
    upper: Expression | None = None
    censored: Expression | None = None

    def is_plain(self, *families: str) -> bool:
        """One of these, and neither truncated nor censored."""
        return self.family in families and not (self.lower or self.upper or self.censored)

    def laws(self) -> Iterator[WrittenLaw]:
        yield self
        for part in self.parts:
            yield from part.laws()

    def expressions(self) -> Iterator[Expression]:
        for law in self.laws():
            yield from filter(None, (*law.parameters, law.lower, law.upper, law.censored))


@dataclass(frozen=True)
class Statement:
    text: str
    left: Expression
    right: WrittenLaw | Expression

    @property
    def name(self) -> str:
        """What it defines or observes."""
        return self.left.parts[0].text if self.left.kind == "index" else self.left.text

    @property
    def index(self) -> str:
        return self.left.parts[1].text if self.left.kind == "index" else ""

    @property
    def law(self) -> WrittenLaw:
        assert isinstance(self.right, WrittenLaw)
        return self.right

    def expressions(self) -> list[Expression]:
        """Those on the right."""
        return list(self.right.expressions()) if isinstance(self.right, WrittenLaw) else [self.right]

    def error(self, message: str, word: str = "", on_the_right: bool = True) -> BayesError:
        """It points at the word, or else at the left side."""
        sign = re.search("[~=]", self.text)
        pattern = re.compile(rf"(?<![\w.]){re.escape(word)}(?![\w.])")
        found = pattern.search(self.text, sign.end() if sign and on_the_right else 0) or pattern.search(self.text)
        if word and found:
            return pointing(message, self.text, found.start(), len(word))
        return pointing(message, self.text, 0, len(self.text[: sign.start()].rstrip()) if sign else 1)


def pointing(message: str, text: str, start: int, length: int = 1) -> BayesError:
    """An error that quotes the text, with a mark under the place."""
    cut = max(0, start - _SHOWN_BEFORE) if len(text) > _SHOWN else 0
    error = BayesError(message)
    error.add_note(text[cut : cut + _SHOWN])
    error.add_note((" " * (start - cut) + "^" * max(length, 1))[:_SHOWN])
    return error
