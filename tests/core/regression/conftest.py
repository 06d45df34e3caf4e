"""A small data set for Gaussian regressions, and short ways to fit and to predict."""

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


@pytest.fixture
def regress(bayes):
    """regress("y ~ x", frame, "--family gamma", priors="normal:0,1 shape=gamma:2,1") gives the result as JSON."""

    def call(formula, frame, flags="", priors=""):
        written = " ".join(f"--prior '{prior}'" for prior in priors.split())
        return bayes(f"regress '{formula}' {flags} {written} --json", frame.to_csv(index=False))

    return call


@pytest.fixture
def predict(bayes, tmp_path):
    """predict(result, "--above 3", x=2) gives the prediction for one new row."""

    def call(result, flags="", **row):
        (tmp_path / "fit.json").write_text(result.out)
        return bayes(f"predict fit.json - {flags} --json", pd.DataFrame([row]).to_csv(index=False)).rows["1"]

    return call
