"""Static completion scripts, generated from the command tree."""

from collections.abc import Callable
from typing import NamedTuple

from typer.core import TyperArgument

from bayescli.cli.commands.completion import Completion
from bayescli.cli.parse import build, flags
from bayescli.cli.tree import TREE, children, options_class
from bayescli.errors import BayesError, suggestion

_PRIORS = {
    "regress": "flat auto ridge lasso horseshoe hierarchical",
    "update normal": "flat auto",
    "diagnose": "study",
}
_CONJUGATE_PRIORS = "uniform jeffreys empirical hierarchical"


class Flag(NamedTuple):
    name: str
    help: str
    takes_value: bool = False
    choices: str = ""
    files: bool = False


class Command(NamedTuple):
    path: str
    words: dict[str, str]
    """Subcommands or other first arguments, with their descriptions."""
    flags: list[Flag]
    files: bool


def _command(path: str) -> Command:
    shared = [Flag("--help", "Show the help.")]
    if not path:
        shared.append(Flag("--version", "Show the version."))
    if children(path):
        return Command(path, {name: entry.summary for name, entry in children(path).items()}, shared, False)
    built, found = build(path), []
    for flag in flags(built):
        placeholder, is_prior = flag.metavar or "", "--prior" in flag.opts
        choices = placeholder.replace("|", " ") if placeholder.islower() else ""
        choices = _PRIORS.get(path, _CONJUGATE_PRIORS) if is_prior else choices
        for name in flag.opts + flag.secondary_opts:
            if name.startswith("--"):
                found.append(Flag(name, flag.help or "", not flag.is_flag, choices, placeholder in ("FILE", "PRIOR")))
    takes_files = any(isinstance(parameter, TyperArgument) and parameter.name == "data" for parameter in built.params)
    return Command(path, dict.fromkeys(options_class(path).words, ""), found + shared, takes_files)


def _quoted(text: str) -> str:
    return "'" + text.replace("'", "'\\''") + "'"


def _bash(commands: list[Command]) -> str:
    cases = []
    for command in commands:
        values: dict[str, list[str]] = {}
        for flag in command.flags:
            if flag.takes_value:
                values.setdefault(f"words='{flag.choices}' files={int(flag.files)}", []).append(flag.name)
        cases += [
            f"    '{command.path}')",
            f"      flags='{' '.join(flag.name for flag in command.flags)}'",
            f"      words='{' '.join(command.words)}' files={int(command.files)}",
            *(["      case $previous in"] if values else []),
            *(f"        {'|'.join(names)}) {action} flags= ;;" for action, names in values.items()),
            "      esac ;;" if values else "      ;;",
        ]
    return f"""# bash completion for bayes, written by `bayes completion bash`
_bayes() {{
  local current=${{COMP_WORDS[COMP_CWORD]}} previous=${{COMP_WORDS[COMP_CWORD-1]}} path= flags words files line
  [[ $current == = ]] && current=
  [[ $previous == = ]] && previous=${{COMP_WORDS[COMP_CWORD-2]}}
  ((COMP_CWORD > 1)) && path=${{COMP_WORDS[1]}}
  ((COMP_CWORD > 2)) && [[ $path =~ ^({"|".join(_groups())})$ ]] && path+=" ${{COMP_WORDS[2]}}"
  case $path in
{chr(10).join(cases)}
  esac
  [[ $current == -* && $flags ]] && words=$flags files=0
  COMPREPLY=($(compgen -W "$words" -- "$current"))
  if ((files)); then
    compopt -o filenames 2>/dev/null
    while IFS= read -r line; do COMPREPLY+=("$line"); done < <(compgen -f -- "$current")
  fi
}}
complete -F _bayes bayes
"""


def _zsh(commands: list[Command]) -> str:
    def action(choices: str, files: bool) -> str:
        parts = [f"compadd {choices}"] if choices else []
        if files:
            parts.append("_files")
        return f"{{{'; '.join(parts)}}}" if parts else " "

    cases = []
    for command in commands:
        specs = []
        for flag in command.flags:
            words = flag.help.replace("[", "\\[").replace("]", "\\]").replace(":", "\\:")
            value = f":value:{action(flag.choices, flag.files)}" * flag.takes_value
            specs.append(f"*{flag.name}{'=' * flag.takes_value}[{words}]{value}")
        if children(command.path):
            described = " ".join(
                f'{word}\\:"{text.replace(":", chr(92) + ":")}"' for word, text in command.words.items()
            )
            specs.append(f"1:command:(({described}))")
        else:
            specs.append(f"*:argument:{action(' '.join(command.words), command.files)}")
        cases.append(
            f"    '{command.path}') _arguments \\\n" + " \\\n".join(f"      {_quoted(spec)}" for spec in specs) + " ;;"
        )
    return f"""#compdef bayes
# zsh completion for bayes, written by `bayes completion zsh`
_bayes() {{
  local chosen=
  while ((CURRENT > 2)) && [[ -z $chosen || $chosen == ({"|".join(_groups())}) ]]; do
    chosen="${{chosen:+$chosen }}$words[2]"
    shift words
    ((CURRENT--))
  done
  case $chosen in
{chr(10).join(cases)}
  esac
}}
if [[ $zsh_eval_context[-1] == loadautofunc ]]; then _bayes "$@"; else compdef _bayes bayes; fi
"""


def _fish(commands: list[Command]) -> str:
    lines = []
    for command in commands:
        start = f"complete -c bayes -n '__bayes_is \"{command.path}\"'"
        if command.files:
            lines.append(f"{start} -F")
        for word, text in command.words.items():
            lines.append(f"{start} -a {word} -d {_quoted(text)}" if text else f"{start} -a {word}")
        for flag in command.flags:
            value = ""
            if flag.takes_value:
                value = " -rF" if flag.files else " -x"
            if flag.choices:
                value += f" -a '{flag.choices}'"
            lines.append(f"{start} -l {flag.name[2:]}{value} -d {_quoted(flag.help)}")
    return f"""# fish completion for bayes, written by `bayes completion fish`
function __bayes_is
    set -l words (commandline -opc)
    set -l path $words[2]
    contains -- "$path" {" ".join(_groups())}; and set path $words[2] $words[3]
    test "$path" = "$argv[1]"
end
complete -c bayes -f
{chr(10).join(lines)}
"""


def _groups() -> list[str]:
    return [path for path in TREE if children(path)]


_SHELLS: dict[str, Callable[[list[Command]], str]] = {"bash": _bash, "zsh": _zsh, "fish": _fish}


def run(options: Completion) -> str:
    if options.shell not in _SHELLS:
        raise BayesError(f"no completion for '{options.shell}'; {suggestion(options.shell, _SHELLS)}")
    return _SHELLS[options.shell]([_command(path) for path in ["", *TREE]])
