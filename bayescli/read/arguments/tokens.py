"""The words and signs of a formula, and a parser's place among them."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple, NoReturn

from bayescli import limits
from bayescli.errors import BayesError
from bayescli.read.tables.cells import label
from bayescli.text import quoted

_TOKEN = re.compile(
    r"\s*(?:(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?(?![\w.]))|`(?P<quoted>[^`]+)`"
    r"|(?P<sign>\*\*|\|\||%in%|[=!<>]=|[-+*/:^()|~<>,]|\.(?![\w.]))|(?P<name>[\w.]+))"
)
_DEEPEST = 40
"""Brackets inside each other. Each takes several of Python's 1,000 frames."""


class Token(NamedTuple):
    kind: str
    """number, name, quoted (a name in backticks), sign, or end."""
    text: str


END = Token("end", "")


class Tokens:
    def __init__(self, text: str) -> None:
        self._tokens = _split(label(text))
        self._position = self._depth = 0

    def peek(self, ahead: int = 0) -> Token:
        position = self._position + ahead
        return self._tokens[position] if position < len(self._tokens) else END

    def remaining(self) -> Iterator[Token]:
        return (self._tokens[position] for position in range(self._position, len(self._tokens)))

    def take(self) -> Token:
        token = self.peek()
        self._position += 1
        return token

    def accept(self, *signs: str) -> str:
        """Take the next token if it is one of these signs; else return ""."""
        token = self.peek()
        return self.take().text if token.kind == "sign" and token.text in signs else ""

    def expect(self, sign: str) -> None:
        if not self.accept(sign):
            self.fail(f"'{sign}'")

    def fail(self, wanted: str) -> NoReturn:
        found = "its end" if self.peek() == END else f"'{self.peek().text}'"
        raise BayesError(
            f"the formula has {found} where it needs {wanted}; it is written like 'y ~ x1 + log(x2) + (1|g)'"
        )

    @contextmanager
    def nested(self) -> Iterator[None]:
        self._depth += 1
        limits.check(self._depth, _DEEPEST, "brackets or signs inside each other")
        yield
        self._depth -= 1


def _split(text: str) -> list[Token]:
    tokens, position = [], 0
    while position < len(text):
        if not (match := _TOKEN.match(text, position)) or not (kind := match.lastgroup):
            raise BayesError(
                f"the formula cannot be read from {quoted(text[position:].strip())}; "
                "put an odd column name in `backticks`"
            )
        tokens.append(Token(kind, "^" if match[0].strip() == "**" else match[kind]))
        position = match.end()
    return tokens
