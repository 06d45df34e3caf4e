"""The words and signs of a formula or a statement, and a parser's place among them."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple, NoReturn

from bayescli import limits
from bayescli.errors import BayesError
from bayescli.read.tables.cells import label
from bayescli.text import quoted

NUMBER_OR_QUOTED = r"(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?(?![\w.]))|`(?P<quoted>[^`]+)`"
_DEEPEST = 40
"""Brackets inside each other. Each takes several of Python's 1,000 frames."""


class Token(NamedTuple):
    kind: str
    """number, name, quoted (a name in backticks), sign, end, or in a statement label."""
    text: str


END = Token("end", "")


class Tokens:
    pattern = re.compile(
        rf"{NUMBER_OR_QUOTED}|(?P<sign>\*\*|\|\||%in%|[=!<>]=|[-+*/:^()|~<>,]|\.(?![\w.]))|(?P<name>[\w.]+)"
    )

    def __init__(self, text: str) -> None:
        self.text = label(text)
        self._tokens: list[Token] = []
        self._starts: list[int] = []
        self._position = self._depth = 0
        start = 0
        while start < len(self.text):
            if not (match := self.pattern.match(self.text, start)) or not (kind := match.lastgroup):
                self._unreadable(start)
            self._tokens.append(Token(kind, "^" if match[0] == "**" else match[kind]))
            self._starts.append(start)
            start = len(self.text) - len(self.text[match.end() :].lstrip())

    def _unreadable(self, start: int) -> NoReturn:
        rest = quoted(self.text[start:])
        raise BayesError(f"the formula cannot be read from {rest}; put an odd column name in `backticks`")

    def start(self, ahead: int = 0) -> int:
        """Where in the text a token begins."""
        position = self._position + ahead
        return self._starts[position] if position < len(self._starts) else len(self.text)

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
