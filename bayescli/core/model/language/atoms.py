"""A prior with some probability on one exact value, rewritten with a discrete unknown that says whether it holds."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from bayescli.core.expressions.tree import Expression
from bayescli.core.model.language.program import is_discrete
from bayescli.core.model.language.statement import HIDDEN, POINT, Statement, WrittenLaw


def without_atoms(statements: Sequence[Statement], columns: Collection[str]) -> Iterator[Statement]:
    """`b ~ mixture(w, point(0), SLAB)` becomes b = if(`b==0`, 0, slab), and `b==0` is a row of the result too."""
    for statement in statements:
        law, name = statement.right, statement.name
        is_single_unknown = statement.left.kind == "column" and name not in columns
        if not (is_single_unknown and isinstance(law, WrittenLaw) and _has_one_atom(law)):
            yield statement
            continue
        (weight,), (atom, slab) = law.parameters, law.parts
        if slab.family == POINT:
            atom, slab = slab, atom
            weight = Expression("-", f"1-({weight.text})", (Expression("number", "1"), weight))
        is_fixed, free = Expression("column", f"{name}=={atom.parameters[0].text}"), Expression("column", HIDDEN + name)
        yield replace(statement, right=Expression("if", name, (is_fixed, atom.parameters[0], free)))
        yield replace(statement, left=is_fixed, right=WrittenLaw("bernoulli", (weight,)))
        yield replace(statement, left=free, right=slab)


def _has_one_atom(law: WrittenLaw) -> bool:
    is_plain = not (law.lower or law.upper or law.censored)
    return is_plain and not is_discrete(law) and any(part.family == POINT for part in law.parts)
