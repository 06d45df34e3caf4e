"""The table that people read. Columns that do not fit continue below, so nothing is ever cut."""

import io
import textwrap
from collections.abc import Iterator

from bayescli.render.formats.cells import DEFAULT_DIGITS, is_text, rounded_table
from bayescli.render.style import NARROWEST_PROSE, Style
from bayescli.result import Result
from bayescli.text import percent, printable, show

_MOST_RICH_CELLS = 400  # rich takes a tenth of a millisecond for each
_MOST_ROWS_IN_PANELS = 100
_GAP = "  "


def render_table(result: Result, style: Style) -> Iterator[str]:
    table = rounded_table(result, style.digits)
    left = {name for name, column in result.table().items() if is_text(column)}
    if result.groups is not None and len(set(result.names)) == 1:
        del table["name"]
    for name in ("mle", "se"):
        if name in table and "mean" in table and set(table[name]) == {"-"}:
            del table[name]
    if not style.unicode:
        table |= {name: [_writable(cell, style) for cell in table[name]] for name in left & table.keys()}
    widths = {name: max(len(name), _widest(cells)) for name, cells in table.items()}
    yield _lead(result.lead, style)
    # A long table is for a pager or a filter, which wants each row on one line.
    short = len(result.names) <= _MOST_ROWS_IN_PANELS
    draw = _rich if len(result.names) * len(table) <= _MOST_RICH_CELLS else _plain
    for names in _panels(widths, style.width) if short else [list(table)]:
        yield from draw({name: table[name] for name in names}, widths, left, style)
        yield "\n"
    facts = [f"{name} {text}".replace(" ", "\0") for name, text in shown_facts(result, style).items()]
    if facts:
        yield _wrapped("   ".join(facts), style).replace("\0", " ")
    for note in result.notes:
        yield _wrapped(printable(note), style, "note: ")
    if result.verdict:
        yield "\n" + "".join(_wrapped(printable(line), style) for line in result.verdict.split("\n"))


def shown_facts(result: Result, style: Style) -> dict[str, str]:
    """The facts that the lead and the columns have not already told."""
    shown = {}
    for name, value in result.facts.items():
        if name in result.lead or name in result.columns or name == "level" or value is None:
            continue
        if name == "interval":
            kind = {"eti": "equal-tailed", "hdi": "highest-density"}.get(str(value), value)
            shown[name] = f"{percent(float(result.facts['level'] or 0), 12)} {kind}"
        elif isinstance(value, str):
            shown[name] = printable(value)
        else:
            shown[name] = show(value, style.digits or DEFAULT_DIGITS)
    return shown


def _lead(lead: dict[str, str], style: Style) -> str:
    width = max(map(len, lead), default=0)
    lines = [
        _wrapped(printable(line), style, ("" if number else name).ljust(width) + _GAP)
        for name, text in lead.items()
        for number, line in enumerate(text.split("\n"))
    ]
    return "".join(lines) + "\n" if lines else ""


def _wrapped(text: str, style: Style, label: str = "") -> str:
    wrapper = textwrap.TextWrapper(
        max(style.width, NARROWEST_PROSE), label, " " * len(label), break_long_words=False, break_on_hyphens=False
    )
    return wrapper.fill(_writable(text, style)) + "\n"


def _writable(text: str, style: Style) -> str:
    """Escape now what the stream would escape later, so that widths are measured on what is seen."""
    return text.encode(style.encoding, "backslashreplace").decode(style.encoding)


def _panels(widths: dict[str, int], room: int) -> list[list[str]]:
    labels = [name for name in widths if name in ("group", "name")]
    panels = [labels.copy()]
    for name in list(widths)[len(labels) :]:
        # An interval stays together, and with its estimate where they share a name.
        companions = ["upper"] if name == "lower" else [f"{name}_lower", f"{name}_upper"]
        wanted = [*panels[-1], name, *(other for other in companions if other in widths)]
        if panels[-1] != labels and sum(widths[n] + len(_GAP) for n in wanted) - len(_GAP) > room:
            panels.append(labels.copy())
        panels[-1].append(name)
    return panels


def _widest(cells: list[str]) -> int:
    if "".join(cells).isascii():
        return max(map(len, cells), default=0)
    from rich.cells import cell_len

    return max(map(cell_len, cells))


def _rich(table: dict[str, list[str]], widths: dict[str, int], left: set[str], style: Style) -> Iterator[str]:
    from rich.box import Box
    from rich.console import Console, JustifyMethod
    from rich.table import Table
    from rich.text import Text

    rule = ("─" if style.unicode else "-") * 4
    box = Box("\n".join(["    "] * 2 + [rule] + ["    "] * 5))
    drawn = Table(box=box, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0), border_style="dim")
    for name in table:
        justify: JustifyMethod = "left" if name in left else "right"
        drawn.add_column(Text(name), justify=justify, style="cyan" if name in left else "", no_wrap=True)
    for row in zip(*table.values()):
        drawn.add_row(*map(Text, row))
    output = io.StringIO()
    width = sum(widths[name] + len(_GAP) for name in table)
    Console(file=output, width=width, height=25, color_system="standard" if style.colour else None).print(drawn)
    yield output.getvalue()


def _plain(table: dict[str, list[str]], widths: dict[str, int], left: set[str], style: Style) -> Iterator[str]:
    for name in left & table.keys():
        if not "".join(table[name]).isascii():
            table[name] = [cell + " " * (widths[name] - _widest([cell])) for cell in table[name]]
            widths = widths | {name: 0}
    spans = {name: widths[name] or _widest(table[name][:1]) for name in table}
    header = _GAP.join(n.ljust(spans[n]) if n in left else n.rjust(spans[n]) for n in table)
    yield f"{header}\n{('─' if style.unicode else '-') * len(header)}\n"
    template = _GAP.join(f"%-{widths[name]}s" if name in left else f"%{widths[name]}s" for name in table) + "\n"
    yield "".join(map(template.__mod__, zip(*table.values())))
