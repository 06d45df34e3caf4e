"""From the text of shared options to the settings of the reader and the core."""

from __future__ import annotations

import unicodedata
from typing import TYPE_CHECKING

from bayescli.cli import options as shared
from bayescli.cli.declarations import Options
from bayescli.errors import BayesError
from bayescli.read.arguments.numbers import number, numbers, probability, whole
from bayescli.read.settings import LineRange, Reading, Roles, line_range

if TYPE_CHECKING:
    from bayescli.core.inference.settings import SamplerSettings
    from bayescli.core.summary import Questions

_LARGEST_ESS = 10_000_000
_DELIMITERS = {"tab": "\t", "\\t": "\t", "space": " ", "none": "", "comma": ",", "semicolon": ";", "bar": "|"}


def reading_of(options: shared.Files, counted: bool = True) -> Reading:
    """`counted` says that the job heeds how many times each row occurred."""
    delimiter = options.delimiter and _DELIMITERS.get(options.delimiter.lower(), options.delimiter)
    if delimiter and (len(delimiter) != 1 or delimiter in '"\r\n'):
        raise BayesError("--delimiter must be one character, or tab, space or none")
    thousands = " " if options.thousands == "space" else options.thousands
    if options.decimal not in (None, ".", ","):
        raise BayesError("--decimal must be . or ,")
    if thousands is not None and (len(thousands) != 1 or thousands.isalnum() or thousands == options.decimal):
        raise BayesError("--thousands must be one character, and not the decimal mark")
    each_row = getattr(options, "each_row", False) or getattr(options, "steps", False)
    if each_row and options.by:
        raise BayesError("--each-row and --steps number the rows, so they cannot go with --by")
    return Reading(
        delimiter=delimiter,
        decimal=options.decimal,
        thousands=thousands,
        encoding=options.encoding,
        header=options.header,
        skip=whole(options.skip or "0", "--skip"),
        by=_grouping(options),
        where=tuple(options.where or ()),
        count_column=options.count if counted else None,
        missing=options.missing,
        allow_empty=options.allow_empty,
        follow=getattr(options, "follow", False),
        each_row=each_row,
        lines=LineRange() if options.lines is None else line_range(options.lines),
        sheet=options.sheet,
        na=tuple(options.na or ()),
        totals=options.totals,
        arm=getattr(options, "arm", None),
    )


def _grouping(options: shared.Files) -> tuple[str, ...]:
    """The columns of a group's key, of which any arm's is the last."""
    arm = getattr(options, "arm", None)
    if not arm:
        return tuple(options.by or ())
    from bayescli.read.tables.cells import column_key

    return (*(name for name in options.by or () if column_key(name) != column_key(arm)), arm)


def roles_of(options: Options) -> Roles:
    """Of a flag that may be repeated, the first."""
    given = (getattr(options, role, None) for role in Roles._fields)
    roles = Roles(*(text[0] if isinstance(text, list) else text for text in given))
    # Elsewhere --sd states a belief, and names no column.
    return roles if isinstance(options, shared.Means) else roles._replace(sd=None)


def level_of(options: shared.Level) -> float:
    return probability(options.level, "--level", strictly_inside=True)


def range_of(text: str, flag: str) -> tuple[float, float]:
    ends = numbers(text, flag)
    if len(ends) != 2 or ends[0] >= ends[1]:
        raise BayesError(f"{flag} needs two numbers, the lower first, such as 0.2,0.4; not {text}")
    return ends[0], ends[1]


def questions_of(options: shared.Summary) -> Questions:
    from bayescli.core.summary import Questions

    above, below, at = (
        None if text is None else number(text, flag)
        for flag, text in (("--above", options.above), ("--below", options.below), ("--at", options.at))
    )
    between = None if options.between is None else range_of(options.between, "--between")
    quantiles = [probability(p, "--quantiles") for p in options.quantiles.split(",")] if options.quantiles else []
    return Questions(level_of(options), options.interval, above, below, between, quantiles, at)


def sampling_of(options: shared.Sampling) -> SamplerSettings:
    from bayescli.core.inference.settings import SamplerSettings

    return SamplerSettings(whole(options.seed, "--seed"), whole(options.ess, "--ess", 1, _LARGEST_ESS))


def null_of(text: str | None) -> tuple[str, float] | None:
    if text is None:
        return None
    row, _, value = text.rpartition("=")
    if not row.strip():
        raise BayesError(f"--null needs NAME=VALUE, such as x=0; not {text}")
    return unicodedata.normalize("NFC", row.strip()), number(value, "--null")
