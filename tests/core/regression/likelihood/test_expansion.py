"""The series that stands in for the likelihood of many rows."""

import numpy as np
import pandas as pd
import pytest
from scipy import special

from bayescli.core.regression.likelihood.expansion import Expansion


@pytest.mark.parametrize("family", ["binomial", "poisson"])
def test_the_expansion_for_many_rows_changes_no_draw(bayes, monkeypatch, family):
    random = np.random.default_rng(8)
    x = random.normal(size=(21_000, 2))
    table = (
        pd.DataFrame(x, columns=["a", "b"]).assign(y=random.binomial(1, special.expit(x[:, 0] - 4))).to_csv(index=False)
    )
    command, rough, used = f"regress 'y ~ .' --family {family} --ess 200 --json", Expansion.estimate, []
    quick = bayes(command, table).rows

    def checked(expansion, at):
        (value, margins), exact = rough(expansion, at), expansion.value(at)
        used.append((np.abs(value - exact) <= margins).all())
        return exact, 0 * margins

    monkeypatch.setattr(Expansion, "estimate", checked)
    for name, row in bayes(command, table).rows.items():
        assert row["median"] == pytest.approx(quick[name]["median"], rel=1e-9)
    assert used
    assert all(used)
