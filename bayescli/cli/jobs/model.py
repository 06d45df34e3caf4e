import os
from collections.abc import Iterator, Sequence

from bayescli import limits
from bayescli.cli.commands.model import Model
from bayescli.cli.jobs.model_result import result_of_model, result_of_modes
from bayescli.cli.jobs.results import explaining_null, note_reading
from bayescli.cli.jobs.settings import null_of, questions_of, reading_of, sampling_of
from bayescli.cli.terminal import input_is_offered
from bayescli.core.model.fit import ModelFit, ModelRequest, modes, program_of, solve_groups, target_of
from bayescli.core.model.language.program import may_need_data
from bayescli.core.model.language.statement import Statement
from bayescli.errors import BayesError, NoDataError
from bayescli.read.arguments.statements import parse_statements
from bayescli.read.shapes.model_rows import data_of
from bayescli.read.tables.source import Source, decoded
from bayescli.read.tables.table import Table
from bayescli.result import Result


def run(options: Model) -> Iterator[Result]:
    texts, files = _texts_and_files(options.data or [], options.encoding)
    statements = parse_statements(texts)
    if not statements:
        raise NoDataError("give the model's statements, in quotes or in a file named *.bayes")
    table = _table(options, statements, files)
    program = program_of(statements, [name for name in table.first.names if name] if table else [])
    if options.map_only:
        found = modes(program, data_of(program, table), sampling_of(options), options.prior_only)
        yield note_reading(result_of_modes(program, found), table, uses=False)
        return
    request, questions, sampling = _request(options), questions_of(options), sampling_of(options)
    if options.target or request.loo:
        target_of(program, options.target)
    data = data_of(program, table)
    unsolved = ModelFit(statements, program, options.target, table.by if table else [], {}, options.count)
    fit = solve_groups(unsolved, data, sampling, request)
    result = result_of_model("model", fit, questions, sampling, data)
    yield note_reading(explaining_null(result, options.null), table, uses=False)


def _request(options: Model) -> ModelRequest:
    if options.prior_only and (options.loo or options.null):
        raise BayesError("--loo and --null need the observations, which --prior-only leaves out")
    return ModelRequest(options.loo, null_of(options.null), options.prior_only)


def _texts_and_files(words: Sequence[str], encoding: str | None) -> tuple[list[str], list[str]]:
    texts, files = [], []
    for word in words:
        is_typed = any(sign in word for sign in "~=#") and not os.path.exists(word)
        if is_typed:
            texts.append(word)
        elif word.lower().endswith(".bayes"):
            source = Source(word, encoding)
            texts.append(decoded(source.everything(limits.MODEL_CHARACTERS, "bytes in a model"), source.name, 1))
        else:
            files.append(word)
    return texts, files


def _table(options: Model, statements: Sequence[Statement], files: list[str]) -> Table | None:
    if not (files or (may_need_data(statements) and input_is_offered())):
        return None
    names = [name for each in statements for part in (each.left, *each.expressions()) for name in part.column_names()]
    table = Table(files, reading_of(options), names)
    if table.is_empty and not files:
        return None
    if table.is_empty:
        raise BayesError(f"{table.first.name} has no rows to use")
    return table
