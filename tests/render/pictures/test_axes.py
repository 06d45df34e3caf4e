import pytest

from bayescli.figure import Intervals
from bayescli.render.pictures.axes import Ruler


@pytest.mark.parametrize(
    ("axis", "ticks"),
    [
        (Ruler(-0.3, 4.2), [0, 1, 2, 3, 4]),
        (Ruler(1, 3, "whole"), [1, 2, 3]),
        (Ruler(0.15, 6, "log"), [0.2, 0.5, 1, 2, 5]),
        (Ruler(0.98, 1.02, "log"), [0.98, 0.99, 1, 1.01, 1.02]),
        (Ruler(1e-9, 1e9, "log"), [1e-8, 1e-4, 1, 1e4, 1e8]),
    ],
)
def test_ticks_are_round(axis, ticks):
    assert axis.ticks(5) == pytest.approx(ticks)


def test_numbers_share_their_decimals_and_none_rounds_to_zero():
    intervals = Intervals([0.5, 1.059], [0.0004, 0.996], [5.018, 1.126])
    assert Ruler(0, 6).intervals_in_words(intervals) == ["0.50 [0.0004, 5.02]", "1.06 [1.00, 1.13]"]
