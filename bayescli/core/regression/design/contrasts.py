"""Which of a factor's levels each term has a column for: R's rule (Chambers and Hastie, 1992, chapter 2).

A factor loses its base level in a term if the rest of that term lies within an earlier term.
"""

from collections.abc import Iterator, Sequence

from bayescli.core.expressions.operations import COMPARISONS
from bayescli.core.expressions.tree import Expression

Term = tuple[Expression, ...]
"""A product of variables. The empty one is the intercept."""
Coding = tuple[frozenset[Expression], ...]
"""For each term, the factors that keep their base level."""
LOGICAL_LEVELS = ("FALSE", "TRUE")


def with_logical_factors(terms: Sequence[Term]) -> tuple[Term, ...]:
    """A test such as I(x > 0) is a factor of two levels. Where it keeps both, it is marked as `logical`.

    Where it loses its base, the column that is left is the test's own value, so it stays a number.
    """

    def marked(variable: Expression, in_full: set[Expression]) -> Expression:
        if _is_test(variable) and variable in in_full:
            return Expression("logical", variable.text + "[]", (variable,))
        return variable

    return tuple(
        tuple(marked(variable, in_full) for variable in term) for term, in_full in zip(terms, coded_in_full(terms))
    )


def _is_test(expression: Expression) -> bool:
    return _is_test(expression.parts[0]) if expression.kind == "I" else expression.kind in COMPARISONS


def coded_in_full(terms: Sequence[Term]) -> Iterator[set[Expression]]:
    """For each term, the factors and tests that keep their base level."""
    earlier: list[frozenset[Expression]] = []
    holders: dict[Expression, set[int]] = {}

    def within_earlier(margin: frozenset[Expression]) -> bool:
        return not margin or bool(set.intersection(*(holders.get(variable, set()) for variable in margin)))

    needs_intercept = () not in terms
    for term in terms:
        variables = frozenset(variable.parts[0] if variable.kind == "logical" else variable for variable in term)
        factors = [variable for variable in variables if variable.kind == "factor" or _is_test(variable)]
        if factors and needs_intercept:
            # The first factor stands in for a missing intercept. R keeps its base even where the margin is itself a
            # term, as in 0 + x + x:a, and then drops a column as redundant; the fit is the same.
            yield {factor for factor in factors if variables - {factor} not in earlier}
            needs_intercept = False
        else:
            yield {factor for factor in factors if not within_earlier(variables - {factor})}
        for variable in variables:
            holders.setdefault(variable, set()).add(len(earlier))
        earlier.append(variables)
