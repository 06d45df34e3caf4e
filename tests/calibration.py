"""Simulation-based calibration of every way to a posterior.

Draw the unknowns from their priors and data from the model. If the posterior is right, its cdf at the true
values is uniform. The test suite runs a few replications; `python tests/calibration.py 300` runs many.
"""

import sys
from contextlib import ExitStack
from typing import NamedTuple
from unittest import mock

import numpy as np
from models import solver_of
from regressions import FAMILIES
from scipy import stats

from bayescli.core.conjugate import family_named
from bayescli.core.conjugate.fit import ConjugateFit
from bayescli.core.diagnosis.survey import true_prevalence
from bayescli.core.diagnosis.theorem import Rate, Test
from bayescli.core.inference import engine, independence
from bayescli.core.inference.settings import SamplerSettings
from bayescli.core.regression.design.formula import Observations
from bayescli.core.regression.design.rows import EVENT
from bayescli.core.regression.design.sums import Sums
from bayescli.core.regression.fit import regress
from bayescli.core.regression.samplers import one_hump, sampled
from bayescli.core.regression.samplers.gibbs import crossed, levels
from bayescli.core.spec import Spec
from bayescli.core.statistics import Statistics
from bayescli.read.arguments.distributions import parse_distribution
from bayescli.read.arguments.formula import parse_formula

LEVELS = {"g": 6, "h": 4}
# The lognormal priors of each family's further rows.
FURTHER = {
    "student": {"sigma": (-0.5, 0.5), "nu": (1.5, 0.5)},
    "negative-binomial": {"size": (0.5, 1.0)},
    "gamma": {"shape": (1.0, 0.7)},
    "weibull": {"shape": (0.3, 0.5)},
}
ORDERED_LEVELS = ("1", "2", "3", "4")
# What keeps the quicker samplers from taking a model.
FORCING = {
    "": [],
    "Gibbs": [(independence, "LEAST_EFFICIENCY", 2)],
    "levels": [
        (levels, "_FEWEST_LEVELS", 0),
        (one_hump, "_EFFICIENCY_BEATING_LEVELS", 2),
        (one_hump, "_PATIENCE_WITH_LEVELS", 1),
    ],
    "crossed": [(sampled, "_MANY_CROSSED_EFFECTS", 0), (crossed, "_LEAST_PATIENCE", 1)],
    "general": [(engine, "MOST_PROPOSED_DIMENSIONS", 0), (sampled, "_MOST_WALKED_EXTRAS", -1)],
}


class Path(NamedTuple):
    method: str
    slopes: str = "normal:0,1"
    columns: int = 2
    groups: str = ""
    family: str = "gaussian"
    rows: int = 24
    sigma: str = "halfnormal:1"
    sampler: str = ""


REGRESSIONS = {
    "least squares": Path("exact", "flat", rows=8, sigma=""),
    "normal prior, known noise": Path("exact", sigma="known"),
    "normal prior": Path("quadrature", rows=6),
    "hierarchical prior": Path("quadrature", "hierarchical", columns=4, rows=10),
    "ridge, more columns than rows": Path("quadrature", "ridge", columns=14, rows=10),
    "random intercepts": Path("quadrature", groups="(1|g)"),
    "Laplace prior": Path("sampled", "laplace:0,0.3", rows=8),
    "Laplace prior, 40 columns": Path("sampled", "laplace:0,0.3", columns=40, rows=60),
    "bounded prior": Path("sampled", "exponential:2", rows=8),
    "random slopes": Path("sampled", groups="(x0|g)"),
    "crossed groups": Path("sampled", groups="(1|g) + (1|h)"),
    "logistic": Path("sampled", family="binomial", rows=15),
    "Poisson with groups": Path("sampled", groups="(1|g)", family="poisson"),
    "logistic with groups, by Gibbs": Path("sampled", groups="(1|g)", family="binomial", sampler="Gibbs"),
    "Poisson with groups, level by level": Path("sampled", groups="(1|g)", family="poisson", sampler="levels"),
    "ordinal with groups, level by level": Path("sampled", groups="(1|g)", family="ordinal", sampler="levels"),
    "crossed groups, one at a time": Path("sampled", groups="(1|g) + (1|h)", sampler="crossed"),
    "lasso": Path("sampled", "lasso", columns=3, rows=10),
    "horseshoe": Path("sampled", "horseshoe", columns=3, rows=10),
    "lasso, more columns than rows": Path("sampled", "lasso", columns=14, rows=6),
    "Cauchy prior": Path("sampled", "cauchy:0,0.3", rows=8),
    **{family: Path("sampled", family=family) for family in (*FURTHER, "ordinal")},
    **{f"{family} with groups": Path("sampled", groups="(1|g)", family=family) for family in (*FURTHER, "ordinal")},
    "general sampler": Path("sampled", family="student", rows=12, sampler="general"),
    "general sampler, with groups": Path("sampled", groups="(1|g)", family="poisson", sampler="general"),
    "general sampler, without a gradient": Path("sampled", groups="(x0|g)", sampler="general"),
}


