"""What separates the cells of a text file, judged from its first lines."""

import re
from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from itertools import islice, pairwise

from bayescli.errors import BayesError
from bayescli.read.settings import Reading
from bayescli.read.tables.cells import Marks, kind_of
from bayescli.read.tables.text.records import COUNTED_LINE, Dialect, MalformedError, Record, records
from bayescli.text import quoted

MOST_TITLE_ROWS = 20
"""How far down a header is looked for."""
_SAMPLE_ROWS = 200
"""Enough for a few odd rows not to decide a file's form."""
_SAMPLE_CELLS = 5_000
"""A wide file's sample ends sooner, since every candidate separator parses it."""
_LINES_PER_ROW = 5
"""Room for blank lines, rules and quoted line ends among the sampled rows."""
_GNU_COUNT_WIDTH, _BSD_COUNT_WIDTH = 7, 4
"""The columns to which `uniq -c` pads its counts."""
_LEAST_GAP_FIT = 0.5
"""Spaces separate cells only if they split most rows alike."""
_GAP_HANDICAP = 0.8
"""What remains of a gap's fit where there is another reading."""
_TIE_BREAK = 1e-9
_MARKS = "\t;|│,"
_GAPS = ("  ", " ")


def sample(lines: list[str], dialect: Dialect) -> list[Record]:
    """The first rows, up to any that is malformed."""
    rows: list[Record] = []
    with suppress(MalformedError):
        for row in islice(records(lines[: _LINES_PER_ROW * _SAMPLE_ROWS], dialect), _SAMPLE_ROWS):
            rows.append(row)
            if len(rows) > MOST_TITLE_ROWS and len(rows) * len(row.cells) > _SAMPLE_CELLS:
                break
    return rows


