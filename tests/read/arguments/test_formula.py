"""Formulas give the columns that R gives, and are never run."""

import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def frame(tmp_path):
    random = np.random.default_rng(5)
    frame = pd.DataFrame(
        {"x": random.uniform(1, 9, 60), "z": random.normal(size=60), "odd name": random.normal(size=60)}
    )
    frame["f"], frame["k"] = random.choice(["b", "a", "c"], 60), random.choice([10, 2], 60)
    frame["y"] = np.exp(random.normal(size=60))
    frame.to_csv(tmp_path / "d.csv")
    return frame


def standard(column):
    return (column - column.mean()) / column.std()


CASES = {
    "y ~ x * z": lambda d: {"Intercept": 1, "x": d.x, "z": d.z, "x:z": d.x * d.z},
    "y ~ x * z - z - 1": lambda d: {"x": d.x, "x:z": d.x * d.z},
    "y ~ log(x) + I(x ^ 2 / 3) + abs(-z)": lambda d: {
        "Intercept": 1,
        "log(x)": np.log(d.x),
        "I(x^2/3)": d.x**2 / 3,
        "abs(-z)": d.z.abs(),
    },
    "y ~ I(-z^2)": lambda d: {"Intercept": 1, "I(-z^2)": -(d.z**2)},
    "y ~ f + factor(k)": lambda d: {"Intercept": 1, "f[b]": d.f == "b", "f[c]": d.f == "c", "k[10]": d.k == 10},
    "y ~ 0 + f + factor(k)": lambda d: {f"f[{v}]": d.f == v for v in "abc"} | {"k[10]": d.k == 10},
    "y ~ f:x": lambda d: {"Intercept": 1} | {f"f[{v}]:x": (d.f == v) * d.x for v in "abc"},
    "y ~ x + x:f": lambda d: {"Intercept": 1, "x": d.x} | {f"x:f[{v}]": (d.f == v) * d.x for v in "bc"},
    "y ~ scale(x) * scale(z)": lambda d: {
        "Intercept": 1,
        "scale(x)": standard(d.x),
        "scale(z)": standard(d.z),
        "scale(x):scale(z)": standard(d.x) * standard(d.z),
    },
    "y ~ I(scale(x)^2)": lambda d: {"Intercept": 1, "I(scale(x)^2)": standard(d.x) ** 2},
    "y ~ . - f - K": lambda d: {"Intercept": 1, "x": d.x, "z": d.z, "odd name": d["odd name"]},
    "y ~ `odd name`": lambda d: {"Intercept": 1, "odd name": d["odd name"]},
}


@pytest.mark.parametrize("formula", CASES)
def test_columns_and_their_names(bayes, frame, formula):
    columns = pd.DataFrame(CASES[formula](frame)).astype(float)
    rows = bayes(f"regress '{formula}' d.csv --json").rows
    assert list(rows) == [*columns, "sigma"]
    assert [rows[name]["mle"] for name in columns] == pytest.approx(np.linalg.lstsq(columns, frame.y)[0], rel=1e-9)


def test_transformed_response_and_offset(bayes, frame):
    slope, intercept = np.polyfit(frame.x, np.log(frame.y) - 2 * frame.z, 1)
    rows = bayes("regress 'log(y) ~ x + offset(2 * z)' d.csv --json").rows
    assert (rows["Intercept"]["mle"], rows["x"]["mle"]) == pytest.approx((intercept, slope), rel=1e-9)


def test_group_terms_name_their_rows(bayes, frame):
    rows = bayes("regress 'y ~ (x|f) + (1|f:k)' d.csv --ess 100 --json").rows
    assert {"sd_f", "sd_f:x", "cor_f:Intercept:x", "f[a]", "f[c]:x", "sd_f:k", "f:k[a:10]"} <= rows.keys()


@pytest.mark.parametrize(
    ("formula", "words"),
    [
        ("y ~ I(open(1))", "no function 'open'"),
        ("y ~ lg(x)", "did you mean 'log'"),
        ("y ~ x^2", "I(x^2)"),
        ("y ~ x +", "its end"),
        ("y ~ xx", "did you mean 'x'"),
        ("y ~ log(z)", "log(z) is undefined where z is -"),
        ("y ~ log(f)", "is not a number"),
        ("y ~ y", "both sides"),
        ("y ~ x; z", "backticks"),
        ("y ~ " + "(" * 99 + "x" + ")" * 99, "limit"),
    ],
)
def test_refusals(bayes, frame, formula, words):
    assert bayes(f"regress '{formula}' d.csv").refused(words)
