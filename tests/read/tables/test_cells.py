"""Numbers as cells hold them."""

import math

import pytest
from samples import PIECES, jumbles

from bayescli.read.tables.cells import Marks


@pytest.mark.parametrize(
    ("text", "decimal", "value"),
    [
        ("1,234.5", ".", 1234.5),
        ("1.234,5", ",", 1234.5),
        ("1\u202f234,5", ",", 1234.5),
        ("1'234", ".", 1234),
        ("12,34,567", ".", 1234567),
        ("−2,5%", ",", -0.025),
        *[(text, ".", None) for text in ("1,23", "0x10", "1_000", "inf", "1e999", "$5")],
    ],
)
def test_cells_in_each_locale(text, decimal, value):
    assert Marks.with_decimal(decimal).read(text) == value


def test_no_text_is_infinite():
    for text in jumbles(PIECES, 5000):
        for decimal in ".,":
            assert not math.isinf(Marks.with_decimal(decimal).read(text) or 0), text
