"""A formula is saved as its text, with what the first data settled: the dot's columns, and the factors.

Where the text no longer gives the model's columns, the state also lists its `terms`, and they count instead.
"""

from collections.abc import Iterable, Mapping

from bayescli.core.expressions.tree import Expression
from bayescli.core.regression.design.basis import Basis, cells_of
from bayescli.core.regression.design.contrasts import Coding, Term, coded_in_full
from bayescli.core.regression.design.formula import Formula, Grouping
from bayescli.core.regression.model import RegressionFit
from bayescli.core.regression.responses import response_named
from bayescli.core.regression.responses.response import Observed
from bayescli.errors import BayesError
from bayescli.read.arguments.expressions import over_trials
from bayescli.read.arguments.formula import parse_formula
from bayescli.read.arguments.tokens import Tokens
from bayescli.read.arguments.variables import Variables, variables_in
from bayescli.read.tables.cells import column_key
from bayescli.saved.document import State
from bayescli.saved.fields import texts

Levels = Mapping[str, list[str]]

_UNREAD_LEVELS = ["base", "other"]
"""Stand for those of a factor that the sums do not have, so that its terms have columns."""


def formula_of(text: str, columns: list[str], text_columns: list[str], family: str) -> Formula:
    factors = set(map(column_key, text_columns))
    observed = response_named(family).observed
    formula = parse_formula(text, columns, lambda name: column_key(name) in factors, observed is Observed.SUCCESSES)
    if observed is Observed.LEVEL and () not in formula.terms:
        # The cuts between the levels stand for the intercept, whether or not the formula leaves it out.
        return formula._replace(terms=((), *formula.terms))
    return formula


def reading_of_text(text: str, columns: list[str], text_columns: list[str], family: str) -> Formula | None:
    """What a saved text means now. None if it would be refused."""
    try:
        return formula_of(text, columns, text_columns, family)
    except BayesError:
        return None


def stands_for(text: str, fit: RegressionFit) -> bool:
    """Whether a call with this formula means the fit's model. Its own text always does, however that reads now."""
    if list(Tokens(text).remaining()) == list(Tokens(fit.text).remaining()):
        return True
    settled = fit.columns, fit.text_columns, fit.family
    meanings = filter(None, [fit.formula, reading_of_text(fit.text, *settled)])
    return formula_of(text, *settled).signature() in [formula.signature() for formula in meanings]


def terms_state(formula: Formula) -> State:
    def listed(part: Formula | Grouping) -> list[State]:
        return [
            {"variables": [v.text for v in term], "in_full": [v.text for v in term if v in in_full]}
            for term, in_full in zip(part.terms, part.coding or coded_in_full(part.terms))
        ]

    return {
        "fixed": listed(formula),
        "groupings": [{"columns": list(part.columns), "slopes": listed(part)} for part in formula.groupings],
    }


def texts_in(bases: Iterable[Basis]) -> set[str]:
    return {text for basis in bases for key in basis.positions for text, _ in key}


def formula_from_terms(state: State, bases: list[Basis]) -> Formula:
    variables = variables_in(str(state["formula"]), texts(state["columns"]), texts_in(bases))

    def named(names: list[str]) -> tuple[Expression, ...]:
        return tuple(variables.by_text[text] for text in texts(names))

    def coded(listed: list[State]) -> tuple[tuple[Term, ...], Coding]:
        terms = tuple(named(term["variables"]) for term in listed)
        if len(set(map(frozenset, terms))) < len(terms) or () in terms[1:]:
            raise ValueError("a term is out of place")
        return terms, tuple(frozenset(named(term["in_full"])) for term in listed)

    groupings = []
    for part in state["terms"]["groupings"]:
        if {column.kind for column in named(part["columns"])} != {"column"}:
            raise ValueError("a grouping is not of columns")
        groupings.append(Grouping(tuple(part["columns"]), *coded(part["slopes"])))
    terms, coding = coded(state["terms"]["fixed"])
    return without_terms(variables, state["family"])._replace(terms=terms, groupings=tuple(groupings), coding=coding)


def without_terms(variables: Variables, family: str) -> Formula:
    """Just the response and the offsets, which every release has read alike."""
    response, trials = variables.left_side, None
    if response_named(family).observed is Observed.SUCCESSES:
        response, trials = over_trials(response)
    return Formula(response, (), variables.offsets, trials=trials)


def have_same_columns(first: Formula, second: Formula, levels: Levels) -> bool:
    """In whatever order and letter case."""
    folded = {text.casefold(): known for text, known in levels.items()}

    def columns(part: Formula | Grouping) -> set[frozenset[tuple[str, str]]]:
        own_levels = {v.text: folded.get(v.text.casefold(), _UNREAD_LEVELS) for term in part.terms for v in term}
        cells = cells_of(part.terms, own_levels, part.coding)
        return {frozenset((variable.text.casefold(), level) for variable, level in cell) for cell in cells}

    def model(formula: Formula) -> object:
        groupings = [(grouping.name.casefold(), columns(grouping)) for grouping in formula.groupings]
        return columns(formula), groupings, len(formula.offsets)

    return model(first) == model(second)
