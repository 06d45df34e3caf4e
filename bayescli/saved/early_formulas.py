"""The first release read some formulas otherwise than R does, and saved no terms. Its rows' names tell them.

Its rows are the coefficients, then the scales and correlations, then each grouping's effects, a slope at a time.
"""

import itertools
from collections.abc import Iterable, Iterator, Mapping
from typing import TypeVar

from bayescli.core.expressions.tree import Expression
from bayescli.core.regression.design.basis import Basis, Cell, Key, cell_name, cells_of, sorted_levels
from bayescli.core.regression.design.contrasts import Term
from bayescli.core.regression.design.formula import Formula, Grouping
from bayescli.core.regression.priors import SHRINKAGES, shrinkage_named
from bayescli.core.spec import KNOWN
from bayescli.core.statistics import group_labels
from bayescli.read.arguments.variables import variables_in
from bayescli.saved.document import Saved, State
from bayescli.saved.fields import priors_from, texts
from bayescli.saved.formulas import Levels, reading_of_text, terms_state, texts_in, without_terms
from bayescli.saved.regression import basis_keys

Part = TypeVar("Part")
CodedTerms = dict[Term, frozenset[Expression]]
"""Each with the factors that keep their base level in it."""


def with_terms(saved: Saved) -> State:
    """The state, with its terms listed unless its text still gives just those."""
    state, shown = saved.state, _rows_by_group(saved)
    text, columns = str(state["formula"]), texts(state["columns"])
    reading = reading_of_text(text, columns, texts(state["text_columns"]), state["family"])
    bases = {group: Basis([], basis_keys(sums)) for group, sums in state["sums"].items()}
    variables = variables_in(text, columns, texts_in(bases.values()))
    keys = [key for basis in bases.values() for key in basis.positions]
    if not any(keys):
        keys = _keys_without_data(itertools.chain(*shown.values()), variables.by_text, reading, _scale_rows(state))
    recovery = _Recovery(variables.by_text, keys, _scale_rows(state))
    for group, names in shown.items():
        recovery.read(names, bases[group].levels(), state["sums"][group]["levels"])
    formula = recovery.formula(without_terms(variables, state["family"]), reading)
    if reading and terms_state(reading) == terms_state(formula) and reading.offsets == formula.offsets:
        return state
    return state | {"terms": terms_state(formula)}


def _rows_by_group(saved: Saved) -> dict[str, list[str]]:
    """By the key of each group."""
    by_label: dict[str, list[str]] = {}
    for row in saved.rows:
        by_label.setdefault(row.get("group", ""), []).append(row["name"])
    sums = saved.state["sums"]
    labels = dict(zip(sums, group_labels(list(sums))))
    if not set(labels.values()) <= by_label.keys():
        raise ValueError("its rows are missing")
    return {key: texts(by_label[label]) for key, label in labels.items()}


def _keys_without_data(
    names: Iterable[str], variables: Mapping[str, Expression], reading: Formula | None, scale_rows: set[str]
) -> list[Key]:
    """Once all its data are discounted, a fit has no basis. Its rows show the numbers, and its text the factors."""
    terms = [next(_splits(name, variables), ()) for name in names if name not in scale_rows]
    terms += [term for term in _written_terms(reading) if any(variable.kind == "factor" for variable in term)]
    return [tuple((variable.text, "") for variable in term) for term in [(), *terms]]


def _scale_rows(state: State) -> set[str]:
    """Where the model has no such scale, a column may bear its name."""
    priors = {row.casefold(): spec.name for row, spec in priors_from(state["priors"]).items()}
    rows = set()
    if state["family"] == "gaussian" and priors.get("sigma") != KNOWN:
        rows.add("sigma")
    if priors.get("") in SHRINKAGES:
        shrinkage = shrinkage_named(priors[""])
        rows |= {shrinkage.scale_row, "prior_mean"} if shrinkage.mean_prior else {shrinkage.scale_row}
    return rows


