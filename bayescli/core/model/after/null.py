"""The model in which one unknown is fixed, against which a Bayes factor is given."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from bayescli.core.expressions.tree import Expression
from bayescli.core.model.compiled.inspection import Inspection, OpenScope
from bayescli.core.model.compiled.laws import Plain
from bayescli.core.model.compiled.scope import Domains
from bayescli.core.model.language.program import Program, is_proper
from bayescli.core.model.language.statement import Statement
from bayescli.errors import BayesError
from bayescli.messages import model as messages
from bayescli.text import exact

_LOCATION_AND_SCALE = ("normal", "t", "cauchy", "laplace", "logistic", "lognormal")


def null_model(domains: Domains, inspection: Inspection, name: str, value: float) -> Domains:
    program = domains.program
    singles = [each for each in program.informed if not program.named[each].index]
    if name not in singles:
        raise BayesError(messages.no_such_null(name, singles))
    if not is_proper(program.named[name].law):
        raise program.named[name].error(messages.null_of_improper(name))
    law = inspection.priors[name]
    low, high = inspection.bounds(name)
    if not low <= value <= high or (law.is_discrete and not law.may_hold(np.array(value))):
        raise program.named[name].error(messages.null_outside(name, value))
    fixed = replace(program.named[name], right=Expression("number", exact(value)))
    null = _with(domains, {name: fixed})
    scope = OpenScope(null)
    return _with(null, {each: _without_spread(statement, scope) for each, statement in null.program.unknowns.items()})


def _with(domains: Domains, changed: dict[str, Statement]) -> Domains:
    program = domains.program
    statements = [*(program.named | changed).values(), *program.observations]
    return Domains(Program(statements, program.columns), domains.data)


def _without_spread(statement: Statement, scope: OpenScope) -> Statement:
    """Effects whose sd is now 0 are their mean."""
    law = scope.prior(statement)
    if not (isinstance(law, Plain) and law.family in _LOCATION_AND_SCALE and law.given[-1].is_number(0)):
        return statement
    location = statement.law.parameters[-2]
    return replace(
        statement,
        right=Expression("exp", f"exp({location.text})", (location,)) if law.family == "lognormal" else location,
    )
