"""A model's statements, parsed into trees and never executed."""

import math
import re
import unicodedata
from collections.abc import Iterable, Iterator
from typing import NoReturn

from bayescli import limits
from bayescli.core.expressions.operations import COMPARISONS, FUNCTIONS, MODEL_FUNCTIONS, OPERATIONS
from bayescli.core.expressions.tree import Expression
from bayescli.core.model.language.families import DISTRIBUTIONS
from bayescli.core.model.language.statement import AGGREGATES, MIXTURE, ROW, Statement, WrittenLaw, pointing
from bayescli.errors import suggestion
from bayescli.read.arguments.expressions import ExpressionParser
from bayescli.read.arguments.tokens import END, NUMBER_OR_QUOTED, Token, Tokens
from bayescli.read.tables.fields import plain_level
from bayescli.text import counted

_LABEL = r""""[^"\n]*"|'[^'\n]*'"""
_PIECE = re.compile(rf"{_LABEL}|`[^`\n]*`|#[^\n]*|.", re.DOTALL)
_UNFINISHED = tuple("+-*/^,~=")
_ARITY = {name: len(OPERATIONS[name].partials) for name in (*FUNCTIONS, *MODEL_FUNCTIONS) if name != "I"}
_ARITY |= dict.fromkeys(AGGREGATES, 1) | {"lag": 2}
_LIMITS = ("lower", "upper", "censored")
_OPEN, _EQUALS = Token("sign", "("), Token("sign", "=")
_OTHER_NAMES = {
    "ifelse": "if",
    "ln": "log",
    "inv_logit": "expit",
    "invlogit": "expit",
    "ilogit": "expit",
    "plogis": "expit",
    "sigmoid": "expit",
    "pnorm": "phi",
    "student_t": "t",
    "student": "t",
    "gaussian": "normal",
    "n": "normal",
}
"""What other programs call things; only for suggestions."""


def parse_statements(texts: Iterable[str]) -> list[Statement]:
    pieces = [piece for text in texts for piece in _separated(unicodedata.normalize("NFC", text))]
    limits.check(len(pieces), limits.STATEMENTS, "statements")
    return [_StatementParser(piece).statement() for piece in pieces]


def _separated(text: str) -> Iterator[str]:
    """At semicolons and line ends, without comments. A line goes on inside brackets, and after an operator."""
    limits.check(len(text), limits.MODEL_CHARACTERS, "characters in a model")
    statement, depth = "", 0
    for piece in (*_PIECE.findall(text), ";"):
        depth += (piece in "([") - (piece in ")]")
        if piece == ";" or (piece == "\n" and depth <= 0 and not statement.rstrip().endswith(_UNFINISHED)):
            if statement.strip():
                yield statement.strip()
            statement, depth = "", 0
        elif piece.isspace():
            statement += "" if statement.endswith(" ") else " "
        elif not piece.startswith("#"):
            statement += piece


class _StatementTokens(Tokens):
    pattern = re.compile(
        rf"{NUMBER_OR_QUOTED}|(?P<label>{_LABEL})|(?P<sign>\*\*|[=!<>]=|[-+*/^()\[\]~<>,=])|(?P<name>[^\W\d][\w.]*)"
    )

    def _unreadable(self, start: int) -> NoReturn:
        if self.text[start].isdigit():
            raise pointing("this is not a number; to multiply, write *, as in 2 * x", self.text, start)
        raise pointing("a statement cannot hold this sign; put an odd name in `backticks`", self.text, start)

    def fail(self, wanted: str) -> NoReturn:
        found = "ends" if self.peek() == END else f"has '{self.peek().text}'"
        self.refuse(f"the statement {found} where it needs {wanted}")

    def refuse(self, message: str, back: int = 0) -> NoReturn:
        raise pointing(message, self.text, self.start(-back), len(self.peek(-back).text))


