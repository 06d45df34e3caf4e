"""How the reader wants a result to look."""

from typing import NamedTuple


class Style(NamedTuple):
    digits: int | None = None
    width: int = 80
    colour: bool = False
    unicode: bool = True
    following: bool = False
    """This is one of a stream of reports."""
    continuing: bool = False
    """And it is not the first."""
