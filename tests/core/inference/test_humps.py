import numpy as np
import pytest
from targets import LogGammas, Normals, two_humps, without_gradient

from bayescli.core.inference.density import Shift, Starts
from bayescli.core.inference.humps import find_humps, shares_of, weighty, with_shifted


def humps_of(target):
    return find_humps(target, np.random.default_rng(0))


@pytest.mark.parametrize("target", [two_humps(3), without_gradient(two_humps(3))], ids=["gradient", "differences"])
def test_humps_are_ranked_by_mass_and_not_by_height(target):
    humps = humps_of(target)
    assert [hump.frame.centre[0] for hump in humps] == pytest.approx([0, 30], abs=0.01)
    assert shares_of(humps) == pytest.approx([0.8, 0.2], abs=0.02)


def test_starts_that_climb_one_hump_give_one():
    target = LogGammas(0.5, 9.0)
    target.starts = lambda: Starts(np.array([[-8.0, 0.0], [2.0, 4.0], [0.0, -3.0]]))
    (hump,) = humps_of(target)
    assert hump.frame.centre == pytest.approx(np.log([0.5, 9.0]), abs=0.01)


def test_a_leap_leads_to_a_hump_that_no_start_is_near():
    target = Normals((0.1, [0.0, 0.0], 1.0), (0.9, [0.0, 50.0], 1.0))
    target.starts = lambda: Starts(np.zeros((1, 2)))
    target.leaps = [Shift(np.array([0.0, 48.0]))]
    assert humps_of(target)[0].frame.centre == pytest.approx([0, 50], abs=0.01)


def test_a_hump_of_no_weight_is_found_but_not_visited():
    humps = humps_of(two_humps(share=1e-12))
    assert (len(humps), len(weighty(humps))) == (2, 1)


def test_shifts_lead_to_a_hump_for_each_set_of_them():
    humps = with_shifted(humps_of(Normals((1, [0.0, 0.0], 1.0))), [np.array([5.0, 0.0]), np.array([0.0, 7.0])])
    assert {tuple(hump.frame.centre.round()) for hump in humps} == {(0, 0), (5, 0), (0, 7), (5, 7)}
