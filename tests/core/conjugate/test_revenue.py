"""Revenue per visitor."""

import numpy as np
import pytest


def test_revenue_agrees_with_the_bootstrap(bayes):
    random = np.random.default_rng(4)
    arms = [random.lognormal(3, 0.8, 4000) * (random.random(4000) < share) for share in (0.2, 0.21)]
    table = "arm,revenue\n" + "".join(f"{name},{x:.6f}\n" for name, values in zip("AB", arms) for x in values)
    row = bayes("compare --arm arm --value revenue --model revenue --json", table).rows["B"]
    first, second = (random.choice(values, (1500, 4000)).mean(axis=1) for values in arms)
    assert row["sd"] == pytest.approx(second.std(), rel=0.06)
    assert row["p_best"] == pytest.approx((second > first).mean(), abs=0.04)


def rows_of(arm, amounts, zeros):
    return "".join(f"{arm},{amount}\n" for amount in [*amounts, *[0] * zeros])


def test_a_third_arm_moves_no_centre(bayes):
    two = "arm,revenue\n" + rows_of("A", [10, 14, 18, 22, 26], 195) + rows_of("B", [*range(5, 15)] * 5, 350)
    three = two + rows_of("C", range(900, 1100), 800)
    before, after = (bayes("compare --json", data).rows for data in (two, three))
    assert after["A"]["median"] == pytest.approx(before["A"]["median"], rel=0.02)
    assert after["B"]["p_beats_control"] == pytest.approx(before["B"]["p_beats_control"], abs=0.005)


def test_a_small_arm_in_which_nobody_paid_does_not_win(bayes):
    data = "arm,revenue\n" + rows_of("A", range(10, 30), 20_000) + rows_of("B", [], 20)
    assert 0.2 < float(bayes("compare --value revenue --get B.p_best", data).out) < 0.5


def test_missing_amounts_must_be_explained(bayes):
    data = "arm,paid\n" + rows_of("A", [3, ""], 2) + rows_of("B", [4, 5], 2)
    assert bayes("compare --value paid", data).refused("--missing")
    assert bayes("compare --value paid --missing zero --get mle", data).out.split() == ["0.75", "2.25"]


@pytest.mark.parametrize("flags", ["--value revenue", "--model revenue"])
def test_a_file_of_orders_is_pointed_out(bayes, flags):
    data = "arm,revenue\n" + rows_of("A", [3, 8, 9], 0) + rows_of("B", [4, 5, 7], 0)
    assert "order sizes" in bayes(f"compare {flags}", data).err
    assert "order sizes" not in bayes(f"compare {flags}", data + "A,0\n").err
