"""The sampler that takes a large grouping level by level, against quadrature over each level's effect."""

import numpy as np
import pytest
from models import table
from scipy import special, stats

from bayescli.core.regression.samplers import one_hump
from bayescli.core.regression.samplers.gibbs.levels import LevelTeam


def test_rare_outcomes_in_many_small_groups(bayes, monkeypatch):
    used, steps = [], LevelTeam.steps
    monkeypatch.setattr(LevelTeam, "steps", lambda team: used.append(team) or steps(team))
    monkeypatch.setattr(one_hump, "_EFFICIENCY_BEATING_LEVELS", 2)
    random = np.random.default_rng(0)
    k = random.binomial(6, special.expit(random.normal(-1.5, 1, 400)))
    priors = "--prior Intercept=normal:0,2 --prior sd_g=halfnormal:2"
    outcome = bayes(f"regress 'k/6 ~ 1 + (1|g)' --family binomial {priors} --json", table(g=range(400), k=k))

    mean, sd = np.meshgrid(np.arange(-2.1, -1, 0.02), np.arange(0.4, 1.6, 0.02))
    z, weights = special.roots_hermitenorm(60)
    effects = sd[..., None] * z
    joint = stats.binom.pmf(np.arange(7)[:, None, None, None], 6, special.expit(mean[..., None] + effects)) * weights
    logs = np.log(joint.sum(axis=-1) / weights.sum())[k].sum(axis=0)
    logs += stats.norm.logpdf(mean, 0, 2) + stats.halfnorm.logpdf(sd, 0, 2)
    own = joint[k[0]]
    expected = {"Intercept": mean, "sd_g": sd, "g[0]": (own * effects).sum(axis=-1) / own.sum(axis=-1)}
    assert used
    for name, values in expected.items():
        row = outcome.rows[name]
        assert row["mean"] == pytest.approx((special.softmax(logs) * values).sum(), abs=4 * row["mcse"])
    assert outcome.facts["log_evidence"] == pytest.approx(special.logsumexp(logs) + 2 * np.log(0.02), abs=0.1)
