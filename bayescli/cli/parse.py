"""From the words typed to a command's options, through Typer."""

import os
import re

import typer
from typer.core import TyperCommand, TyperOption

from bayescli.cli.options import Options
from bayescli.cli.tree import options_class
from bayescli.errors import BayesError, suggestion

_NEGATIVE_NUMBER = re.compile(r"-(\.?\d|inf$|nan$)", re.IGNORECASE)
# An empty column name is that of R's and pandas's row names; elsewhere, nothing is an unset shell variable.
_MAY_BE_EMPTY = ("--delimiter", "--by", "--arm", "--category")


def build(path: str) -> TyperCommand:
    """The command's callback is its dataclass, so running it only fills in the options."""
    app = typer.Typer(add_completion=False, rich_markup_mode=None)
    app.command(add_help_option=False)(options_class(path))
    command = typer.main.get_command(app)
    assert isinstance(command, TyperCommand)
    return command


def flags(command: TyperCommand) -> list[TyperOption]:
    return [parameter for parameter in command.params if isinstance(parameter, TyperOption)]


def parse(path: str, words: list[str]) -> Options:
    command, words = build(path), list(map(_as_text, words))
    try:
        parsed: Options = command.main(_flags_first(command, words), f"bayes {path}", standalone_mode=False)
    except typer.TyperException as error:
        raise BayesError(error.format_message()) from error
    return parsed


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


def _flags_first(command: TyperCommand, words: list[str]) -> list[str]:
    """Put the arguments after `--`, or Typer would take -1.5 for a flag."""
    known = {name: flag for flag in flags(command) for name in flag.opts + flag.secondary_opts}
    options: list[str] = []
    arguments: list[str] = []
    seen = set()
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
            options.append(word)
        else:
            value = attached if has_value else next(remaining, None)
            empty = value == "" and name not in _MAY_BE_EMPTY
            if value is None or empty or (not has_value and value.partition("=")[0] in known):
                raise BayesError(f"{name} needs a value: {name} {known[name].metavar}")
            if known[name] in seen and not known[name].multiple:
                raise BayesError(f"{name} is given twice; give it once")
            seen.add(known[name])
            options += [name, _chosen(known[name], value)]
    return [*options, "--", *arguments]
