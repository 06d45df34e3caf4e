"""Formulas give the columns that R gives, and are never run."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from samples import jumbles

HERE = Path(__file__).parent
REFUSED = ("for a power of a number", "a column on each side", "same factor", "no terms")
"""What R accepts, but hardly as it was meant."""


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
    "y ~ I(z > 0) * x": lambda d: {"Intercept": 1, "I(z>0)": d.z > 0, "x": d.x, "I(z>0):x": (d.z > 0) * d.x},
    "y ~ 0 + I(z > 0)": lambda d: {"I(z>0)[FALSE]": d.z <= 0, "I(z>0)[TRUE]": d.z > 0},
    "y ~ 0 + I(+(z > 0))": lambda d: {"I(+(z>0))": d.z > 0},
    "y ~ 0 + x + x:f": lambda d: {"x": d.x} | {f"x:f[{v}]": (d.f == v) * d.x for v in "bc"},
    "y ~ x %in% f": lambda d: {"Intercept": 1} | {f"x:f[{v}]": (d.f == v) * d.x for v in "abc"},
    "y ~ I(x^2) + I(x**2.0) + -1": lambda d: {"I(x^2)": d.x**2},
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
    ("written", "sds"),
    [
        ("((x - 1)|f)", {"sd_f:x"}),
        ("(x * z - x:z||f)", {"sd_f", "sd_f:x", "sd_f:z"}),
        ("(0 + I(z > 0)|f)", {"sd_f:I(z>0)[FALSE]", "sd_f:I(z>0)[TRUE]"}),
        ("(1|f/k)", {"sd_f", "sd_f:k"}),
    ],
)
def test_a_bar_has_its_own_intercept(bayes, frame, written, sds):
    rows = bayes(f"regress 'y ~ {written}' d.csv --ess 100 --json").rows
    assert {name for name in rows if name.startswith(("sd_", "Intercept"))} == {"Intercept", *sds}


@pytest.mark.parametrize("response", ["cbind(k, f)", "cbind(k, n - k)"])
def test_successes_and_failures(bayes, response):
    table = "x,k,f,n\n0,2,8,10\n1,9,3,12\n"
    rows = bayes(f"regress '{response} ~ x' --family binomial --json", table).rows
    assert (rows["Intercept"]["mle"], rows["x"]["mle"]) == pytest.approx(np.log([2 / 8, 9 / 3 * 8 / 2]), rel=1e-6)


def test_a_level_of_a_test_is_predicted(bayes, frame, tmp_path):
    (tmp_path / "fit.json").write_text(bayes("regress 'y ~ 0 + I(z > 0)' d.csv --json").out)
    assert bayes("predict fit.json - --json", "z\n-1\n").rows["1"]["mean"] == pytest.approx(
        frame.y[frame.z <= 0].mean()
    )


def test_an_order_that_changes_the_model_does_not_continue_it(bayes, frame):
    assert bayes("regress 'y ~ x:z + x:f' d.csv --state s.json").status == 0
    assert bayes("regress 'y ~ x:f + x:z' d.csv --state s.json").refused("y ~ x:z + x:f")


def test_generated_formulas_fit_as_in_r_or_are_refused(bayes):
    """formulas_in_r.R wrote the rows, the formulas and what lm() gives."""
    data, compared = HERE / "formulas.csv", 0
    for fit in pd.read_csv(HERE / "formulas_in_r.tsv", sep="\t").itertuples():
        result = bayes(f"regress '{fit.formula}' {data} --json")
        if result.status:
            is_redundant_in_r = fit.rank < fit.columns and "dependent" in result.err
            assert result.refused()
            assert is_redundant_in_r or any(words in result.err for words in REFUSED), (fit.formula, result.err)
            continue
        degrees = result.facts["df"]
        assert result.facts["n"] - degrees == fit.rank, fit.formula
        assert degrees * result.facts["residual_sd"] ** 2 == pytest.approx(fit.squares, rel=1e-9), fit.formula
        compared += 1
    assert compared > 320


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
        ("y ~ 1 * x", "a column on each side"),
        ("y ~ x:(1|f)", "a column on each side"),
        ("y ~ ((1|k)|f)", "inside another"),
        ("y ~ (x + z)^1", "from 2 up"),
        ("y ~ . + (1|f)", "'. - f'"),
        ("y ~ f + factor(f):x", "same factor"),
        ("y ~ (factor(x > 2))", "factor() needs a column"),
        ("y ~ I(log(z) > 0)", "undefined where z is -"),
        ("y ~ z:I(x > 0)", "z:I(x>0)[FALSE]"),
        ("y ~ f:factor(k)", "dependent"),
        ("log(y) ~ x + `log(y)`", "stands for two things"),
        ("cbind(k, k) ~ x", "--family binomial"),
        ("y ~ x; z", "backticks"),
        ("y ~ " + "(" * 99 + "x" + ")" * 99, "limit"),
    ],
)
def test_refusals(bayes, frame, formula, words):
    assert bayes(f"regress '{formula}' d.csv").refused(words)


def test_any_text_is_a_formula_or_is_refused(bayes):
    pieces = [*"xxgg+++-:*.01()|^/`~ ", "log(", "I(", "factor(", "offset(", "scale(", "%in%", ",", ">"]
    table = "y,x,g\n" + "".join(f"{i * i % 7},{i + 1},{'ab'[i % 2]}\n" for i in range(12))
    for text in jumbles(pieces, 150, longest=5):
        outcome = bayes(f"regress 'y ~ {text}' --json", table)
        assert outcome.status in (0, 2), (text, outcome.err)
