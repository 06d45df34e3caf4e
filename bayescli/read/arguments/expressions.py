"""Arithmetic on columns, with R's precedence, parsed into a tree."""

from collections import Counter
from collections.abc import Iterable

from bayescli import limits
from bayescli.core.expressions.operations import COMPARISONS, FUNCTIONS
from bayescli.core.expressions.tree import Expression
from bayescli.errors import BayesError, suggestion
from bayescli.read.arguments.tokens import Tokens
from bayescli.read.tables.cells import column_key

_WHOLE_TERMS = ("factor", "offset")
_CALLS = (*FUNCTIONS, "scale", *_WHOLE_TERMS)
_LOOSEST_FIRST = (tuple(COMPARISONS), ("+", "-"), ("*", "/"))


class ExpressionParser:
    longest = 500
    """Characters. A chain of operators is a tree as deep as it is long, and trees are walked by recursion."""

    def __init__(self, tokens: Tokens, columns: Iterable[str]) -> None:
        self._tokens = tokens
        self._namesakes = Counter(map(column_key, columns))
        self._spellings: dict[str, str] = {}

    def column(self, name: str) -> Expression:
        """Spelled as it first was, unless letter case is all that tells it from another column."""
        if self._namesakes[column_key(name)] > 1:
            return Expression("column", name)
        return Expression("column", self._spellings.setdefault(column_key(name), name))

    def expression(self, level: int = 0) -> Expression:
        if level == len(_LOOSEST_FIRST):
            return self._signed()
        left = self.expression(level + 1)
        while sign := self._tokens.accept(*_LOOSEST_FIRST[level]):
            left = binary(left, sign, self.expression(level + 1))
            limits.check(len(left.text), self.longest, "characters in one expression")
        return left

    def _signed(self) -> Expression:
        with self._tokens.nested():
            if sign := self._tokens.accept("-", "+"):
                inner = numeric(self._signed())
                return Expression("negate" if sign == "-" else "plus", sign + inner.text, (inner,))
            base = self.primary()
            return binary(base, "^", self._signed()) if self._tokens.accept("^") else base

    def primary(self) -> Expression:
        """A number, a column, a call, or an expression in brackets."""
        if self._tokens.accept("("):
            return self._call("I", written="")
        if self._tokens.peek().kind in ("sign", "end"):
            self._tokens.fail("a column or a number")
        token = self._tokens.take()
        if token.kind == "number":
            return Expression("number", token.text)
        if token.kind == "quoted" or not self._tokens.accept("("):
            return self.column(token.text)
        if token.text not in _CALLS:
            raise BayesError(f"formulas have no function '{token.text}'; {suggestion(token.text, _CALLS)}")
        return self._call(token.text, written=token.text)

    def _call(self, function: str, written: str) -> Expression:
        inner = numeric(self.expression())
        self._tokens.expect(")")
        if (function == "factor" and inner.kind != "column") or (function == "scale" and not inner.column_names()):
            raise BayesError(f"{function}() needs a column, not {inner.text}")
        return Expression(function, f"{written}({inner.text})", (inner,))


def binary(left: Expression, sign: str, right: Expression) -> Expression:
    return Expression(sign, left.text + sign + right.text, (numeric(left), numeric(right)))


def over_trials(response: Expression) -> tuple[Expression, Expression | None]:
    """A binomial response k/n is successes out of trials."""
    return (response.parts[0], response.parts[1]) if response.kind == "/" else (response, None)


def as_factor(column: Expression) -> Expression:
    return Expression("factor", column.text + "[]", (column,))


def as_offset(call: Expression) -> Expression:
    return Expression("I", call.text, call.parts)


def numeric(expression: Expression) -> Expression:
    if expression.kind in _WHOLE_TERMS:
        raise BayesError(f"{expression.text} is a term of its own, and cannot stand inside an expression")
    return expression
