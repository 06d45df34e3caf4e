"""A compiled model's log density against scipy.stats, and its gradient against differences."""

from dataclasses import replace

import numpy as np
import pytest
from models import solver_of
from scipy import special, stats

from bayescli.core.expressions.operations import ARITHMETIC, FUNCTIONS, MODEL_FUNCTIONS, OPERATIONS
from bayescli.core.model.compiled.density import ModelDensity
from bayescli.core.model.language.families import DISTRIBUTIONS
from bayescli.core.model.solving.sites import with_sites

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")
X = np.array([0.15, 0.3, 0.45, 0.6, 0.75, 0.9])
AMOUNTS, COUNTS = X + 1.1, np.array([0, 1, 1, 2, 3, 5])
PRIORS = "a ~ flat(); b ~ flat(); c ~ flat()"
POINT = np.array([[1.3, 0.7, 2.1]])
A, B, C = POINT[0]
OBSERVED = {
    "normal": ("a * x + b, c", AMOUNTS, stats.norm(A * X + B, C)),
    "t": ("c, a * x, b", AMOUNTS, stats.t(C, A * X, B)),
    "cauchy": ("a * x, b * c", AMOUNTS, stats.cauchy(A * X, B * C)),
    "laplace": ("a * x, b * c", AMOUNTS, stats.laplace(A * X, B * C)),
    "logistic": ("a * x, b * c", AMOUNTS, stats.logistic(A * X, B * C)),
    "lognormal": ("a * x, b * c", AMOUNTS, stats.lognorm(B * C, scale=np.exp(A * X))),
    "halfnormal": ("a + b * c * x", AMOUNTS, stats.halfnorm(scale=A + B * C * X)),
    "halfcauchy": ("a + b * c * x", AMOUNTS, stats.halfcauchy(scale=A + B * C * X)),
    "exponential": ("a + b * c * x", AMOUNTS, stats.expon(scale=1 / (A + B * C * X))),
    "gamma": ("a + x, b * c", AMOUNTS, stats.gamma(A + X, scale=1 / (B * C))),
    "invgamma": ("a + x, b * c", AMOUNTS, stats.invgamma(A + X, scale=B * C)),
    "weibull": ("a + x, b * c", AMOUNTS, stats.weibull_min(A + X, scale=B * C)),
    "pareto": ("a + c * x, b * 1", AMOUNTS, stats.pareto(A + C * X, scale=B)),
    "beta": ("a + x, b * c", X, stats.beta(A + X, B * C)),
    "uniform": ("b - a * x, c + x", AMOUNTS, stats.uniform(B - A * X, C + X - B + A * X)),
    "bernoulli": ("expit(a - b * c * x)", COUNTS % 2, stats.bernoulli(special.expit(A - B * C * X))),
    "binomial": ("7, a * b * x / c", COUNTS, stats.binom(7, A * B * X / C)),
    "poisson": ("exp(a * x) * exp(b) / exp(c) * x", COUNTS, stats.poisson(np.exp(A * X + B - C) * X)),
    "negative_binomial": ("a * b, c + x", COUNTS, stats.nbinom(A * B, A * B / (A * B + C + X))),
    "beta_binomial": ("7, a + x, b * c", COUNTS, stats.betabinom(7, A + X, B * C)),
}
PRIORS_OF_CHILDREN = {
    **dict.fromkeys(("normal", "cauchy", "laplace", "logistic", "lognormal"), "m, s"),
    **dict.fromkeys(("halfnormal", "halfcauchy", "exponential"), "s"),
    **dict.fromkeys(("gamma", "invgamma", "weibull", "pareto", "beta"), "s + 1, exp(m)"),
    "t": "s + 2, m, s",
    "uniform": "m, m + s",
}


def density_of(text, **columns):
    """The unknowns are flat, so their coordinates are their values unless a statement bounds them."""
    solver = solver_of(text, **columns)
    solver.inspection.cuts.clear()
    return solver.density(list(solver.domains.program.unknowns), centred=False)


def assert_gradient(density, points):
    steps = 1e-6 * np.eye(density.size)
    for point, gradient in zip(points, density.gradient(points)):
        differences = (density.value(point + steps) - density.value(point - steps)) / 2e-6
        assert np.isfinite(differences).all()
        assert gradient == pytest.approx(differences, rel=2e-5, abs=2e-6)