def _true_slopes(path, x, random):
    count, truth = path.columns, {}
    scale = abs(random.normal(0, 0.5))
    if path.slopes == "hierarchical":
        truth = {"prior_mean": random.normal(), "prior_sd": scale}
        slopes = random.normal(truth["prior_mean"], scale, count)
    elif path.slopes in ("ridge", "lasso", "horseshoe"):
        truth = {"prior_sd" if path.slopes == "ridge" else "prior_scale": scale}
        local = np.abs(random.standard_cauchy(count)) if path.slopes == "horseshoe" else 1
        standard = random.laplace(size=count) if path.slopes == "lasso" else random.normal(size=count)
        slopes = scale * local * standard / x.std(axis=1, ddof=1)
    elif path.slopes == "laplace:0,0.3":
        slopes = random.laplace(0, 0.3, count)
    elif path.slopes == "cauchy:0,0.3":
        slopes = 0.3 * random.standard_cauchy(count)
    else:
        slopes = random.exponential(0.5, count) if path.slopes == "exponential:2" else random.normal(size=count)
    return slopes, truth


def _response(path, eta, truth, priors, random):
    """The response's columns. The family's own unknowns join the truth and the priors."""
    if path.family == "gaussian":
        sigma = 0.7 if path.sigma == "known" else truth.setdefault("sigma", abs(random.normal()))
        if path.sigma:
            priors["sigma"] = Spec("known", (sigma,)) if path.sigma == "known" else parse_distribution(path.sigma)
        return {"y": random.normal(eta, sigma)}
    if path.family == "ordinal":
        eta = eta - truth.pop("Intercept")
        priors["cut"] = priors.pop("Intercept")
        further = dict(zip(FAMILIES["ordinal"][1], np.sort(random.normal(size=len(ORDERED_LEVELS) - 1))))
    else:
        forms = FURTHER.get(path.family, {})
        priors |= {row: Spec("lognormal", form) for row, form in forms.items()}
        further = {row: random.lognormal(*form) for row, form in forms.items()}
    truth |= further
    y = FAMILIES[path.family][0](eta, *further.values()).rvs(random_state=random) * 1.0
    if path.family != "weibull":
        return {"y": y}
    watched = random.exponential(5, len(y))
    return {"y": np.minimum(y, watched), EVENT: (y <= watched) * 1.0}


def regression_replicate(path, random):
    """The posterior, and the true values of some of its rows."""
    x = random.normal(0.5, 1, (path.columns, path.rows))
    slopes, scales = _true_slopes(path, x, random)
    truth = {"Intercept": random.normal(), "x0": slopes[0], "x1": slopes[1]} | scales
    eta = truth["Intercept"] + slopes @ x
    labels = {name: (random.permutation(path.rows) % size, list("abcdef")[:size]) for name, size in LEVELS.items()}
    for name in (name for name in LEVELS if f"|{name})" in path.groups):
        first, second = random.normal(size=(2, LEVELS[name]))
        truth[f"sd_{name}"] = abs(random.normal(0, 0.5))
        truth[f"{name}[a]"] = truth[f"sd_{name}"] * first[0]
        eta += truth[f"sd_{name}"] * first[labels[name][0]]
        if "(x0|" in path.groups:
            sd, correlation = abs(random.normal(0, 0.5)), random.uniform(-1, 1)
            varying = sd * (correlation * first + np.sqrt(1 - correlation**2) * second)
            truth |= {"sd_g:x0": sd, "cor_g:Intercept:x0": correlation, "g[a]:x0": varying[0]}
            eta += varying[labels[name][0]] * x[0]
    priors = {"": parse_distribution(path.slopes) if ":" in path.slopes else Spec(path.slopes)}
    priors |= {row: Spec("halfnormal", (0.5,)) for row in truth if row.startswith(("sd_", "prior_s"))}
    priors |= {"Intercept": Spec("normal", (0, 1))} if path.slopes != "flat" else {}
    columns = _response(path, eta, truth, priors, random)
    names = [f"x{i}" for i in range(path.columns)]
    formula = parse_formula("y ~ " + " + ".join(filter(None, [*names, path.groups])), [], lambda name: False)
    rows, sums = Observations(path.rows, dict(zip(names, x)) | columns, labels), Sums(formula)
    sums.add(rows)
    sampling = SamplerSettings(int(random.integers(2**32)), 100)
    with ExitStack() as patches:
        for patch in FORCING[path.sampler]:
            patches.enter_context(mock.patch.object(*patch))
        ordered = ORDERED_LEVELS if path.family == "ordinal" else ()
        posterior = regress(sums, priors, path.family, [rows], sampling, levels=ordered).posterior
    assert posterior.method in (path.method, "sampled")
    return posterior, truth


