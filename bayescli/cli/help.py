"""The text of --help: examples first, then the options in groups."""

import inspect
import textwrap

from bayescli.cli.tree import TREE, children, options_class

_OVERVIEW = """A Bayesian calculator for one-liners, pipes and scripts.

Examples:
  bayes diagnose --prior 1% --sens 90% --spec 91%
  bayes update beta 3/10 --prior 5,5 --explain
  bayes compare A=50/1000 B=65/1000
  bayes regress 'y ~ x1 + x2' data.csv --prior lasso"""

_GROUP_EXAMPLES = {
    "update": ["beta 3/10 --prior 5,5", "dirichlet red=3 green=5 blue=2", "gamma 12/3.5", "normal 4.1 5.3 4.8"],
    "prior": ["beta --mean 0.5 --strength 10", "gamma --between 2,10 --sure 90%"],
}
_TERM_WIDTH, _COMMAND_WIDTH = 26, 14
_NARROWEST, _WIDEST = 40, 100


def help_text(path: str, width: int) -> str:
    width = max(_NARROWEST, min(width, _WIDEST))
    parts = _command_help(path, width) if path and TREE[path].options else _group_help(path, width)
    return "\n\n".join(parts) + "\n"


def _group_help(path: str, width: int) -> list[str]:
    call = f"bayes {path}".strip()
    examples = "".join(f"\n  {call} {example}" for example in _GROUP_EXAMPLES.get(path, []))
    commands = [(name, entry.summary) for name, entry in children(path).items()]
    flags = [("-h, --help", "Show this help; after a command, show its own.")]
    return [
        f"{TREE[path].summary}.\n\nExamples:{examples}" if path else _OVERVIEW,
        f"Usage: {call} COMMAND [DATA...] [OPTIONS]",
        _section("Commands", commands, width, _COMMAND_WIDTH),
        _section("Options", flags if path else [*flags, ("--version", "Show the version.")], width, _COMMAND_WIDTH),
    ]


def _command_help(path: str, width: int) -> list[str]:
    from typer.core import TyperArgument

    from bayescli.cli.options import SECTIONS
    from bayescli.cli.parse import build, flags

    command = build(path)
    examples, *prose = inspect.cleandoc(options_class(path).__doc__ or "").split("\n\n")
    positional = [p for p in command.params if isinstance(p, TyperArgument)]
    sections: dict[str, list[tuple[str, str]]] = {name: [] for name in SECTIONS}
    sections |= {"Data": [(p.metavar or "", p.help or "") for p in positional]}
    for flag in flags(command):
        term = " ".join(filter(None, [", ".join(flag.opts + flag.secondary_opts), flag.metavar]))
        remark = " Repeatable." * flag.multiple + (f" Default: {flag.default}." if flag.default else "")
        sections[flag.rich_help_panel or "Model"].append((term, f"{flag.help}{remark}"))
    return [
        f"{TREE[path].summary}.",
        examples.replace("\n", "\n  "),
        " ".join(["Usage: bayes", path, *(f"[{p.metavar}]" for p in positional), "[OPTIONS]"]),
        *(textwrap.fill(paragraph, width, break_on_hyphens=False) for paragraph in prose),
        *(_section(name, rows, width, _TERM_WIDTH) for name, rows in sections.items() if rows),
    ]


def _section(title: str, rows: list[tuple[str, str]], width: int, indent: int) -> str:
    lines = [f"{title}:"]
    for term, text in rows:
        start = f"  {term}  ".ljust(indent)
        if len(start) > indent:
            lines.append(start.rstrip())
            start = " " * indent
        lines += textwrap.wrap(
            text, width, initial_indent=start, subsequent_indent=" " * indent, break_on_hyphens=False
        )
    return "\n".join(lines)