def usual_width(rows: list[Record]) -> int:
    """Later rows weigh more, because titles come first; of two widths equally common, the wider."""
    widths = Counter(len(row.cells) for row in rows[len(rows) // 2 - 1 :] + rows)
    first = len(rows[0].cells)
    if first > 1 and first == max(widths) and 2 * widths[first] >= len(rows):
        return first
    return max(widths, key=lambda width: (widths[width], width))


def uniq_dialect(lines: list[str], wanted: Collection[str], source: str) -> Dialect | None:
    """If the lines are the output of `uniq -c`: a right-aligned count, one space, a label."""
    matches = [COUNTED_LINE.fullmatch(line.rstrip("\r\n")) for line in lines[:_SAMPLE_ROWS] if line.strip()]
    found = [match for match in matches if match]
    labels = [match[2] or "" for match in found]
    if len(found) < len(matches) or not any(labels) or all(text.startswith(" ") for text in labels):
        return None
    padded = any(match.start(1) for match in found)
    # Counts of a million and more have no padding, so one such line could as well be two numbers.
    if not padded and len(found) == 1 and kind_of(labels[0]) == "number":
        return None
    widths = [w for w in (_GNU_COUNT_WIDTH, _BSD_COUNT_WIDTH) if all(m.end(1) == max(w, len(m[1])) for m in found)]
    if not widths:
        return None
    unmarked = not padded and _GNU_COUNT_WIDTH not in widths
    if unmarked and not _are_counts([int(match[1]) for match in found], labels, "c1" in wanted, source):
        return None
    # The label is split only for a user who names a column past it.
    if any(re.fullmatch(r"c([3-9]|\d\d+)", name) for name in wanted):
        return Dialect(find_dialect(labels, Dialect(""), Reading()).delimiter or " ", counted=True)
    return Dialect("", counted=True)


def _are_counts(numbers: list[int], labels: list[str], has_role: bool, source: str) -> bool:
    """macOS pads no count from 1,000 up, so its `uniq -c` looks like columns. `has_role` is whether c1 was named."""
    is_series = len(numbers) > 1 and all(after == before + 1 for before, after in pairwise(numbers))
    if is_series or len(set(labels)) < len(labels) or any(text.startswith(" ") for text in labels):
        return False
    if not any(kind_of(word) == "number" for text in labels for word in text.split()):
        return True
    if has_role:
        return False
    as_numbers = sorted(labels, key=lambda text: (len(text), text))
    if labels in (sorted(labels), as_numbers, as_numbers[::-1]) or numbers == sorted(numbers, reverse=True):
        raise BayesError(
            f"{quoted(f'{numbers[0]} {labels[0]}')} in {source} may be a count and its label, as from uniq -c "
            "(give --count c1), or columns (give --delimiter space)"
        )
    return False


def stated_dialect(lines: list[str], lone: Dialect, delimiter: str) -> Dialect:
    """A space stands for gaps of whichever width fits."""
    choices = [lone._replace(delimiter=mark) for mark in (_GAPS if delimiter == " " else [delimiter])]
    return max(choices, key=lambda dialect: _fit(lines, dialect))


def find_dialect(lines: list[str], lone: Dialect, reading: Reading) -> Dialect:
    """`lone` reads each line as one cell, and is the answer if no separator fits."""
    text = "".join(lines[:_SAMPLE_ROWS])
    marks = [mark for mark in _MARKS if mark in text and mark not in (reading.decimal, reading.thousands)]
    if "," in text and "," not in marks and '"' in text:
        marks.append(",")
    fits = {mark: _fit(lines, lone._replace(delimiter=mark)) for mark in marks}
    # Gaps lose ties, so they need no trial against a mark that splits every row alike.
    if " " in text and reading.thousands != " " and max(fits.values(), default=0) < 1:
        fits |= _gap_fits(lines, lone, rivalled=any(fits.values()))
    best = max(fits, key=fits.__getitem__, default="")
    if not best or fits[best] == 0:
        # A header of several names over rows that are too short must not pass for one column.
        first = next((line for line in lines if line.strip()), "")
        return lone._replace(delimiter=next((m for m in marks if m in first and m + " " not in first), ""))
    if best in (",", " ") and _is_column_of_numbers([row.cells[0] for row in sample(lines, lone)], lines[0], best):
        return lone
    return lone._replace(delimiter=best)


def _fit(lines: list[str], dialect: Dialect) -> float:
    """The share of the rows that the dialect splits into the usual number of cells, if that is over 1."""
    rows = sample(lines, dialect)
    if not rows or (width := usual_width(rows)) < 2:
        return 0.0
    # R indents a header that has no name for its row names.
    short_header = width > 2 and len(rows[0].cells) == width - 1 and lines[rows[0].line].startswith(" ")
    return (sum(len(row.cells) == width for row in rows) + short_header) / len(rows)


def _gap_fits(lines: list[str], lone: Dialect, rivalled: bool) -> dict[str, float]:
    """Spaces are common inside labels, so they lose ties, and single ones need numbers or outcomes between them."""
    fits: dict[str, float] = {}
    for gap in _GAPS:
        dialect = lone._replace(delimiter=gap)
        if (fit := _fit(lines, dialect)) <= _LEAST_GAP_FIT:
            continue
        rows = sample(lines, dialect)
        if gap == "  " or any(kind_of(cell) in ("number", "outcome") for cell in rows[-1].cells):
            wider_gap_may_fit = bool(fits) and len(rows[0].cells) == 1
            if len(rows) > 1 and (rivalled or wider_gap_may_fit):
                fit *= _GAP_HANDICAP
            fits[gap] = fit - _TIE_BREAK
    return fits


def _is_column_of_numbers(texts: list[str], first_line: str, mark: str) -> bool:
    """Whether the mark is inside numbers, as in 1,5 or 1 000, and not between two columns."""
    if not texts:
        return False
    named = mark not in texts[0] and kind_of(texts[0]) != "number"
    numbers = texts[named:]
    if mark == ",":
        return named and all(kind_of(text) in ("number", "missing") for text in numbers)
    if any(all(Marks.with_decimal(decimal).read(text) is None for decimal in ".,") for text in numbers):
        return False
    # R indents or quotes the name over row names and values, and no table pads a count with zeros.
    return (named and not first_line.startswith((" ", '"'))) or any(" 0" in text for text in numbers)