class _Recovery:
    """Gathers the terms from every group's rows, since a factor may have just one level in some groups."""

    def __init__(self, variables: Mapping[str, Expression], keys: list[Key], scale_rows: set[str]) -> None:
        self._variables, self._scale_rows = variables, scale_rows
        self._columns = {text: text for text, variable in variables.items() if variable.kind == "column"}
        products = dict.fromkeys(frozenset(text for text, _ in key) for key in keys)
        self._places = {product: place for place, product in enumerate(products)}
        """The basis took the fixed terms first, in their order."""
        atoms = [(variables[text], level) for text, level in set(itertools.chain(*keys)) if text in variables]
        self._atoms = {cell_name((atom,)): atom for atom in atoms}
        self._fixed: CodedTerms = {}
        self._groupings: dict[int, tuple[tuple[str, ...], CodedTerms]] = {}
        self._levels: list[Levels] = []

    def read(self, names: list[str], levels: Levels, tables: list[State]) -> None:
        self._levels.append(levels)
        rest, scales = list(names), set(self._scale_rows)
        for index in reversed(range(len(tables))):
            name, slopes = _taken_effects(rest, sorted_levels(texts(tables[index]["keys"])))
            scales |= {f"sd_{name}" if slope == "Intercept" else f"sd_{name}:{slope}" for slope in slopes}
            scales |= {f"cor_{name}:{first}:{second}" for first, second in itertools.combinations(slopes, 2)}
            if not (columns := next(_splits(name, self._columns), None)):
                raise ValueError(f"the formula has no grouping {name}")
            self._groupings.setdefault(index, (columns, {}))[1].update(self._terms(slopes, levels))
        self._fixed |= self._terms([name for name in rest if name not in scales], levels)

    def _terms(self, names: list[str], levels: Levels) -> CodedTerms:
        terms: CodedTerms = {}
        for cell in map(self._cell, names):
            term = tuple(variable for variable, _ in cell)
            bases = {variable for variable, level in cell if level and level == levels[variable.text][0]}
            terms[term] = terms.get(term, frozenset()) | bases
        coding = tuple(terms.values())
        if list(map(cell_name, cells_of(list(terms), levels, coding))) != names:
            raise ValueError("its rows are not those of its sums")
        return terms

    def _cell(self, name: str) -> Cell:
        for cell in _splits(name, self._atoms):
            if _product(tuple(variable for variable, _ in cell)) in self._places:
                return cell
        if name != "Intercept":
            raise ValueError(f"its sums have no column for the row {name}")
        return ()

    def formula(self, sides: Formula, reading: Formula | None) -> Formula:
        """`sides` has the response and the offsets."""

        def in_order(terms: CodedTerms) -> tuple[Term, ...]:
            return tuple(sorted(terms, key=lambda term: (len(term), self._places[_product(term)])))

        fixed = self._fixed | self._without_rows(reading)
        groupings = []
        for _, (columns, slopes) in sorted(self._groupings.items()):
            ordered = tuple(sorted(slopes, key=len))
            groupings.append(Grouping(columns, ordered, tuple(map(slopes.__getitem__, ordered))))
        terms = in_order(fixed)
        formula = sides._replace(terms=terms, groupings=tuple(groupings), coding=tuple(map(fixed.__getitem__, terms)))
        self._check_all_used(formula)
        return formula

    def _check_all_used(self, formula: Formula) -> None:
        """If rows were cut from the file, the rest must not pass for the whole model."""
        varied = {text for levels in self._levels for text, known in levels.items() if len(known) > 1}
        single = {text for levels in self._levels for text in levels} - varied
        unused = self._places.keys() - set(map(frozenset, Basis.of(formula).products))
        if any(product and not product & single for product in unused):
            raise ValueError("some of its rows are missing")

    def _without_rows(self, reading: Formula | None) -> CodedTerms:
        """The terms of a factor that has had only its base level so far. A later batch may bring more.

        The release dropped a base level wherever the rest of the term was a term too.
        """
        written = {_product(term): term for term in _written_terms(reading)}
        order = {text: place for place, text in enumerate(self._variables)}
        summed = [
            written.get(product) or tuple(self._variables[text] for text in sorted(product, key=order.__getitem__))
            for product in sorted(self._places, key=len)
            if product and product <= order.keys()
        ]
        # The basis also has what multiplying out a scale() needs. Only the text tells whether that is a term too.
        by_products = {frozenset(part) for term in summed for part in Basis([term]).products if len(part) < len(term)}
        present = set(map(_product, self._fixed))
        if any(map(_is_one_factor, self._fixed)):
            present.add(frozenset())
        found: CodedTerms = {}
        for term in summed:
            product = _product(term)
            if product in present or (product in by_products and product not in written):
                continue
            in_full = frozenset(v for v in term if v.kind == "factor" and product - {v.text} not in present)
            if not any(cells_of([term], levels, (in_full,)) for levels in self._levels):
                found[term] = in_full
                present |= {product, frozenset()} if _is_one_factor(term) else {product}
        return found


def _written_terms(reading: Formula | None) -> list[Term]:
    """As the text reads now, but to the release a test was always a number."""
    terms = reading.terms if reading else ()
    return [tuple(v.parts[0] if v.kind == "logical" else v for v in term) for term in terms]


def _is_one_factor(term: Term) -> bool:
    """The first such term stands in for a missing intercept."""
    return [variable.kind for variable in term] == ["factor"]


def _product(term: Term) -> frozenset[str]:
    return frozenset(variable.text for variable in term)


def _taken_effects(names: list[str], levels: list[str]) -> tuple[str, list[str]]:
    """Remove the last grouping's effects, and give its name and slopes. Slopes of one grouping have correlations."""
    last_level = f"[{levels[-1]}]"
    grouping = names[-1].partition(last_level)[0]
    slopes: list[str] = []
    while names[-1].startswith(grouping + last_level):
        slope = names[-1].removeprefix(grouping + last_level).removeprefix(":") or "Intercept"
        if slopes and f"cor_{grouping}:{slope}:{slopes[0]}" not in names:
            break
        slopes.insert(0, slope)
        del names[-len(levels) :]
    if not slopes:
        raise ValueError("a grouping has no rows")
    return grouping, slopes


def _splits(name: str, parts: Mapping[str, Part]) -> Iterator[tuple[Part, ...]]:
    """Each way to read the name as parts joined by colons, which a level or a column's name may hold too."""
    if name in parts:
        yield (parts[name],)
    for colon in (position for position, character in enumerate(name) if character == ":"):
        if name[:colon] in parts:
            for rest in _splits(name[colon + 1 :], parts):
                yield parts[name[:colon]], *rest
