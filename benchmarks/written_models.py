"""Models in the shape of the BUGS examples, raced against JAGS with a chain on each of two cores.

JAGS is given the iterations at which the least effective size of what it monitors just reaches 2,000. Run this file
to find those again. They are not timed, and neither are its diagnostics, while ours are.
"""

import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

from datasets import ensure
from jobs import Race, r


class Written(NamedTuple):
    data: str
    ours: str
    theirs: str
    monitored: str
    """The first is the one whose means must agree."""
    iterations: int
    target: float
    starts: str = ""
    """For JAGS, where it would not find its way from the priors in its warm-up."""


MODELS = {
    "growth curve, 27 rows": Written(
        "curve",
        "a ~ normal(0, 10); b ~ normal(0, 10); g ~ uniform(0.5, 1); s ~ halfnormal(1); y ~ normal(a - b * g^age, s)",
        "a ~ dnorm(0, .01); b ~ dnorm(0, .01); g ~ dunif(.5, 1); s ~ dnorm(0, 1) T(0,);"
        "for (i in 1:N) { y[i] ~ dnorm(a - b * g^age[i], 1 / s^2) }",
        "a b g s",
        26_600,
        2,
    ),
    "30 growth lines": Written(
        "lines",
        "ma ~ normal(0, 1000); mb ~ normal(0, 1000); sa ~ halfnormal(50); sb ~ halfnormal(50); s ~ halfnormal(50);"
        "a[g] ~ normal(ma, sa); b[g] ~ normal(mb, sb); y ~ normal(a[g] + b[g] * x, s)",
        "ma ~ dnorm(0, 1e-6); mb ~ dnorm(0, 1e-6); sa ~ dnorm(0, 4e-4) T(0,); sb ~ dnorm(0, 4e-4) T(0,);"
        "s ~ dnorm(0, 4e-4) T(0,); for (j in 1:30) { a[j] ~ dnorm(ma, 1 / sa^2); b[j] ~ dnorm(mb, 1 / sb^2) };"
        "for (i in 1:N) { y[i] ~ dnorm(a[g[i]] + b[g[i]] * x[i], 1 / s^2) }",
        "mb ma sa sb s a b",
        10_700,
        1,
        "ma = 240, mb = 6, sa = 15, sb = 0.5, s = 6,",
    ),
    "21 plates of seeds": Written(
        "plates",
        "a ~ normal(0, 10); b ~ normal(0, 10); c ~ normal(0, 10); d ~ normal(0, 10); s ~ halfnormal(1);"
        "e[row] ~ normal(0, s); y ~ binomial(n, expit(a + b * x + c * z + d * x * z + e[row]))",
        "a ~ dnorm(0, .01); b ~ dnorm(0, .01); c ~ dnorm(0, .01); d ~ dnorm(0, .01); s ~ dnorm(0, 1) T(0,);"
        "for (i in 1:N) { e[i] ~ dnorm(0, 1 / s^2);"
        "y[i] ~ dbin(ilogit(a + b * x[i] + c * z[i] + d * x[i] * z[i] + e[i]), n[i]) }",
        "c a b d s e",
        88_700,
        2,
    ),
    "5 logistic curves": Written(
        "trunks",
        "mu ~ normal(200, 50); tau ~ halfnormal(50); top[g] ~ normal(mu, tau); m ~ normal(700, 200);"
        "w ~ lognormal(6, 0.5); s ~ halfnormal(20); y ~ normal(top[g] * expit((x - m) / w), s)",
        "mu ~ dnorm(200, 4e-4); tau ~ dnorm(0, 4e-4) T(0,); m ~ dnorm(700, 2.5e-5); w ~ dlnorm(6, 4);"
        "s ~ dnorm(0, .0025) T(0,); for (j in 1:5) { top[j] ~ dnorm(mu, 1 / tau^2) };"
        "for (i in 1:N) { y[i] ~ dnorm(top[g[i]] * ilogit((x[i] - m) / w), 1 / s^2) }",
        "m mu tau w s top",
        19_400,
        2,
    ),
    "10 pumps": Written(
        "pumps",
        "a ~ exponential(1); b ~ gamma(0.1, 1); rate[row] ~ gamma(a, b); y ~ poisson(rate[row] * hours)",
        "a ~ dexp(1); b ~ dgamma(.1, 1); for (i in 1:N) { rate[i] ~ dgamma(a, b); y[i] ~ dpois(rate[i] * hours[i]) }",
        "a b rate",
        6_000,
        1,
    ),
}
_WARM_UP, _WANTED = 500, 2000
_AGREEMENT = 0.06


def _jags(model, iterations, last):
    names = ", ".join(f'"{name}"' for name in model.monitored.split())
    text = model.theirs.replace(";", "\\n")
    return r(
        f'library(rjags); d <- as.list(read.csv("{model.data}.csv")); d$N <- length(d$y);'
        "chain <- function(seed) {"
        f'm <- jags.model(textConnection("model {{ {text} }}"), d, n.adapt = {_WARM_UP}, quiet = TRUE,'
        f'inits = list({model.starts} .RNG.name = "base::Mersenne-Twister", .RNG.seed = seed));'
        f'update(m, {_WARM_UP}, progress.bar = "none");'
        f'coda.samples(m, c({names}), {iterations}, progress.bar = "none")[[1]] }};'
        f"s <- parallel::mclapply(1:2, chain, mc.cores = 2); {last}"
    )


def _race(name, model):
    first = model.monitored.split()[0]
    ours = f"bayes model '{model.ours}' {model.data}.csv --get {first}.mean"
    theirs = _jags(model, model.iterations, f'cat(mean(sapply(s, function(x) mean(x[, "{first}"]))))')
    return Race(f"`model`, {name}", ours, "JAGS", theirs, model.target, _AGREEMENT)


MODEL_RACES = [_race(name, model) for name, model in MODELS.items()]

if __name__ == "__main__":
    trial = 50_000
    least = (
        "cat(min(sapply(colnames(s[[1]]), function(k) { x <- sapply(s, function(c) c[, k]);"
        "min(posterior::ess_bulk(x), posterior::ess_tail(x)) })))"
    )
    with tempfile.TemporaryDirectory() as folder:
        for name, model in MODELS.items():
            ensure(Path(folder) / f"{model.data}.csv")
            reached = float(subprocess.check_output(_jags(model, trial, least), shell=True, cwd=folder))
            print(f"{name}: {trial * _WANTED / reached:.0f}")
