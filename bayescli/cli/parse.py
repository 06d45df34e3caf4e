"""From the words typed to a command's options, through Typer."""

import inspect
import os
import re
from collections.abc import Collection
from typing import get_args

import typer
from typer.core import TyperCommand, TyperOption
from typer.models import OptionInfo

from bayescli.cli.declarations import Options
from bayescli.cli.tree import options_class
from bayescli.errors import BayesError, suggestion

_NEGATIVE_NUMBER = re.compile(r"-(\.?\d|inf$|nan$)", re.IGNORECASE)
# An empty column name is that of R's and pandas's row names; elsewhere, nothing is an unset shell variable.
_MAY_BE_EMPTY = ("--delimiter", "--by", "--arm", "--category")


def build(path: str, only: Collection[str] | None = None) -> TyperCommand:
    """Running the command only gives the values. Building `only` the flags typed saves a twentieth of a one-liner."""
    declared = options_class(path)
    hints = {name: hint for name, hint in declared.declared().items() if _is_wanted(hint, only)}

    def fill(**values: object) -> dict[str, object]:
        return values

    keyword, required = inspect.Parameter.KEYWORD_ONLY, inspect.Parameter.empty
    vars(fill)["__signature__"] = inspect.Signature(
        [inspect.Parameter(n, keyword, default=getattr(declared, n, required), annotation=h) for n, h in hints.items()]
    )
    fill.__annotations__ = hints
    app = typer.Typer(add_completion=False, rich_markup_mode=None)
    app.command(add_help_option=False)(fill)
    command = typer.main.get_command(app)
    assert isinstance(command, TyperCommand)
    return command


def _is_wanted(hint: object, only: Collection[str] | None) -> bool:
    info = get_args(hint)[1]
    if only is None or not isinstance(info, OptionInfo):
        return True
    # Inside Annotated, Typer keeps a flag's first name in `default`.
    return any(name in only for names in (info.default, *(info.param_decls or ())) for name in str(names).split("/"))


def flags(command: TyperCommand) -> list[TyperOption]:
    return [parameter for parameter in command.params if isinstance(parameter, TyperOption)]


def parse(path: str, words: list[str]) -> Options:
    words = list(map(_as_text, words))
    typed = {word.partition("=")[0] for word in words if word.startswith("-") and not _NEGATIVE_NUMBER.match(word)}
    command = build(path, typed)
    if typed - {name for flag in flags(command) for name in flag.opts + flag.secondary_opts} - {"-"}:
        command = build(path)  # a suggestion needs them all
    ordered, given = _flags_first(command, words)
    try:
        values: dict[str, object] = command.main(ordered, f"bayes {path}", standalone_mode=False)
    except typer.TyperException as error:
        raise BayesError(error.format_message()) from error
    arguments = values.keys() - {flag.name for flag in flags(command)}
    return options_class(path)({name: values[name] for name in [*given, *arguments]}, given)


def _as_text(word: str) -> str:
    """Python keeps the bytes that the locale cannot decode. Only a file's name may hold those."""
    if word.isprintable() or os.path.exists(word):
        return word
    try:
        return word.encode(errors="surrogateescape").decode()
    except UnicodeError:
        raise BayesError(f"the argument '{word}' is not UTF-8 text") from None


def _chosen(flag: TyperOption, value: str) -> str:
    """A placeholder in small letters, such as eti|hdi, lists the choices."""
    if not flag.metavar or not flag.metavar.islower():
        return value
    if value.lower() not in (choices := flag.metavar.split("|")):
        raise BayesError(f"{flag.opts[0]} has no choice '{value}'; {suggestion(value, choices)}")
    return value.lower()


def _flags_first(command: TyperCommand, words: list[str]) -> tuple[list[str], dict[str, str]]:
    """Put the arguments after `--`, or Typer would take -1.5 for a flag. Also gives the flags that were typed."""
    known = {name: flag for flag in flags(command) for name in flag.opts + flag.secondary_opts}
    options: list[str] = []
    arguments: list[str] = []
    seen: dict[str, str] = {}
    remaining = iter(words)
    for word in remaining:
        name, has_value, attached = word.partition("=")
        if word == "--":
            arguments += remaining
        elif word == "-" or not word.startswith("-") or _NEGATIVE_NUMBER.match(word):
            arguments.append(word)
        elif name not in known:
            raise BayesError(f"no such option {name}; {suggestion(name, known)}")
        elif known[name].is_flag:
            seen[str(known[name].name)] = name
            options.append(word)
        else:
            value = attached if has_value else next(remaining, None)
            empty = value == "" and name not in _MAY_BE_EMPTY
            if value is None or empty or (not has_value and value.partition("=")[0] in known):
                raise BayesError(f"{name} needs a value: {name} {known[name].metavar}")
            if known[name].name in seen and not known[name].multiple:
                raise BayesError(f"{name} is given twice; give it once")
            seen[str(known[name].name)] = name
            options += [name, _chosen(known[name], value)]
    return [*options, "--", *arguments], seen
