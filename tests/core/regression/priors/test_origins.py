"""Default priors depend on no column's origin or units, so neither do predictions and the evidence."""

import numpy as np
import pytest

SIZE = 80
RANDOM = np.random.default_rng(5)
# In eighths, so that every shift is exact.
X, Z = np.round(RANDOM.normal(1, 2, (2, SIZE)) * 8) / 8
A, G = RANDOM.integers(2, size=SIZE), np.arange(SIZE) % 8
ETA = 0.4 * X - 0.1 * X**2 + 0.2 * X * Z + 0.5 * A + np.sin(G) * (0.7 + 0.3 * X)
Y, WON = ETA + RANDOM.normal(size=SIZE), (ETA + RANDOM.logistic(size=SIZE) > 0).astype(int)
YEARS, SECONDS, MILLI, YEARS_IN_DAYS = (2020, 1), (1e9, 1), (0, 1e-3), (2020 * 365, 365)


@pytest.fixture
def answers(bayes, tmp_path):
    def of(formula, flags, shift=0, unit=1):
        """The facts and some predictions. {origin} in the formula moves with x."""
        columns = zip(Y.tolist(), WON, (X * unit + shift).tolist(), Z, A, G)
        lines = ["y,won,x,z,a,g", *(f"{y},{won},{x},{z},a{a},g{g}" for y, won, x, z, a, g in columns)]
        fit = bayes(f"regress '{formula.format(origin=shift)}' {flags} --json", "\n".join(lines))
        facts = fit.facts
        (tmp_path / "fit.json").write_text(fit.out)
        return facts, bayes("predict fit.json - --mean-only --json", "\n".join(lines[:7])).json["rows"]

    return of


def assert_same(first, second):
    (facts, rows), (other_facts, other_rows) = first, second
    is_sampled = facts["method"] == "sampled"
    for row, other in zip(rows, other_rows, strict=True):
        allowed = (0.1 if is_sampled else 1e-4) * (row["upper"] - row["lower"])
        for column in ("median", "lower", "upper"):
            assert other[column] == pytest.approx(row[column], abs=allowed)
    errors = [found.get("log_evidence_se", 0) for found in (facts, other_facts)]
    assert other_facts["log_evidence"] == pytest.approx(facts["log_evidence"], abs=1e-4 + 5 * np.hypot(*errors))


# Under ridge and lasso the intercept is flat unless it is given, and the evidence needs a proper prior.
PRIORS = {name: f"--prior {name} --prior 'centred_Intercept=normal(0,5)'" for name in ("ridge", "lasso")}
PRIORS["auto"] = "--prior auto"
LINEAR = ["x * z", "x * z * a", "a / x", "scale(x) * z", "scale(x) + z + x:z", "x + z + I((x - 7) * (z + 3))"]
POWERS = [
    "x + I(x^2)",
    "scale(x) + I(x^2)",
    "x + I((x - 2000)^2)",
    "x + I(scale(x)^2)",
    "I(x / 10 - 3) + I(x^2 + x)",
    "a * (I(5 - x) + I(x * (x - 1)))",
    "x * z + I((2 * x + 1)^2 / 3)",
]


@pytest.mark.parametrize("prior", ["auto", "ridge"])
@pytest.mark.parametrize("right_side", LINEAR + POWERS)
def test_fixed_terms(answers, right_side, prior):
    plain = answers(f"y ~ {right_side}", PRIORS[prior])
    # The square of 1e9 has no digits left for the data.
    for change in [YEARS, MILLI, YEARS_IN_DAYS, *([SECONDS] if right_side in LINEAR else [])]:
        assert_same(plain, answers(f"y ~ {right_side}", PRIORS[prior], *change))


@pytest.mark.parametrize("change", [YEARS, SECONDS])
def test_every_spelling_of_a_cubic_is_one_model(answers, change):
    plain = answers("y ~ x + I(x^2) + I(x^3)", PRIORS["auto"])
    assert_same(plain, answers("y ~ x + I((x - {origin} - 3)^2) + I(-scale(x)^3)", PRIORS["auto"], *change))


@pytest.mark.parametrize(
    ("formula", "flags"),
    [
        ("y ~ x * z", PRIORS["lasso"]),
        ("y ~ x * z + (1|g)", PRIORS["auto"]),
        ("y ~ x + (x|g)", PRIORS["auto"]),
        ("y ~ x * z + (scale(x)|g)", PRIORS["ridge"]),
        ("y ~ x + I((x - {origin} - 5)^2) + (x|g)", PRIORS["lasso"]),
        ("won ~ x * z", PRIORS["auto"] + " --family binomial"),
        ("won ~ x + I((x - {origin} - 5)^2)", PRIORS["ridge"] + " --family binomial"),
        ("won ~ x * a", PRIORS["lasso"] + " --family binomial"),
        ("won ~ x + (x|g)", PRIORS["auto"] + " --family binomial"),
    ],
)
def test_sampled_and_grouped_models(answers, formula, flags):
    plain = answers(formula, flags)
    for change in (YEARS_IN_DAYS, SECONDS):
        assert_same(plain, answers(formula, flags, *change))


def test_a_constant_has_no_scale(bayes):
    assert bayes("regress 'y ~ I(x + scale(2))'", "y,x\n1,2\n2,3\n4,3\n").refused("scale() needs a column")
