"""The labels of totals rows, and a quick search for them in text."""

import re
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

import numpy as np

from bayescli.read.tables.chunks import Chunk, Coded

TOTAL = "total"
_KINDS = {
    TOTAL: re.compile(r"((\S+ ){1,3}|sub-?)?totals?( \(.*\))?|(zwischen|gesamt)?summe|(ins)?gesamt(ergebnis)?"),
    # These are as often data: Total Recall, all of them, the function sum.
    "total of": re.compile(r"(sub-?|grand )?totals?[ ,:].{1,40}"),
    "all": re.compile(r"overall|all( \S+){0,2}"),
    "sum": re.compile(r"sum"),
}
# Each begins with plain letters, which the regular expression engine finds fastest.
_STEMS = {
    TOTAL: re.compile(rb"total(?<!_total)s?\b"),
    "all": re.compile(rb"all(?<![a-qs-z]all)\b"),
    "sum": re.compile(rb"sum(me)?\b"),
    "gesamt": re.compile(rb"gesamt"),
}
_ANY_STEM = re.compile("|".join(_STEMS))
_TAIL_BYTES = 4000
"""The end of each block is searched for every word, since it may be the end of the file."""
_LONGEST_LABEL = 80
_LOWER_CASE_PAIR = 0x2020
"""The bit that makes a letter lower case, in each of two bytes."""


class Labelled(NamedTuple):
    kind: str
    label: str


class TotalLabels:
    """Knows which words label totals in one file. `exempt` holds, by column, those that the user has asked for."""

    def __init__(self, delimiter: str, exempt: Mapping[int, Collection[str]]) -> None:
        self._edge = re.compile(rb'[\r\n\t"]|  |' + re.escape((delimiter or "\t").encode()))
        self._exempt = exempt
        self._kinds = dict(_KINDS)
        self._met: set[str] = set()
        self._is_first_block = True

    def kind_of(self, cell: str) -> str | None:
        if not _ANY_STEM.search(text := cell.strip().strip("*: ").lower()):
            return None
        return next((kind for kind, label in self._kinds.items() if label.fullmatch(text)), None)

    def take_as_data(self, kind: str) -> None:
        del self._kinds[kind]
        self._met.discard(kind)

    def span_in(self, data: bytes) -> tuple[int, int] | None:
        """The stretch of lines that may hold labelled rows.

        The word total is sought everywhere; the others in the first block, near ends, and wherever they have been met.
        """
        everywhere = set(_STEMS) if self._is_first_block else self._met | ({TOTAL} if _says_total(data) else set())
        self._is_first_block = False
        start = 0 if everywhere else max(len(data) - _TAIL_BYTES - _LONGEST_LABEL, 0)
        text, found = data[start:].lower(), []
        for stem, pattern in _STEMS.items():
            since = 0 if stem in everywhere else max(len(text) - _TAIL_BYTES, 0)
            if stem in _KINDS and stem not in self._kinds:
                continue
            places = [match.start() for match in pattern.finditer(text, since)]
            if ends := self._first_label(text, places):
                found += ends + self._first_label(text, reversed(places))
                self._met.add(stem)
        if not found:
            return None
        return data.rfind(b"\n", 0, start + min(found)) + 1, data.find(b"\n", start + max(found)) + 1 or len(data)

    def _first_label(self, text: bytes, places: Iterable[int]) -> list[int]:
        for place in places:
            before = self._edge.split(text[max(place - _LONGEST_LABEL, 0) : place])[-1]
            after = self._edge.split(text[place : place + _LONGEST_LABEL], maxsplit=1)[0]
            if self.kind_of((before + after).decode(errors="replace")):
                return [place]
        return []

    def rows_in(self, chunk: Chunk) -> dict[int, Labelled]:
        """By position, in order."""
        rows: dict[int, Labelled] = {}
        for position, column in chunk.columns.items():
            if not isinstance(column, Coded):
                continue
            text = "\n".join(column.values).lower()
            if not any(stem in text for stem in _STEMS):
                continue
            exempt = self._exempt.get(position, ())
            kinds = [None if value.strip() in exempt else self.kind_of(value) for value in column.values]
            labelled = np.flatnonzero(np.array([kind is not None for kind in kinds])[column.codes])
            for row, code in zip(labelled.tolist(), column.codes[labelled].tolist()):
                if row not in rows or kinds[code] == TOTAL:
                    rows[row] = Labelled(str(kinds[code]), column.values[code].strip())
        return dict(sorted(rows.items()))


def _says_total(data: bytes) -> bool:
    """Two letters at a time, which is several times as quick as searching the bytes in both cases."""
    if b"l" not in data and b"L" not in data:
        return False
    pairs = np.frombuffer(data, np.uint16, len(data) // 2) | _LOWER_CASE_PAIR
    at_even, at_odd = np.frombuffer(b"totaotal", np.uint16).reshape(2, 2)
    return any(((pairs[:-1] == first) & (pairs[1:] == second)).any() for first, second in (at_even, at_odd))
