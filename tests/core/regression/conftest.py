"""The data that the tests of Gaussian regressions share."""

import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def frame(tmp_path):
    random = np.random.default_rng(11)
    frame = pd.DataFrame(random.normal(1, 2, (30, 3)), columns=["a", "b", "c"])
    frame["g"] = np.repeat(list("pqrst"), [2, 4, 6, 8, 10])
    frame["y"] = (
        2 + 1.5 * frame.a - 0.1 * frame.b + frame.g.map(dict(zip("pqrst", [2, -1, 0, 1, -2]))) + random.normal(size=30)
    )
    frame.to_csv(tmp_path / "d.csv", index=False)
    return frame
