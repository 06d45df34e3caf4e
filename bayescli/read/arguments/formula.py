"""R's formulas, with lme4's group terms, parsed into data. Nothing in a formula is ever executed."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from itertools import pairwise

from bayescli.core.expressions.tree import Expression
from bayescli.core.regression.design.contrasts import Term, with_logical_factors
from bayescli.core.regression.design.formula import Formula, Grouping
from bayescli.errors import BayesError
from bayescli.read.arguments.expressions import ExpressionParser, as_factor, as_offset, binary, numeric, over_trials
from bayescli.read.arguments.terms import combined, distinct_terms, raised, without
from bayescli.read.arguments.tokens import END, Token, Tokens

_PRODUCTS_LOOSEST_FIRST = (("*", "/"), ("%in%",), (":",))
_OPEN, _CLOSE = Token("sign", "("), Token("sign", ")")
_BARS = (Token("sign", "|"), Token("sign", "||"))


def names_in(text: str) -> list[str]:
    """The words of a formula that may be columns."""
    pairs = pairwise([*Tokens(text).remaining(), END])
    return [token.text for token, following in pairs if token.kind in ("name", "quoted") and following != _OPEN]


def parse_formula(text: str, columns: list[str], is_text: Callable[[str], bool], counts: bool = False) -> Formula:
    """`columns` are what a dot may stand for. With `counts`, a response k/n is successes out of trials."""
    return _FormulaParser(text, columns, is_text).formula(counts)


@dataclass
class _Intercept:
    """As in R, the intercept is no term: the last 0 or 1 decides it, however deep in brackets or products."""

    present: bool = True


class _FormulaParser:
    def __init__(self, text: str, columns: list[str], is_text: Callable[[str], bool]) -> None:
        self._tokens, self._columns, self._is_text = Tokens(text), columns, is_text
        self._expressions = ExpressionParser(self._tokens, columns)
        self._intercept, self._subtracting = _Intercept(), False
        self._in_response: set[str] = set()
        self._written: dict[Hashable, Expression] = {}
        self._from_dot: list[Expression] = []
        self._groupings: list[Grouping] = []

    def formula(self, counts: bool) -> Formula:
        response, trials = self._response(counts)
        self._in_response = {*response.column_names(), *(trials.column_names() if trials else [])}
        self._tokens.expect("~")
        terms = self._model_terms()
        if self._tokens.peek() != END:
            self._tokens.fail("+ or its end")
        # As in R, an offset counts once, wherever it stands.
        offsets = [as_offset(v) for v in self._written.values() if v.kind == "offset"]
        groupings = tuple(dict.fromkeys(self._groupings))
        formula = Formula(response, terms, tuple(offsets), groupings, trials, self._swept_in(terms))
        _refuse_ambiguous(formula)
        return formula

    def _response(self, counts: bool) -> tuple[Expression, Expression | None]:
        """The response, and its number of trials if it has one."""
        if (self._tokens.peek(), self._tokens.peek(1)) == (Token("name", "cbind"), _OPEN):
            if not counts:
                raise BayesError("cbind(successes, failures) is a binomial response; give --family binomial")
            return self._successes_and_trials()
        response = numeric(self._expressions.expression())
        return over_trials(response) if counts else (response, None)

    def _successes_and_trials(self) -> tuple[Expression, Expression]:
        self._tokens.take()
        self._tokens.expect("(")
        successes = self._expressions.expression()
        self._tokens.expect(",")
        failures = self._expressions.expression()
        self._tokens.expect(")")
        # Then a prediction from cbind(k, n - k) needs only n.
        if failures.kind == "-" and failures.parts[1] == successes:
            return successes, failures.parts[0]
        return successes, binary(successes, "+", failures)

    def _model_terms(self) -> tuple[Term, ...]:
        """A whole right side, or what stands before a bar. Each has an intercept of its own."""
        outer = self._intercept, self._subtracting
        self._intercept, self._subtracting = _Intercept(), False
        written = [term for term in self._sum() if all(variable.kind != "offset" for variable in term)]
        if self._intercept.present:
            written.append(())
        self._intercept, self._subtracting = outer
        self._refuse_two_spellings(written)
        terms = distinct_terms(tuple(dict.fromkeys(map(self._variable, term))) for term in written)
        return with_logical_factors(sorted(terms, key=len))

    def _refuse_two_spellings(self, terms: list[Term]) -> None:
        """To R, a text column a and factor(a) are two variables, and that changes what their interactions keep."""
        variables = {variable for term in terms for variable in term}
        crossed = {self._variable(variable) for term in terms if len(term) > 1 for variable in term}
        for call in (variable for variable in variables if variable.kind == "factor"):
            column = call.parts[0]
            if column in variables and self._is_text(column.text) and as_factor(column) in crossed:
                raise BayesError(f"{column.text} and {call.text} are the same factor; write it in one way")

    def _sum(self) -> list[Term]:
        terms = self._product()
        while sign := self._tokens.accept("+", "-"):
            if sign == "+":
                terms += self._product()
            else:
                terms = without(terms, self._subtracted(self._product))
        return distinct_terms(terms)

    def _subtracted(self, parse: Callable[[], list[Term]]) -> list[Term]:
        self._subtracting = not self._subtracting
        terms = parse()
        self._subtracting = not self._subtracting
        return terms

    def _product(self, level: int = 0) -> list[Term]:
        if level == len(_PRODUCTS_LOOSEST_FIRST):
            return self._signed()
        terms = self._product(level + 1)
        while sign := self._tokens.accept(*_PRODUCTS_LOOSEST_FIRST[level]):
            terms = combined(terms, sign, self._product(level + 1))
        return terms

    def _signed(self) -> list[Term]:
        with self._tokens.nested():
            if self._tokens.accept("+"):
                return self._signed()
            if self._tokens.accept("-"):
                # It is taken from nothing, so only its effect on the intercept remains.
                self._subtracted(self._signed)
                return []
            return self._power()

    def _power(self) -> list[Term]:
        terms = self._atom()
        if not self._tokens.accept("^"):
            return terms
        if len(terms) == 1:
            product = "*".join(variable.text for variable in terms[0])
            base = product if len(terms[0]) == 1 else f"({product})"
            raise BayesError(f"for a power of a number write I({base}^2); outside I(), ^ only crosses terms")
        power = self._tokens.peek()
        if power.kind != "number" or not float(power.text).is_integer() or float(power.text) < 2:
            self._tokens.fail("a whole number from 2 up")
        return raised(terms, int(float(self._tokens.take().text)))

    def _atom(self) -> list[Term]:
        token = self._tokens.peek()
        if token.kind == "number" and float(token.text) in (0, 1):
            self._intercept.present = (float(self._tokens.take().text) == 1) != self._subtracting
            return []
        if self._tokens.accept("."):
            columns = map(self._expressions.column, self._columns)
            self._from_dot = [column for column in columns if column.text not in self._in_response]
            return [(column,) for column in self._from_dot]
        if self._tokens.accept("("):
            terms = self._group_term() if self._bar_follows() else self._sum()
            self._tokens.expect(")")
            return terms
        if token.kind not in ("name", "quoted"):
            self._tokens.fail("a column")
        expression = self._expressions.primary()
        if not expression.column_names():
            raise BayesError(f"{expression.kind}() needs a column, not {expression.parts[0].text}")
        return [(self._written.setdefault(_meaning(expression), expression),)]

    def _bar_follows(self) -> bool:
        """Whether the bracket that has just opened holds a bar of its own."""
        depth = 0
        for token in self._tokens.remaining():
            if depth == 0 and (token == _CLOSE or token in _BARS):
                return token in _BARS
            depth += (token == _OPEN) - (token == _CLOSE)
        return False

    def _group_term(self) -> list[Term]:
        """Notes its groupings, and adds no fixed term."""
        earlier = len(self._groupings)
        slopes = self._model_terms()
        if len(self._groupings) > earlier:
            raise BayesError("a group term cannot stand inside another; for nested groups write (1|school/class)")
        bar = self._tokens.accept("|", "||") or self._tokens.fail("'|'")
        slope_sets = [slopes]
        if bar == "||" and slopes:
            slope_sets = [with_logical_factors([term]) for term in slopes]
        columns: tuple[str, ...] = ()
        sign = "/"
        while sign:
            columns += (self._grouping_column(),)
            if (sign := self._tokens.accept("/", ":")) != ":":
                self._groupings += [Grouping(columns, slopes) for slopes in slope_sets]
        return []

    def _grouping_column(self) -> str:
        expression = self._expressions.primary()
        if expression.kind not in ("column", "factor"):
            raise BayesError(f"a grouping is a column, as in (1|school) or (1|school/class); not {expression.text}")
        return expression.column_names()[0]

    def _variable(self, expression: Expression) -> Expression:
        if expression.kind == "factor":
            return as_factor(expression.parts[0])
        if expression.kind == "column" and self._is_text(expression.text):
            return as_factor(expression)
        return expression

    def _swept_in(self, terms: tuple[Term, ...]) -> tuple[str, ...]:
        """The columns that are in the model only because a dot stood for them."""
        used = {variable for term in terms for variable in term}
        unnamed = [column for column in self._from_dot if _meaning(column) not in self._written]
        return tuple(column.text for column in unnamed if self._variable(column) in used)


def _meaning(expression: Expression) -> Hashable:
    """The same however the numbers are spelled: I(x^2) and I(x^2.0) are one variable."""
    if expression.kind == "number":
        return float(expression.text)
    if expression.kind == "column":
        return expression.text
    return expression.kind, expression.text.startswith("("), *map(_meaning, expression.parts)


def _refuse_ambiguous(formula: Formula) -> None:
    if (formula.response,) in formula.terms:
        raise BayesError(f"{formula.response.text} is on both sides of the formula")
    for name in (column for grouping in formula.groupings for column in grouping.columns):
        if name in formula.swept_in:
            raise BayesError(
                f"'.' makes the grouping column {name} a predictor too; to leave it out, write '. - {name}'"
            )
    by_text: dict[str, Expression] = {}
    for variable in (formula.response, *formula.predictors()):
        if by_text.setdefault(variable.text, variable) != variable:
            raise BayesError(
                f"{variable.text} stands for two things, since a column's name reads as a formula; rename it"
            )
