"""A short run of the simulation of tests. docs/methods.md has the result of a long one."""

import pytest
from false_wins import wins


@pytest.mark.parametrize(
    "name",
    [
        "Clicks per session, 500 users each",
        "Clicks per session, 50 users each, a few very heavy",
        "Page views per day, split 90/10",
        "Daily totals, 14 days",
        "Revenue, 200 each",
        "Revenue, 900 beside 100",
        "A canary that expects 0.02 errors",
    ],
)
def test_arms_that_are_alike_seldom_win(name):
    alike = wins(name, 400, seed=1)
    assert max(alike.first, alike.last) < 0.08


@pytest.mark.parametrize("name", ["Clicks per session, 500 users each", "Revenue, 1,000 each"])
def test_a_better_arm_wins_about_as_often_as_under_a_z_test(name):
    better = wins(name, 200, lifted=True, seed=1)
    assert better.last > 0.9 * better.last_by_z