class _StatementParser(ExpressionParser):
    longest = 5_000
    _tokens: _StatementTokens

    def __init__(self, text: str) -> None:
        super().__init__(_StatementTokens(text), ())

    def statement(self) -> Statement:
        left = self.expression()
        if not (sign := self._tokens.accept("~", "=")):
            self._tokens.fail("~ or =, as in 'y ~ normal(mu, 1)' or 'd = a - b'")
        right = self._law(is_outermost=True) if sign == "~" else self.expression()
        if self._tokens.peek() != END:
            self._tokens.fail("to end; statements are separated by ;")
        statement = Statement(self._tokens.text, left, right)
        level = [left, *statement.expressions()]
        for _ in range(limits.MODEL_DEPTH):
            level = [part for expression in level for part in expression.parts]
        limits.check(limits.MODEL_DEPTH + len(level), limits.MODEL_DEPTH, "operations inside each other")
        return statement

    def expression(self, level: int = 0) -> Expression:
        found = super().expression(level)
        if found.kind in COMPARISONS and found.parts[0].kind in COMPARISONS:
            self._tokens.refuse("comparisons do not chain; write (a < x) * (x < b)", back=1)
        return found

    def primary(self) -> Expression:
        tokens = self._tokens
        if tokens.accept("("):
            inner = self.expression()
            tokens.expect(")")
            return Expression("I", f"({inner.text})", (inner,))
        if tokens.accept("["):
            return self._list()
        if tokens.peek().kind in ("sign", "end"):
            tokens.fail("a name or a number")
        if tokens.peek().kind == "name" and tokens.peek(1) == _OPEN:
            return self._function()
        token = tokens.take()
        if token.kind == "number" and math.isinf(float(token.text)):
            tokens.refuse("this number is too large", back=1)
        if token.kind == "number":
            return Expression("number", token.text)
        if token.kind == "label":
            return _label(token.text[1:-1])
        name = Expression("column", token.text)
        return self._indexed(name) if tokens.accept("[") else name

    def _list(self) -> Expression:
        numbers: list[Expression] = []
        while not numbers or self._tokens.accept(","):
            sign = self._tokens.accept("-", "+")
            if self._tokens.peek().kind != "number":
                self._tokens.fail("a number")
            numbers.append(Expression("number", sign + self.primary().text))
        self._tokens.expect("]")
        return Expression("list", f"[{','.join(number.text for number in numbers)}]", tuple(numbers))

    def _indexed(self, name: Expression) -> Expression:
        if self._tokens.peek().kind in ("sign", "end"):
            self._tokens.fail("a column or a label")
        kind, text = self._tokens.take()
        if not self._tokens.accept("]"):
            self._tokens.fail(f"']', for an index is one column, one label in quotes, or {ROW}")
        index = Expression("column", text)
        if kind in ("number", "label"):
            index = _label(text[1:-1] if kind == "label" else text)
        return Expression("index", f"{name.text}[{index.text}]", (name, index))

    def _function(self) -> Expression:
        tokens, start, name = self._tokens, self._tokens.start(), self._tokens.peek().text
        if name not in _ARITY:
            if name in DISTRIBUTIONS or name == MIXTURE:
                tokens.refuse(f"{name} is a distribution, which follows ~; give its value a name of its own")
            tokens.refuse(f"there is no function '{name}'; {_nearest(name, _ARITY)}")
        tokens.take()
        tokens.expect("(")
        parts = [self.expression()]
        while tokens.accept(","):
            parts.append(self.expression())
        tokens.expect(")")
        if len(parts) != _ARITY[name]:
            message = f"{name} takes {counted(_ARITY[name], 'argument')}, not {len(parts)}"
            raise pointing(message, tokens.text, start, len(name))
        if name == "lag" and not (parts[1].text.isdecimal() and parts[1].kind == "number" and int(parts[1].text)):
            raise pointing("lag needs a whole number of rows, as in lag(y, 1)", tokens.text, start, len(name))
        return Expression(name, f"{name}({','.join(part.text for part in parts)})", tuple(parts))

    def _law(self, is_outermost: bool = False) -> WrittenLaw:
        tokens, start, family = self._tokens, self._tokens.start(), self._tokens.peek().text
        if tokens.peek().kind != "name" or (tokens.peek(1) != _OPEN and family not in DISTRIBUTIONS):
            tokens.fail("a distribution, such as normal(0, 1); a formula is for `bayes regress`")
        if family != MIXTURE and family not in DISTRIBUTIONS:
            tokens.refuse(f"there is no distribution '{family}'; {_nearest(family, [*DISTRIBUTIONS, MIXTURE])}")
        tokens.take()
        names = ("weight", "first", "second") if family == MIXTURE else DISTRIBUTIONS[family].parameters
        with tokens.nested():
            given, parts = self._arguments(family, names, is_outermost)
        if set(given) - set(_LIMITS) | set(parts) != set(names):
            found = len(given.keys() - _LIMITS) + len(parts)
            message = f"{family}({', '.join(names)}) takes {counted(len(names), 'parameter')}, not {found}"
            raise pointing(message, tokens.text, start, len(family))
        parameters = tuple(given[name] for name in names if name in given)
        return WrittenLaw(family, parameters, tuple(parts.values()), *map(given.get, _LIMITS))

    def _arguments(
        self, family: str, names: tuple[str, ...], is_outermost: bool
    ) -> tuple[dict[str, Expression], dict[str, WrittenLaw]]:
        """The expressions and a mixture's distributions, by name. One too many is named by its position."""
        tokens, given, parts = self._tokens, dict[str, Expression](), dict[str, WrittenLaw]()
        allowed = [*(() if family == MIXTURE else names), *(_LIMITS if is_outermost else _LIMITS[:2])]
        tokens.expect("(")
        while not tokens.accept(")"):
            if (position := len(given) + len(parts)) and not tokens.accept(","):
                tokens.fail("',' or ')'")
            name = names[position] if position < len(names) else str(position)
            if tokens.peek(1) == _EQUALS:
                if (name := tokens.peek().text) not in allowed:
                    tokens.refuse(f"{family} has no '{name}' here; {suggestion(name, allowed)}")
                tokens.take()
                tokens.take()
            if name in given:
                tokens.refuse(f"{name} is given twice")
            if family == MIXTURE and name in names[1:]:
                parts[name] = self._law()
            else:
                given[name] = self.expression()
        return given, parts


def _label(text: str) -> Expression:
    return Expression("label", f'"{plain_level(text.strip())}"')


def _nearest(word: str, choices: Iterable[str]) -> str:
    known = list(choices)
    usual = _OTHER_NAMES.get(word.lower(), word)
    return suggestion(usual if usual in known else word, known)