def normal_replicate(random):
    truth = {"mu": random.normal(0, 2), "sigma": abs(random.standard_cauchy())}
    values = random.normal(truth["mu"], truth["sigma"], 4)
    moments = Statistics([""], ("count", "mean", "squares"), [4, values.mean(), 4 * values.var()], (0,))
    priors = {"": Spec("normal", (0, 2)), "sigma": Spec("halfcauchy", (1,))}
    return ConjugateFit.start(family_named("normal"), priors).updated(moments).posterior(), truth


def survey_replicate(random):
    prevalence, sensitivity, specificity = random.beta(1, 9), random.beta(19, 3), random.beta(49, 3)
    positives = random.binomial(300, prevalence * sensitivity + (1 - prevalence) * (1 - specificity))
    test = Test(Rate.counted(18, 2), Rate.counted(48, 2))
    return true_prevalence(positives, 300, test, (1, 9)), {"prevalence": prevalence}


def _written(text, truth, random, **columns):
    with np.errstate(all="ignore"):
        solver = solver_of(text, SamplerSettings(int(random.integers(2**32)), 100), **columns)
        return solver.solve().solution.posterior(), truth


def hierarchy_replicate(random):
    truth, g = {"m": random.normal(), "s": abs(random.normal())}, np.arange(18) % 6
    effects = random.normal(truth["m"], truth["s"], 6)
    text = "m ~ normal(0, 1); s ~ halfnormal(1); u[g] ~ normal(m, s); y ~ poisson(exp(u[g]))"
    return _written(text, truth | {"u[0]": effects[0]}, random, g=g, y=random.poisson(np.exp(effects[g])))


def mixture_replicate(random):
    truth = {"w": random.beta(3, 3), "a": random.normal(-1, 2), "b": random.normal(1, 2)}
    y = random.normal(np.where(random.random(25) < truth["w"], truth["a"], truth["b"]))
    text = "w ~ beta(3, 3); a ~ normal(-1, 2); b ~ normal(1, 2); y ~ mixture(w, normal(a, 1), normal(b, 1))"
    return _written(text, truth, random, y=y)


def censored_replicate(random):
    truth, x = {"k": random.lognormal(0.3, 0.4), "a": random.normal(), "b": random.normal()}, random.normal(size=20)
    life, watched = np.exp(truth["a"] + truth["b"] * x) * random.weibull(truth["k"], 20), random.exponential(2, 20)
    text = "k ~ lognormal(0.3, 0.4); a ~ normal(0, 1); b ~ normal(0, 1); t ~ weibull(k, exp(a + b * x), censored=cut)"
    return _written(text, truth, random, x=x, t=np.minimum(life, watched), cut=life > watched)


PATHS = {name: lambda random, path=path: regression_replicate(path, random) for name, path in REGRESSIONS.items()}
PATHS |= {"mean and spread": normal_replicate, "survey": survey_replicate}
PATHS |= {
    "model, groups": hierarchy_replicate,
    "model, mixture": mixture_replicate,
    "model, censored": censored_replicate,
}


def calibrate(name, replications, seed=0):
    """The least Kolmogorov-Smirnov p-value, of the ranks or their distance from 1/2, times the tests made."""
    random, ranks = np.random.default_rng([seed, list(PATHS).index(name)]), []
    for _ in range(replications):
        posterior, truth = PATHS[name](random)
        ranks.append([posterior.marginal(posterior.names.index(row)).cdf(value)[0] for row, value in truth.items()])
    columns = [*np.transpose(ranks), *np.abs(2 * np.transpose(ranks) - 1)]
    return min(1.0, len(columns) * min(stats.kstest(column, "uniform").pvalue for column in columns))


if __name__ == "__main__":
    for name in sys.argv[2:] or PATHS:
        print(f"| {name} | {calibrate(name, int(sys.argv[1])):.3f} |", flush=True)
