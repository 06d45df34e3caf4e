"""The table that people read. Columns that do not fit continue below, so nothing is ever cut."""

import io
from collections.abc import Iterator

from bayescli.render.formats.brief import GAP, TIGHT_GAP, brief_of, width_of
from bayescli.render.formats.cells import widest
from bayescli.render.style import Style
from bayescli.result import LABELS, Result
from bayescli.text import printable

_MOST_RICH_CELLS = 400  # rich takes a tenth of a millisecond for each
_MOST_ROWS_IN_PANELS = 100


def render_table(result: Result, style: Style) -> Iterator[str]:
    brief = brief_of(result, style.digits)
    table, left = brief.cells, brief.textual
    if not style.unicode:
        table |= {name: [_writable(cell, style) for cell in table[name]] for name in left & table.keys()}
    widths = {name: max(len(name), widest(cells)) for name, cells in table.items()}
    yield _lead(result.lead, style)
    # A long table is for a pager or a filter, which wants each row on one line.
    rows = len(next(iter(table.values())))
    draw = _rich if rows * len(table) <= _MOST_RICH_CELLS else _plain
    fits_tightly = width_of(widths.values(), TIGHT_GAP) <= style.width < width_of(widths.values(), GAP)
    panels = [list(table)] if fits_tightly or rows > _MOST_ROWS_IN_PANELS else _panels(widths, style.width)
    for number, names in enumerate(panels):
        yield "\n" if number else ""
        yield from draw({name: table[name] for name in names}, widths, left, TIGHT_GAP if fits_tightly else GAP, style)
    yield _wrapped(brief.folded, style) + "\n" if brief.folded else "\n"
    indent = widest(list(brief.group_facts)) + GAP
    for group, facts in brief.group_facts.items():
        yield _facts(facts, style, f"{_writable(group, style)}:".ljust(indent))
    if brief.facts:
        yield _facts(brief.facts, style)
    for note in result.notes:
        yield _wrapped(printable(note), style, "note: ")
    yield render_verdict(result.verdict, style)


def render_verdict(verdict: str, style: Style) -> str:
    return "\n" + "".join(_wrapped(printable(line), style) for line in verdict.split("\n")) if verdict else ""


def _facts(facts: dict[str, str], style: Style, label: str = "") -> str:
    """No fact is split between lines."""
    unbroken = (f"{name} {text}".replace(" ", "\0") for name, text in facts.items())
    return _wrapped("   ".join(unbroken), style, label).replace("\0", " ")


def _lead(lead: dict[str, str], style: Style) -> str:
    width = max(map(len, lead), default=0)
    lines = [
        _wrapped(printable(line), style, ("" if number else name).ljust(width + GAP))
        for name, text in lead.items()
        for number, line in enumerate(text.split("\n"))
    ]
    return "".join(lines) + "\n" if lines else ""


def _wrapped(text: str, style: Style, label: str = "") -> str:
    return style.wrapped(_writable(text, style), label, " " * len(label)) + "\n"


def _writable(text: str, style: Style) -> str:
    """Escape now what the stream would escape later, so that widths are measured on what is seen."""
    return text.encode(style.encoding, "backslashreplace").decode(style.encoding)


def _panels(widths: dict[str, int], room: int) -> list[list[str]]:
    labels = [name for name in widths if name in LABELS]
    panels = [labels.copy()]
    for name in (name for name in widths if name not in labels):
        # An interval stays together, and with its estimate where they share a name.
        companions = ["upper"] if name == "lower" else [f"{name}_lower", f"{name}_upper"]
        wanted = [*panels[-1], name, *(other for other in companions if other in widths)]
        if panels[-1] != labels and width_of([widths[n] for n in wanted], GAP) > room:
            panels.append(labels.copy())
        panels[-1].append(name)
    return panels


def _rich(table: dict[str, list[str]], widths: dict[str, int], left: set[str], gap: int, style: Style) -> Iterator[str]:
    from rich.box import Box
    from rich.console import Console, JustifyMethod
    from rich.table import Table
    from rich.text import Text

    rule = ("─" if style.unicode else "-") * 4
    box = Box("\n".join(["    "] * 2 + [rule] + ["    "] * 5))
    drawn = Table(box=box, show_edge=False, pad_edge=False, padding=(0, gap - 1, 0, 0), border_style="dim")
    for name in table:
        justify: JustifyMethod = "left" if name in left else "right"
        drawn.add_column(Text(name), justify=justify, style="cyan" if name in left else "", no_wrap=True)
    for row in zip(*table.values()):
        drawn.add_row(*map(Text, row))
    output = io.StringIO()
    width = sum(widths[name] + gap for name in table)
    Console(file=output, width=width, height=25, color_system="standard" if style.colour else None).print(drawn)
    yield output.getvalue()


def _plain(
    table: dict[str, list[str]], widths: dict[str, int], left: set[str], gap: int, style: Style
) -> Iterator[str]:
    for name in left & table.keys():
        if not "".join(table[name]).isascii():
            table[name] = [cell + " " * (widths[name] - widest([cell])) for cell in table[name]]
            widths = widths | {name: 0}
    spans = {name: widths[name] or widest(table[name][:1]) for name in table}
    header = (" " * gap).join(n.ljust(spans[n]) if n in left else n.rjust(spans[n]) for n in table)
    yield f"{header}\n{('─' if style.unicode else '-') * len(header)}\n"
    template = (" " * gap).join(f"%-{widths[name]}s" if name in left else f"%{widths[name]}s" for name in table) + "\n"
    yield "".join(map(template.__mod__, zip(*table.values())))
