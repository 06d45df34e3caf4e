"""Tables of simulated users, and the textbook figures of their arms."""

import numpy as np
import pandas as pd


def users(seed=0, sizes=(600, 600)):
    random = np.random.default_rng(seed)
    arm = random.permutation(np.repeat(list("ABC"[: len(sizes)]), sizes))
    before, age = random.normal(50, 10, len(arm)), random.normal(0, 1, len(arm))
    visits = random.geometric(0.2, len(arm))
    slope, noise = np.where(arm == "A", 0.9, 0.5), np.where(arm == "A", 3, 8)
    return pd.DataFrame(
        {
            "arm": arm,
            "before": before,
            "age": age,
            "score": 50 + slope * (before - 50) + 2 * age + random.normal(0, noise),
            "visits": visits,
            "clicks": random.binomial(visits, random.beta(before / 50, 4)),
            "bought": (before + random.normal(0, 8, len(arm)) > 58).astype(int),
            "paid": (random.random(len(arm)) < 0.3) * random.lognormal(before / 25, 0.5),
        }
    )


def csv(table):
    return table.to_csv(index=False)


def delta_method(top, bottom):
    """A ratio of means and its standard error, from the covariance of the two."""
    ratio = top.mean() / bottom.mean()
    gradient = np.array([1, -ratio]) / bottom.mean()
    return ratio, np.sqrt(gradient @ np.cov(top, bottom) @ gradient / len(top))
