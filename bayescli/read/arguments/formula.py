"""R's formulas, parsed into data. Nothing in a formula is ever executed."""

import re
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple, NoReturn

from bayescli import limits
from bayescli.core.expressions.operations import FUNCTIONS
from bayescli.core.expressions.tree import Expression
from bayescli.core.regression.design.formula import Formula, Grouping, Term
from bayescli.errors import BayesError, suggestion
from bayescli.read.tables.cells import column_key, label
from bayescli.text import quoted

_TOKEN = re.compile(
    r"\s*(?:(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?(?![\w.]))|`(?P<quoted>[^`]+)`|(?P<name>[\w.]+)"
    r"|(?P<sign>\*\*|\|\||[=!<>]=|[-+*/:^()|~<>]))"
)
_CALLS = (*FUNCTIONS, "scale", "factor", "offset")
_ARITHMETIC = (("==", "!=", "<", ">", "<=", ">="), ("+", "-"), ("*", "/"))
_DEEPEST = 40


class _Token(NamedTuple):
    kind: str
    text: str


def _tokens(text: str) -> list[_Token]:
    tokens, position, text = [], 0, label(text)
    while position < len(text):
        if not (match := _TOKEN.match(text, position)) or not match.lastgroup:
            raise BayesError(
                f"the formula cannot be read from {quoted(text[position:].strip())}; "
                "put an odd column name in `backticks`"
            )
        tokens.append(_Token(match.lastgroup, match[match.lastgroup].replace("**", "^")))
        position = match.end()
    return tokens


def names_in(text: str) -> list[str]:
    """The words of a formula that may be columns."""
    tokens = _tokens(text)
    after = [*tokens[1:], _Token("", "")]
    return [
        t.text
        for t, then in zip(tokens, after)
        if t.kind in ("name", "quoted") and then.text != "(" and t != ("name", ".")
    ]


def parse_formula(text: str, columns: list[str], is_text: Callable[[str], bool], counts: bool = False) -> Formula:
    """`columns` are what a dot may stand for. With `counts`, a response k/n is successes out of trials."""
    return _Parser(text, columns, is_text).formula(counts)


