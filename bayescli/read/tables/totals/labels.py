"""The labels of totals rows, in cells and in text that is not yet parsed."""

import re
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

import numpy as np

from bayescli.read.tables.chunks import Chunk, Coded
from bayescli.read.tables.totals.rollups import NULLS
from bayescli.read.tables.totals.word_search import Word, word_places

TOTAL = "total"
_PATTERNS = {
    TOTAL: r"((\S+ ){1,3}|sub-?)?totals?( \(.*\))?|(zwischen|gesamt)?summe|(ins)?gesamt(ergebnis)?",
    # These are as often data: Total Recall, all of them, the function sum.
    "total of": r"(sub-?|grand )?totals?[ ,:].+",
    "all": r"overall|all",
    "all of": r"all .+",
    "sum": r"sum",
}
_TOTALS = ("total", "totals", "subtotal", "subtotals")
_GERMAN = ("summe", "zwischensumme", "gesamtsumme", "gesamt", "insgesamt", "gesamtergebnis")
_WORDS = {
    TOTAL: [*(Word(text, may_follow_words=True) for text in _TOTALS), *map(Word, _GERMAN)],
    "total of": [Word(text, leads_words=True) for text in (*_TOTALS, "grand total", "grand totals")],
    "all": [Word("all"), Word("overall")],
    "all of": [Word("all", leads_words=True)],
    "sum": [Word("sum")],
}
"""What to search for, to find the labels of each kind."""
_STEMS = ("tal", "all", "sum", "sam")
"""Every word holds one of these."""
_LONGEST_LABEL = 80


class Labelled(NamedTuple):
    kind: str
    label: str


class TotalLabels:
    """Knows which words label totals in one file. `exempt` holds, by column, those that the user has asked for."""

    def __init__(self, delimiter: str, exempt: Mapping[int, Collection[str]]) -> None:
        self._cell_edge = rb'[\r\n\t"]|  |' + re.escape((delimiter or "\t").encode())
        self._exempt = exempt
        self._kinds = list(_PATTERNS)

    def kind_of(self, cell: str) -> str | None:
        text = cell.strip().strip("*: ").lower()
        if not _has_stem(text):
            return None
        return next((kind for kind in self._kinds if re.fullmatch(_PATTERNS[kind], text)), None)

    def are_asked_for(self) -> bool:
        """Whether a condition names the label of a total, or the lack of one."""
        return any(text in NULLS or self.kind_of(text) for named in self._exempt.values() for text in named)

    def take_as_data(self, kind: str) -> None:
        self._kinds = [other for other in self._kinds if other != kind]

    def span_in(self, data: bytes) -> tuple[int, int] | None:
        """The stretch of lines from the first labelled row to the last."""
        places = word_places(data, {word for kind in self._kinds for word in _WORDS[kind]}, _STEMS)
        if (first := self._first_label(data, places)) is None:
            return None
        last = self._first_label(data, reversed(places)) or first
        return data.rfind(b"\n", 0, first) + 1, data.find(b"\n", last) + 1 or len(data)

    def _first_label(self, data: bytes, places: Iterable[int]) -> int | None:
        for place in places:
            before = re.split(self._cell_edge, data[max(place - _LONGEST_LABEL, 0) : place])[-1]
            after = re.split(self._cell_edge, data[place : place + _LONGEST_LABEL], maxsplit=1)[0]
            if self.kind_of((before + after).decode(errors="replace")):
                return place
        return None

    def rows_in(self, chunk: Chunk) -> dict[int, Labelled]:
        """By position, in order."""
        rows: dict[int, Labelled] = {}
        for position, column in chunk.columns.items():
            if not isinstance(column, Coded) or not _has_stem("\n".join(column.values).lower()):
                continue
            exempt = self._exempt.get(position, ())
            kinds = [None if value.strip() in exempt else self.kind_of(value) for value in column.values]
            labelled = np.flatnonzero(np.array([kind is not None for kind in kinds])[column.codes])
            for row, code in zip(labelled.tolist(), column.codes[labelled].tolist()):
                if row not in rows or kinds[code] == TOTAL:
                    rows[row] = Labelled(str(kinds[code]), column.values[code].strip())
        return dict(sorted(rows.items()))


def _has_stem(text: str) -> bool:
    return any(map(text.__contains__, _STEMS))
