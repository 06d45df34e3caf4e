"""What a formula's operators do to lists of terms (Wilkinson and Rogers, 1973), in the order that R gives them.

The order matters, since it decides which levels of a factor an interaction keeps.
"""

from collections.abc import Iterable

from bayescli import limits
from bayescli.core.regression.design.contrasts import Term
from bayescli.errors import BayesError


def distinct_terms(terms: Iterable[Term]) -> list[Term]:
    """a:b and b:a are one term, which keeps its first place and spelling."""
    found: dict[frozenset[object], Term] = {}
    for term in terms:
        found.setdefault(frozenset(term), term)
    return list(found.values())


def without(terms: list[Term], unwanted: list[Term]) -> list[Term]:
    removed = set(map(frozenset, unwanted))
    return [term for term in terms if frozenset(term) not in removed]


def combined(left: list[Term], sign: str, right: list[Term]) -> list[Term]:
    """For the signs : * / and %in%."""
    # R drops the other side without a word: its 1*x has no x.
    if not left or (sign == ":" and not right):
        raise BayesError(f"'{sign}' needs a column on each side; add 0, 1 and group terms with +, as in 'y ~ 0 + a:x'")
    if sign == ":":
        return _products(left, right)
    if sign == "*":
        return distinct_terms([*left, *right, *_products(left, right)])
    if sign == "/":
        return distinct_terms([*left, *_products([_all_of(left)], right)])
    return _products(left, [_all_of(right)])


def raised(terms: list[Term], power: int) -> list[Term]:
    """The products of up to `power` of the terms."""
    products = spelled = terms
    for _ in range(min(power, len(terms)) - 1):
        products = _products(terms, products)
        spelled = distinct_terms([*spelled, *_products(spelled, terms)])
    # The order is R's, but a product that the brackets already hold keeps the name that it was given there.
    spellings = {frozenset(term): term for term in spelled}
    return [spellings[frozenset(term)] for term in products]


def _all_of(terms: list[Term]) -> Term:
    return tuple(dict.fromkeys(variable for term in terms for variable in term))


def _products(left: list[Term], right: list[Term]) -> list[Term]:
    found: dict[frozenset[object], Term] = {}
    for first in left:
        for second in right:
            product = _all_of([first, second])
            found.setdefault(frozenset(product), product)
        limits.check(len(found), limits.COEFFICIENTS, "terms in the formula")
    return list(found.values())