def log_density(oracle, y):
    return oracle.logpmf(y) if hasattr(oracle.dist, "pmf") else oracle.logpdf(y)


def test_every_distribution_is_tried():
    assert OBSERVED.keys() | {"integer", "point", "flat", "logflat"} == DISTRIBUTIONS.keys()


@pytest.mark.parametrize("family", OBSERVED)
def test_an_observed_distribution(family):
    parameters, y, oracle = OBSERVED[family]
    density = density_of(f"{PRIORS}; y ~ {family}({parameters})", x=X, y=y)
    assert density.value(POINT) == pytest.approx([log_density(oracle, y).sum()], rel=1e-12)
    assert_gradient(density, POINT)


@pytest.mark.parametrize("family", sorted(OBSERVED.keys() - {"bernoulli"}))
@pytest.mark.parametrize("bounds", ["lower", "upper", "lower upper"])
def test_truncated_and_censored(family, bounds):
    parameters, y, oracle = OBSERVED[family]
    is_count, censored = y is COUNTS, X < 0.4
    y, lower, upper = (np.maximum(y, 1), 1, 6) if is_count else (y, y.min() - 0.1, y.max() + 0.05)
    limits = ", ".join(f"{name}={value}" for name, value in (("lower", lower), ("upper", upper)) if name in bounds)
    density = density_of(f"{PRIORS}; y ~ {family}({parameters}, {limits}, censored=x < 0.4)", x=X, y=y)
    above = oracle.sf(upper) if "upper" in bounds else 0
    mass = (oracle.sf(lower - is_count) if "lower" in bounds else 1) - above
    expected = np.where(censored, np.log(oracle.sf(y) - above), log_density(oracle, y)) - np.log(mass)
    assert density.value(POINT) == pytest.approx([expected.sum()], rel=1e-9)
    assert_gradient(density, POINT)


@pytest.mark.parametrize("name", sorted({*FUNCTIONS, *MODEL_FUNCTIONS, *ARITHMETIC} - {"I", "negate", "plus"}))
def test_the_gradient_of_a_function(name):
    arguments = ["a * x / 2", "b * x + c / 30", "c"][: len(OPERATIONS[name].partials)]
    if name == "if":
        arguments = ["x < 0.5", "sqrt(a * (0.5 - x))", "b"]
    call = f"({arguments[0]}) {name} ({arguments[1]})" if name in ARITHMETIC else f"{name}({', '.join(arguments)})"
    assert_gradient(density_of(f"{PRIORS}; y ~ normal(-({call}), 1 + b * c)", x=X, y=AMOUNTS), POINT)


@pytest.mark.parametrize(
    ("mean", "expected"),
    [
        ("a * b^x + c^2", A * B**X + C**2),
        ("a + sum(b * x) + mean(exp(c * x))", A + (B * X).sum() + np.exp(C * X).mean()),
        ("a * x / sd(b * x + c * x^2)", A * X / (B * X + C * X**2).std(ddof=1)),
        ("a * (x - mean(x)) + b - c * pi", A * (X - X.mean()) + B - C * np.pi),
    ],
)
def test_an_expression(mean, expected):
    density = density_of(f"{PRIORS}; y ~ normal({mean}, 2)", x=X, y=AMOUNTS)
    assert density.value(POINT) == pytest.approx([stats.norm(expected, 2).logpdf(AMOUNTS).sum()], rel=1e-12)
    assert_gradient(density, POINT)


def test_a_lag_leaves_out_the_first_rows():
    density = density_of(f"{PRIORS}; y ~ normal(a * lag(y, 2) + b * lag(x^2, 1), c)", x=X, y=AMOUNTS)
    expected = stats.norm(A * AMOUNTS[:-2] + B * X[1:-1] ** 2, C).logpdf(AMOUNTS[2:]).sum()
    assert density.value(POINT) == pytest.approx([expected], rel=1e-12)


def test_many_linear_rows_with_repeats():
    random = np.random.default_rng(1)
    x, y = random.integers(2000, 2010, 500), random.integers(0, 9, 500)
    density = density_of(f"{PRIORS}; y ~ normal(a - b * (x - 2000) / 3 + 1, c)", x=x, y=y)
    assert density.value(POINT) == pytest.approx([stats.norm(A - B * (x - 2000) / 3 + 1, C).logpdf(y).sum()], rel=1e-12)
    assert_gradient(density, POINT)


