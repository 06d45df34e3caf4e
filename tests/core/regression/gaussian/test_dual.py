"""More columns than rows."""

import numpy as np
import pandas as pd
import pytest


def test_the_sampler_for_few_rows_agrees_with_the_general_one(bayes, monkeypatch):
    random = np.random.default_rng(6)
    x = random.normal(size=(8, 20))
    table = pd.DataFrame(x).add_prefix("x").assign(y=5 + 3 * x[:, 0] + random.normal(size=8)).to_csv(index=False)
    dual = bayes("regress 'y ~ .' --prior lasso --json", table).rows
    monkeypatch.setattr("bayescli.core.regression.samplers.gibbs.sampler.few_rows", lambda system: None)
    general = bayes("regress 'y ~ .' --prior lasso --json", table).rows
    assert dual != general
    for name, row in general.items():
        assert dual[name]["mean"] == pytest.approx(row["mean"], abs=4 * np.hypot(row["mcse"], dual[name]["mcse"]))
        assert dual[name]["sd"] == pytest.approx(row["sd"], rel=0.12)
