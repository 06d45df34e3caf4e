"""Run one command, and turn whatever happens into an exit status."""

import sys
from collections.abc import Generator
from contextlib import closing
from importlib import import_module

from bayescli import __version__
from bayescli.cli import terminal
from bayescli.cli.tree import TREE, children
from bayescli.errors import BayesError, NoDataError, suggestion
from bayescli.result import Result

DONE, UNMET, REFUSED, NOT_CONVERGED, BUG, INTERRUPTED = 0, 1, 2, 3, 70, 130


def run(words: list[str]) -> int:
    terminal.replace_closed_streams()
    try:
        return _dispatch(words)
    except BayesError as error:
        terminal.tell("error", str(error), getattr(error, "__notes__", ()))
        return REFUSED
    except MemoryError:
        terminal.tell("error", "out of memory; reduce the data first, or use fewer groups or columns")
        return REFUSED
    except KeyboardInterrupt:
        terminal.write(sys.stderr, [])
        return INTERRUPTED
    except Exception as error:
        import traceback

        place = traceback.extract_tb(error.__traceback__)[-1]
        where = f"{place.filename}:{place.lineno}, version {__version__}"
        terminal.tell("bug", f"{type(error).__name__}: {error} ({where}). Please report it with your command.")
        return BUG


def _dispatch(words: list[str]) -> int:
    path = ""
    while children(path) and words and not words[0].startswith("-"):
        word, *words = words
        if word.lower() not in children(path):
            raise BayesError(f"no such command '{word}'; {suggestion(word, children(path))}")
        path = f"{path} {word.lower()}".strip()
    flags = words[: words.index("--")] if "--" in words else words
    if "--help" in flags or "-h" in flags:
        return _help(path, DONE)
    if "--version" in flags:
        terminal.write(sys.stdout, [f"bayes {__version__}\n"])
        return DONE
    if not path or not TREE[path].options:
        if words:
            raise BayesError(f"a command comes before {words[0]}; {suggestion('', children(path))}")
        return _help(path, REFUSED)
    try:
        return _execute(path, words)
    except NoDataError as error:
        _help(path, REFUSED, brief=True)
        raise BayesError(f"{error}; `bayes {path} --help` lists the options") from error


def _help(path: str, status: int, brief: bool = False) -> int:
    from bayescli.cli.help import help_text

    stream = sys.stdout if status == DONE else sys.stderr
    text = help_text(path, terminal.style_of(stream).width)
    terminal.write(stream, ["\n\n".join(text.split("\n\n")[:3]) + "\n\n" if brief else text])
    return status


def _execute(path: str, words: list[str]) -> int:
    from bayescli.cli.options import Deriving, Output
    from bayescli.cli.output import Reporter
    from bayescli.cli.parse import parse

    options = parse(path, words)
    job = import_module(f"bayescli.cli.jobs.{path.split()[0]}")
    if not isinstance(options, Output):
        terminal.write(sys.stdout, [job.run(options)])
        return DONE
    reporter = Reporter(options)
    # A job saves its state when resumed, so a result that could not be reported is never saved.
    results: Generator[Result] = job.run(options)
    converged = True
    with terminal.showing_progress(not options.quiet and not reporter.following), closing(results):
        for result in results:
            if isinstance(options, Deriving) and options.derive:
                from bayescli.cli.jobs.deriving import with_derived

                result = with_derived(result, options)
            reporter.report(result)
            converged = result.converged
            if reporter.is_in_vain():
                break
    if not options.quiet:
        for message in reporter.unmet:
            terminal.tell("required", message)
    if not converged:
        return NOT_CONVERGED
    return UNMET if reporter.unmet else DONE