class _Parser:
    def __init__(self, text: str, columns: list[str], is_text: Callable[[str], bool]) -> None:
        self.tokens, self.position, self.depth = _tokens(text), 0, 0
        self.columns, self.is_text = columns, is_text
        self.namesakes = Counter(map(column_key, columns))
        self.spellings: dict[str, str] = {}
        self.offsets: list[Expression] = []
        self.groupings: list[Grouping] = []
        self.taken: set[str] = set()

    def peek(self) -> str:
        token = self.tokens[self.position] if self.position < len(self.tokens) else _Token("", "")
        return token.text if token.kind != "quoted" else "`"

    def accept(self, *signs: str) -> str:
        sign = self.peek() if self.peek() in signs else ""
        self.position += bool(sign)
        return sign

    def fail(self, wanted: str) -> NoReturn:
        found = f"'{self.tokens[self.position].text}'" if self.position < len(self.tokens) else "its end"
        raise BayesError(
            f"the formula has {found} where it needs {wanted}; it is written like 'y ~ x1 + log(x2) + (1|g)'"
        )

    def expect(self, sign: str) -> None:
        if not self.accept(sign):
            self.fail(f"'{sign}'")

    def formula(self, counts: bool) -> Formula:
        response, trials = self.arithmetic(), None
        if counts and response.kind == "/":
            response, trials = response.parts
        self.taken = set(self.spellings)
        self.expect("~")
        # A dot leaves out the grouping columns too, wherever they stand.
        bars = [i for i, token in enumerate(self.tokens) if token in (("sign", "|"), ("sign", "||"))]
        for start in bars:
            end = next((i for i in range(start, len(self.tokens)) if self.tokens[i] == ("sign", ")")), start)
            self.taken |= {column_key(token.text) for token in self.tokens[start:end]}
        self.taken |= {
            column_key(c.text)
            for a, b, c in zip(self.tokens, self.tokens[1:], self.tokens[2:])
            if (a.text, b.text) == ("offset", "(")
        }
        terms = self.sum([()])
        if self.position < len(self.tokens):
            self.fail("+ or its end")
        if (response,) in terms:
            raise BayesError(f"{response.text} is on both sides of the formula")
        return Formula(
            response, _in_order(terms), tuple(dict.fromkeys(self.offsets)), tuple(dict.fromkeys(self.groupings)), trials
        )

    def sum(self, terms: list[Term]) -> list[Term]:
        known = {frozenset(term): term for term in terms}
        sign = self.accept("+", "-") or "+"
        while sign:
            if constant := self.accept("0", "1"):
                part: list[Term] = [()]
                sign = sign if constant == "1" else "-" if sign == "+" else "+"
            else:
                part = self.product()
            for term in part:
                known.setdefault(frozenset(term), term) if sign == "+" else known.pop(frozenset(term), None)
            sign = self.accept("+", "-")
        return list(known.values())

    def product(self) -> list[Term]:
        terms = self.interaction()
        while sign := self.accept("*", "/"):
            right = self.interaction()
            outer = [tuple(dict.fromkeys(variable for term in terms for variable in term))]
            terms = [*terms, *right, *_crossed(terms, right)] if sign == "*" else [*terms, *_crossed(outer, right)]
        return terms

    def interaction(self) -> list[Term]:
        terms = self.power()
        while self.accept(":"):
            terms = _crossed(terms, self.power())
        return terms

    def power(self) -> list[Term]:
        terms = base = self.atom()
        if self.accept("^"):
            if len(base) == 1:
                raise BayesError(
                    f"for a power of a number write I({base[0][0].text}^2); outside I(), ^ only crosses terms"
                )
            for _ in range(int(self.accept("2", "3", "4") or self.fail("2, 3 or 4")) - 1):
                terms = [*terms, *_crossed(terms, base)]
        return terms

    def atom(self) -> list[Term]:
        if self.accept("."):
            return [(self.variable(self.column(name)),) for name in self.columns if column_key(name) not in self.taken]
        if self.accept("("):
            start, self.depth = self.position, self.depth + 1
            limits.check(self.depth, _DEEPEST, "brackets inside each other")
            terms = self.sum([])
            if bar := self.accept("|", "||"):
                self.position = start
                slopes = _in_order(self.sum([()]))
                self.position += 1
                self.add_groupings([slopes] if bar == "|" else [(term,) for term in slopes])
            self.expect(")")
            self.depth -= 1
            return [] if bar else [term for term in terms if term]
        if self.position >= len(self.tokens) or self.tokens[self.position].kind not in ("name", "quoted"):
            self.fail("a column")
        expression = self.primary()
        if expression.kind == "offset":
            self.offsets.append(Expression("I", f"offset({expression.parts[0].text})", expression.parts))
            return []
        return [(self.variable(expression),)]

    def add_groupings(self, slope_sets: list[tuple[Term, ...]]) -> None:
        columns: tuple[str, ...] = ()
        sign = "/"
        while sign:
            if (expression := self.primary()).kind not in ("column", "factor"):
                raise BayesError(f"a grouping is a column, as in (1|school) or (1|school/class); not {expression.text}")
            columns += ((expression.parts or [expression])[0].text,)
            if (sign := self.accept("/", ":")) != ":":
                self.groupings += [Grouping(columns, slopes) for slopes in slope_sets]

    def variable(self, expression: Expression) -> Expression:
        is_factor = expression.kind == "column" and self.is_text(expression.text)
        inner = expression.parts[0] if expression.kind == "factor" else expression
        return (
            Expression("factor", inner.text + "[]", (inner,))
            if is_factor or expression.kind == "factor"
            else expression
        )

    def column(self, name: str) -> Expression:
        if self.namesakes[column_key(name)] > 1:
            return Expression("column", name)
        return Expression("column", self.spellings.setdefault(column_key(name), name))

    def arithmetic(self, level: int = 0) -> Expression:
        if level == len(_ARITHMETIC):
            return self.signed()
        left = self.arithmetic(level + 1)
        while sign := self.accept(*_ARITHMETIC[level]):
            right = self.arithmetic(level + 1)
            left = Expression(sign, left.text + sign + right.text, (_number(left), _number(right)))
            limits.check(len(left.text), 500, "characters in one expression")
        return left

    def signed(self) -> Expression:
        self.depth += 1
        limits.check(self.depth, _DEEPEST, "brackets or signs inside each other")
        if sign := self.accept("-", "+"):
            inner = _number(self.signed())
            result = Expression("negate" if sign == "-" else "I", sign + inner.text, (inner,))
        elif (result := self.primary()) and self.accept("^"):
            exponent = self.signed()
            result = Expression("^", f"{result.text}^{exponent.text}", (_number(result), _number(exponent)))
        self.depth -= 1
        return result

    def primary(self) -> Expression:
        if self.accept("("):
            inner = _number(self.arithmetic())
            self.expect(")")
            return Expression("I", f"({inner.text})", (inner,))
        if self.position >= len(self.tokens) or (token := self.tokens[self.position]).kind == "sign":
            self.fail("a column or a number")
        self.position += 1
        if token.kind == "number":
            return Expression("number", token.text)
        if token.kind == "quoted" or not self.accept("("):
            return self.column(token.text)
        if token.text not in _CALLS:
            raise BayesError(f"formulas have no function '{token.text}'; {suggestion(token.text, _CALLS)}")
        inner = _number(self.arithmetic())
        self.expect(")")
        if (
            inner.kind != "column"
            and (token.text == "factor" or not any(part.kind == "column" for part in inner.walk()))
            and self.depth == 0
        ):
            raise BayesError(f"{token.text}() needs a column, not {inner.text}")
        return Expression(token.text, f"{token.text}({inner.text})", (inner,))


def _number(expression: Expression) -> Expression:
    if expression.kind in ("factor", "offset"):
        raise BayesError(f"{expression.text} is a term of its own, and cannot stand inside an expression")
    return expression


def _crossed(left: list[Term], right: list[Term]) -> list[Term]:
    limits.check(len(left) * len(right), limits.COEFFICIENTS, "terms in the formula")
    return [tuple(dict.fromkeys(first + second)) for first in left for second in right]


def _in_order(terms: list[Term]) -> tuple[Term, ...]:
    return tuple(sorted(terms, key=len))
