"""What a program may not say, although each name in it is defined."""

from __future__ import annotations

from bayescli.core.model.language.families import DISTRIBUTIONS
from bayescli.core.model.language.program import Program, is_discrete, is_proper
from bayescli.core.model.language.statement import POINT, ROW, Statement
from bayescli.core.model.language.uses import Uses
from bayescli.errors import BayesError, nearest
from bayescli.messages import model as messages


def check(program: Program) -> None:
    _refuse_mistyped_columns(program)
    if program.columns and not any(observed_columns(program, statement) for statement in program.observations):
        raise _nothing_observed(program)
    for name, statement in program.named.items():
        _check_named(program, statement, program.uses_of[name])
    for statement in program.observations:
        _check_observation(program, statement)
    _refuse_circles_of_columns(program)
    if not program.unknowns:
        raise BayesError(messages.NO_UNKNOWN)


def observed_columns(program: Program, statement: Statement) -> list[str]:
    """Those on the left, as they come, but first any that the right does not use."""
    left = program.uses([statement.left], statement)
    right = program.uses(statement.expressions(), statement)
    names = [name for name in statement.left.column_names() if (name, 0) in left.columns]
    names += sorted(name for name, lag in left.columns if not lag and name not in names)
    return sorted(names, key=lambda name: (name, 0) in right.columns)


def _unused_columns(program: Program) -> list[str]:
    return [name for name in program.columns if name not in program.numbers and name not in program.labels]


def _refuse_mistyped_columns(program: Program) -> None:
    """An unknown must not be an unused column in other letters, nor look like a statement about data."""
    unused = {name.casefold(): name for name in _unused_columns(program)}
    used = {
        name for statement in program.statements for part in statement.expressions() for name in part.column_names()
    }
    for name, statement in program.unknowns.items():
        if statement.index not in ("", ROW) or not unused:
            continue
        # Single letters differ by case on purpose, as N and n do.
        meant = unused.get(name.casefold()) if len(name) > 1 or name not in program.informed else None
        sources = program.uses_of[name].unknowns
        if not meant and name not in program.informed and sources:
            meant = nearest(name, unused.values())
        if meant:
            raise statement.error(messages.nearly_a_column(name, meant))
        if name not in used and program.observations and not sources <= set(program.informed):
            raise statement.error(messages.model_without_data(name, list(unused.values())))


def _nothing_observed(program: Program) -> BayesError:
    suspects = [name for name in program.unknowns if name not in program.informed]
    statement = program.unknowns[suspects[-1]] if suspects else program.statements[-1]
    return statement.error(messages.nothing_observed(statement.name, program.columns))


def _check_named(program: Program, statement: Statement, uses: Uses) -> None:
    name = statement.name
    _check_lengths(program, statement, uses)
    if statement.index and uses.lag:
        raise statement.error(messages.LAG_IN_A_PRIOR, "lag")
    if not program.is_unknown(name):
        return
    law = statement.law
    if not statement.index and not uses.is_single:
        column = min(uses.columns, default=("", 0))[0]
        raise statement.error(messages.depends_on_rows(name, column, _unused_columns(program)))
    if law.censored:
        raise statement.error(messages.censored_unknown(name), "censored")
    if not is_proper(law) and (law.parts or name not in program.informed):
        raise statement.error(messages.IMPROPER_IN_MIXTURE if law.parts else messages.uninformed_and_improper(name))
    if is_discrete(law) and statement.index and name in program.informed:
        raise statement.error(messages.many_discrete(name))
    if not is_discrete(law) and any(is_discrete(part) for part in law.laws()) and name in program.informed:
        raise statement.error(messages.atom_in_prior(name))


def _check_observation(program: Program, statement: Statement) -> None:
    left, law = program.uses([statement.left], statement), statement.law
    if left.unknowns:
        raise statement.error(messages.unknown_on_the_left(min(left.unknowns)), min(left.unknowns), False)
    uses = program.observed_uses[statement]
    if not uses.unknowns:
        raise statement.error(messages.observed_without_unknown(statement.name, statement.name in program.columns))
    _check_lengths(program, statement, uses)
    if not is_proper(law):
        raise statement.error(messages.IMPROPER_OBSERVATION)
    if law.censored and program.uses([law.censored], statement).unknowns:
        raise statement.error(messages.CENSORED_BY_AN_UNKNOWN, "censored")
    for part in (part for part in law.laws() if not part.parts):
        if DISTRIBUTIONS[part.family].is_discrete and part.family != POINT and not is_discrete(law):
            raise statement.error(messages.COUNTS_WITH_AMOUNTS, part.family)


def _check_lengths(program: Program, statement: Statement, uses: Uses) -> None:
    if len(uses.lists) > 1:
        raise statement.error(messages.unequal_lists(sorted(uses.lists)))
    if uses.lists and program.columns and (uses.columns or statement.index):
        raise statement.error(messages.LIST_BESIDE_COLUMN)


def _refuse_circles_of_columns(program: Program) -> None:
    """A column is observed once, and not given itself, or the likelihood would count it twice."""
    given: dict[str, set[str]] = {}
    for statement in program.observations:
        columns = observed_columns(program, statement)
        if not columns:
            continue
        own = next((name for name in columns if name not in given), None)
        if own is None:
            raise statement.error(messages.defined_twice(columns[0]))
        law = statement.law
        # Whether a value is censored may well be told by the value itself.
        parameters = program.uses(law._replace(censored=None).expressions(), statement)
        given[own] = {name for name, lag in parameters.numbers | parameters.labels if not lag}
        reached, waiting = set[str](), list(given[own])
        while waiting:
            if (name := waiting.pop()) not in reached:
                reached.add(name)
                waiting += given.get(name, ())
        if own in reached:
            raise statement.error(messages.given_itself(own), own)
