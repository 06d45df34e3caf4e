"""How the reader wants a result to look."""

from typing import NamedTuple

_NARROWEST_PROSE = 20
"""Sentences are wrapped no narrower, whatever the terminal says."""


class Style(NamedTuple):
    digits: int | None = None
    width: int = 80
    colour: bool = False
    encoding: str = "utf-8"
    following: bool = False
    """This is one of a stream of reports."""
    continuing: bool = False
    """And it is not the first."""

    @property
    def unicode(self) -> bool:
        return "utf" in self.encoding.lower()

    def wrapped(self, text: str, first_indent: str, indent: str) -> str:
        """Lines break only at spaces, so that no name or number is split."""
        import textwrap

        width = max(self.width, _NARROWEST_PROSE)
        return textwrap.TextWrapper(width, first_indent, indent, break_long_words=False, break_on_hyphens=False).fill(
            text
        )
