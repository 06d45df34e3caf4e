"""Give the user a result in the forms that the options ask for."""

import re
import sys
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from typing import BinaryIO

from bayescli.cli import terminal
from bayescli.cli.declarations import FileUse
from bayescli.cli.options import Output
from bayescli.errors import BayesError
from bayescli.read.arguments.numbers import number, whole
from bayescli.render.formats.registry import render
from bayescli.render.formats.select import Requirement, column_in, render_values
from bayescli.result import Result
from bayescli.text import DOUBLE_DIGITS, exact, listing


class Reporter:
    """Checks the output options before any work is done, then prints each result."""

    def __init__(self, options: Output) -> None:
        self.options = options
        self.form = "json" if options.json else options.format
        if options.json and options.format not in ("table", "json"):
            raise BayesError(f"--json and --format {options.format} disagree; give one")
        self.digits = whole(options.digits, "--digits", 1, DOUBLE_DIGITS) if options.digits else None
        self.requirements = [_requirement(text) for text in options.require or []]
        self.draws_file: str | None = getattr(options, "draws_file", None)
        self.following: bool = getattr(options, "follow", False)
        self._outputs = options.paths(FileUse.WRITTEN)
        if self._outputs:
            from bayescli.cli.files import check_outputs

            named = [path for paths in options.paths(FileUse.READ).values() for path in paths]
            check_outputs(self._outputs, options.arguments + named, prints=not options.quiet)
        if options.plot_file:
            from bayescli.render.pictures.file.page import check_available

            check_available(options.plot_file)
        self.unmet: list[str] = []
        self._reader_is_there = True
        self._warned: set[str] = set()
        self._reports = 0

    def report(self, result: Result) -> None:
        # Whatever can be refused comes before the first byte of output.
        self.options.refuse_ignored(result.has)
        self.unmet = [
            f"{wanted.key} {wanted.relation} {exact(wanted.bound)} does not hold: it is {listing(failures, 3)}"
            for wanted in self.requirements
            if (failures := wanted.failures(result))
        ]
        ordered = self._ordered(result)
        values = render_values(ordered, self.options.get) if self.options.get else None
        shown = self._with_columns(ordered)
        with ExitStack() as files:
            for path, write in self._writers(result).items():
                from bayescli.cli.files import replacing

                files.enter_context(replacing(path, write))
            if not self.options.quiet and self._reader_is_there:
                self._print(result, shown, values)
        for warning in result.warnings:
            if warning not in self._warned:
                terminal.tell("warning", warning)
        self._warned.update(result.warnings)
        self._reports += 1

    def is_in_vain(self) -> bool:
        """Whether a stream has lost its reader, and has no file to keep up and no requirement to judge."""
        return self.following and not (self._reader_is_there or self._outputs or self.requirements)

    def _ordered(self, result: Result) -> Result:
        if self.options.sort is None:
            return result
        from bayescli.render.formats.arrangement import sorted_by

        return sorted_by(result, self.options.sort)

    def _with_columns(self, result: Result) -> Result:
        """Unless the columns are picked, people also see those that a requirement judges."""
        if self.options.columns is None:
            judged = (column_in(result, wanted.key) or wanted.key for wanted in self.requirements)
            return replace(result, view=result.view.asking(judged))
        from bayescli.render.formats.arrangement import with_columns

        return with_columns(result, self.options.columns, labelled=self.form in ("table", "markdown"))

    def _print(self, result: Result, shown: Result, values: str | None) -> None:
        style = terminal.style_of(sys.stdout)._replace(
            digits=self.digits, following=self.following, continuing=self._reports > 0
        )
        for_people = values is None and self.form == "table"
        if values is not None or self.form in ("csv", "tsv"):
            terminal.keep_labels_whole(sys.stdout)
        # Pictures and prose would spoil output that a program reads.
        beside = sys.stdout if for_people else sys.stderr
        extras = []
        if self.options.explain:
            from bayescli.render.explanations.steps import render_explanation

            extras += ["\n", render_explanation(result.explanation(), terminal.style_of(beside))]
        if self.options.plot:
            from bayescli.render.pictures.panels import picture
            from bayescli.render.pictures.terminal.page import render_plot

            extras += ["\n", render_plot(picture(result), terminal.style_of(beside))]
        if for_people and extras:
            from bayescli.render.formats.table import render_verdict

            extras.append(render_verdict(shown.verdict, style))
            shown = replace(shown, verdict="")
        pieces: Iterable[str] = render(shown, self.form, style) if values is None else [values]
        if for_people and style.continuing:
            pieces = ["\n", *pieces]
        self._reader_is_there = terminal.write(sys.stdout, pieces)
        terminal.write(beside, extras)

    def _writers(self, result: Result) -> dict[str, Callable[[BinaryIO], None]]:
        """By the path of each file."""
        writers: dict[str, Callable[[BinaryIO], None]] = {}
        if path := self.options.plot_file:
            from bayescli.render.pictures.file.page import write_figure
            from bayescli.render.pictures.panels import picture

            writers[path] = partial(write_figure, picture(result), path.rpartition(".")[2].lower())
        if self.draws_file:
            from bayescli.render.formats.delimited import delimited

            if result.draws is None:
                raise BayesError("this result has no joint draws for --draws-file to write")
            lines = delimited(result.draws().table(), ",")
            writers[self.draws_file] = lambda file: file.writelines(map(str.encode, lines))
        return writers


def _requirement(text: str) -> Requirement:
    match = re.fullmatch(r"(.+?)\s*(<=|>=|<|>)\s*([^<>=]+)", text.strip())
    if not match:
        raise BayesError(f"--require '{text}' is not KEY>=VALUE; quote it, or the shell takes > for a redirect")
    return Requirement(match[1], match[2], number(match[3], "--require"))
