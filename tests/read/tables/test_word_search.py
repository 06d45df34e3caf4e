"""The quick search against a regular expression."""

import random
import re

import pytest

from bayescli.read.tables import word_search


@pytest.mark.parametrize("seed", range(5))
def test_words_are_found_at_every_offset_and_in_any_case(monkeypatch, seed):
    monkeypatch.setattr(word_search, "_STRIDE", 7)
    cells = ["all", "ALL", "small", "Total", "totally", "sub_total", "overAll", "al", "7", ""]
    text = ",".join(random.Random(seed).choices(cells, k=300)).encode()
    expected = [match.start() for match in re.finditer(rb"(?i)\b(all|overall|total)\b", text)]
    assert word_search.word_places(text, ["all", "overall", "total"], ["all", "tal"]) == expected


def test_words_amid_others_and_keys_are_passed_over():
    assert word_search.word_places(b'{"all": "we all go", "g": "all of us"}', ["all"], ["all"]) == [27]
