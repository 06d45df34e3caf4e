"""The quick search against a regular expression."""

import random
import re

import pytest

from bayescli.read.tables.totals import word_search
from bayescli.read.tables.totals.word_search import Word


@pytest.mark.parametrize("seed", range(5))
def test_words_are_found_at_every_offset_and_in_any_case(monkeypatch, seed):
    monkeypatch.setattr(word_search, "_STRIDE", 7)
    cells = ["all", "ALL", "small", "Total", "totally", "sub_total", "overAll", "al", "7", ""]
    text = ",".join(random.Random(seed).choices(cells, k=300)).encode()
    expected = [match.start() for match in re.finditer(rb"(?i)\b(all|overall|total)\b", text)]
    assert word_search.word_places(text, list(map(Word, ["all", "overall", "total"])), ["all", "tal"]) == expected


@pytest.mark.parametrize(
    ("word", "places"),
    [(Word("all"), []), (Word("all", may_follow_words=True), [16]), (Word("all", leads_words=True), [28])],
)
def test_keys_and_words_among_others_are_passed_over(word, places):
    assert word_search.word_places(b'{"all": "not at all", "g": "all of us"}', [word], ["all"]) == places
