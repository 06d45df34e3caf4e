"""The registry of output forms. Each is loaded only when used."""

from collections.abc import Iterator
from importlib import import_module

from bayescli.render.style import Style
from bayescli.result import Result

FORMATS = {"table": "table", "csv": "delimited", "tsv": "delimited", "json": "json", "markdown": "markdown"}
"""Each format's module, which has a function `render_<format>`."""


def render(result: Result, form: str, style: Style) -> Iterator[str]:
    yield from getattr(import_module(f"bayescli.render.formats.{FORMATS[form]}"), f"render_{form}")(result, style)