def test_nested_mixtures():
    law = "mixture(b, normal(a, 1), mixture(expit(a), gamma(c, 2), uniform(0, c - 0.5)))"
    density = density_of(f"{PRIORS}; y ~ {law}", y=AMOUNTS)
    inner = special.expit(A) * stats.gamma(C, scale=0.5).pdf(AMOUNTS) + special.expit(-A) * (AMOUNTS < 1.6) / 1.6
    assert density.value(POINT) == pytest.approx([np.log(B * stats.norm(A).pdf(AMOUNTS) + (1 - B) * inner).sum()])
    assert_gradient(density, POINT)


def test_a_point_counts_with_a_count_and_instead_of_a_density():
    inflated = density_of(f"{PRIORS}; y ~ mixture(b, point(0), poisson(a * c))", y=COUNTS)
    assert inflated.value(POINT) == pytest.approx(
        [np.log(B * (COUNTS == 0) + (1 - B) * stats.poisson(A * C).pmf(COUNTS)).sum()]
    )
    hurdle = density_of(f"{PRIORS}; y ~ mixture(b, point(0), normal(a, c))", y=COUNTS)
    assert hurdle.value(POINT) == pytest.approx(
        [np.log(np.where(COUNTS, (1 - B) * stats.norm(A, C).pdf(COUNTS), B)).sum()]
    )
    assert_gradient(hurdle, POINT)


@pytest.mark.parametrize("mean", ["if(row <= k, a, b)", "a + b * (row > k) * x", "a + b * k * x"])
def test_a_discrete_unknown_is_summed_over(mean):
    density = density_of(f"{PRIORS}; k ~ integer(1, 5); y ~ normal({mean}, c)", x=X, y=AMOUNTS)
    row, k = np.arange(1, 7), np.arange(1, 6)[:, None]
    means = {"i": np.where(row <= k, A, B), "r": A + B * (row > k) * X, "k": A + B * k * X}
    chosen = means["i" if "if" in mean else "r" if "row" in mean else "k"]
    assert density.value(POINT) == pytest.approx([np.log(stats.norm(chosen, C).pdf(AMOUNTS).prod(axis=1).mean())])
    assert_gradient(density, np.vstack([POINT, POINT + 0.2]))


@pytest.mark.parametrize("family", PRIORS_OF_CHILDREN)
@pytest.mark.parametrize("bound", ["", ", upper=m + 9"])
def test_the_gradient_of_a_hierarchy_through_its_sites(family, bound):
    random = np.random.default_rng(2)
    model = (
        f"m ~ normal(0, 0.3); s ~ lognormal(0, 0.3); noise ~ lognormal(0, 0.3); d ~ normal(m, s);"
        f"u[g] ~ {family}({PRIORS_OF_CHILDREN[family]}{bound}); y ~ normal(u[g] + d * x + u[2] / 9, noise)"
    )
    density = density_of(model, x=X, y=X, g=[2, 0, 1, 0, 2, 1])
    density, singles = with_sites(density, np.zeros(4), np.ones(4), random)
    assert_gradient(density, np.r_[singles, np.zeros(3)] + random.normal(0, 0.3, (2, density.size)))


def test_an_exact_site_leaves_standard_normals():
    model = "s ~ lognormal(0, 1); b ~ normal(0, 1); u[g] ~ normal(b, s); y ~ normal(b * u[g] * x + 1, s * x)"
    fitted = density_of(model, x=X, y=AMOUNTS, g=[2, 0, 1, 0, 2, 1])
    density = ModelDensity(fitted.domains, fitted.observed, replace(fitted.layout, conjugate="u"))
    points = np.random.default_rng(3).normal(size=(2, 5))
    assert density.gradient(points)[:, 2:] == pytest.approx(-points[:, 2:])
    assert_gradient(density, points)


def test_a_prior_narrower_than_the_digits_of_its_mean_is_still_exact():
    """The effects then equal their mean, and only their standard normal coordinates are left."""
    density = density_of("s ~ logflat(); u[g] ~ normal(1000, s); y ~ normal(u[g], 1)", y=1000 + X, g=[0, 1, 2] * 2)
    z = np.array([0.3, -1.2, 2.0])
    expected = stats.norm.logpdf(z).sum() + stats.norm.logpdf(X).sum()
    assert density.value(np.r_[-80, z][None]) == pytest.approx([expected])
