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
