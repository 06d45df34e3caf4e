"""The jobs. Ours and the peer's both print one number last, on which they must agree."""

import shlex
from typing import NamedTuple


class Race(NamedTuple):
    job: str
    ours: str
    peer: str
    theirs: str
    target: float
    """How many times faster we mean to be."""
    tolerance: float = 1e-6


def r(code):
    return f"Rscript -e {shlex.quote(f'options(digits = 12); suppressMessages({{ {code} }})')}"


def python(code):
    return f'"$PEER_PYTHON" -c {shlex.quote(code)}'


def rstanarm(call, file):
    return r(
        f'library(rstanarm); d <- read.csv("{file}"); f <- {call}, data = d, cores = 2, refresh = 0, seed = 1); '
        "d <- as.matrix(f); cat(mean(d[, grep('^x1?$', colnames(d))]))"
    )


def bambi(formula, file):
    return python(
        f"import bambi, pandas; d = pandas.read_csv('{file}', dtype={{'g': str}})\n"
        f"f = bambi.Model('{formula}', d).fit(inference_method='nutpie', chains=4, cores=2, progressbar=False, "
        "random_seed=1)\n"
        "print(float(f.posterior['x'].mean()))"
    )


_TABLE = "library(data.table); setDTthreads(2)"
_QUANTILES = (
    "d[, `:=`(mean = a / (a + b), sd = sqrt(a * b / (a + b)^2 / (a + b + 1)), median = qbeta(0.5, a, b), "
    "lower = qbeta(0.025, a, b), upper = qbeta(0.975, a, b))]; fwrite(d, 'out.csv'); cat(d[.N, upper])"
)
_LAST_UPPER = "--format csv > out.csv && tail -n 1 out.csv | cut -d, -f9"
_THREE = "x1 + x2 + x3"
_TALL_COUNTS = f"bayes regress 'visits ~ {_THREE}' skewed_tall.csv --family negative-binomial"
_CLICKS = "--outcome clicked --by page --get home.alpha"
_LOWER = "bayes update beta 3/10 --get lower"
_LEAST_SQUARES = "bayes regress small.csv --target y --get x1.lower"

RACES = [
    Race(
        "`diagnose`",
        "bayes diagnose --prior 1% --sens 90% --fpr 9% --get ppv",
        "Rscript",
        r("cat(0.01 * 0.9 / (0.01 * 0.9 + 0.99 * 0.09))"),
        2,
    ),
    Race("`update beta 3/10`", _LOWER, "R's qbeta", r("cat(qbeta(0.025, 4, 8))"), 1),
    Race(
        "`update beta 3/10`",
        _LOWER,
        "scipy.stats",
        python("from scipy import stats; print(stats.beta(4, 8).ppf(0.025))"),
        4,
    ),
    Race(
        "`compare`, two arms",
        "bayes compare A=50/1000 B=65/1000 --get B.p_best",
        "bayesian-testing (simulated)",
        python(
            "from bayesian_testing.experiments import BinaryDataTest as T; t = T()\n"
            "t.add_variant_data_agg('A', 1000, 50, 1, 1); t.add_variant_data_agg('B', 1000, 65, 1, 1)\n"
            "print(t.evaluate()[1]['prob_being_best'])"
        ),
        1,
        0.01,
    ),
    Race(
        "Least squares, 442 x 10",
        _LEAST_SQUARES,
        "R's lm",
        r('cat(confint(lm(y ~ ., read.csv("small.csv")))[2, 1])'),
        1 / 1.3,
    ),
    Race(
        "Least squares, 442 x 10",
        _LEAST_SQUARES,
        "statsmodels",
        python(
            "import pandas, statsmodels.api as s; d = pandas.read_csv('small.csv')\n"
            "print(s.OLS(d.pop('y'), s.add_constant(d)).fit().conf_int().iloc[1, 0])"
        ),
        8,
    ),
    Race(
        "LASSO mode, 442 x 10",
        "bayes regress small.csv --target y --sigma 3 --prior laplace:0,0.1 --map-only --get x1.map",
        "glmnet",
        r(
            'library(glmnet); d <- as.matrix(read.csv("small.csv")); '
            "cat(coef(glmnet(d[, -11], d[, 11], lambda = 9 / 44.2, standardize = FALSE))[2])"
        ),
        4,
        1e-3,
    ),
    Race(
        "`mle weibull`, 254 values",
        "bayes mle weibull servings.csv --get shape.mle",
        "fitdistrplus",
        r('library(fitdistrplus); cat(fitdist(read.csv("servings.csv")$x, "weibull")$estimate[1])'),
        4,
        1e-3,
    ),
    Race(
        "10 million piped rows, `--by`",
        "cat events.csv | bayes update beta --outcome won --by arm --get a.alpha",
        "data.table",
        "cat events.csv | "
        + r(f'{_TABLE}; cat(fread(cmd = "cat")[, .(k = sum(won), n = .N), by = arm][arm == "a", k + 1])'),
        2,
    ),
    Race(
        "10 million piped rows with an unused id",
        f"cat visits.csv | bayes update beta {_CLICKS}",
        "data.table",
        "cat visits.csv | "
        + r(
            f'{_TABLE}; cat(fread(cmd = "cat", drop = 1)'
            '[, .(k = sum(clicked), n = .N), by = page][page == "home", k + 1])'
        ),
        2,
    ),
    Race(
        "The same 10 million rows, from a file",
        f"bayes update beta visits.csv {_CLICKS}",
        "polars, streaming",
        python(
            "import polars as p; d = p.scan_csv('visits.csv').group_by('page').agg(k=p.sum('clicked'), n=p.len())\n"
            "print(d.collect(engine='streaming').filter(page='home')['k'][0] + 1)"
        ),
        1,
    ),
    Race(
        "Least squares, a million x 20",
        "bayes regress tall.csv --target y --get x1.lower",
        "data.table and lm",
        r(f'{_TABLE}; cat(confint(lm(y ~ ., fread("tall.csv")))[2, 1])'),
        2,
    ),
    Race(
        "100,000 groups to CSV",
        f"bayes update beta groups.csv --by g {_LAST_UPPER}",
        "data.table and qbeta",
        r(
            f'{_TABLE}; d <- fread("groups.csv")[, .(a = sum(successes) + 1, b = sum(trials - successes) + 1), by = '
            f"g]; {_QUANTILES}"
        ),
        1.5,
    ),
    Race(
        "The same, `--prior empirical`",
        f"bayes update beta groups.csv --by g --prior empirical {_LAST_UPPER}",
        "VGAM",
        r(
            f'{_TABLE}; library(VGAM); d <- fread("groups.csv"); '
            "f <- function(u) -sum(dbetabinom.ab(d$successes, d$trials, exp(u[1]), exp(u[2]), log = TRUE)); "
            "p <- exp(optim(c(1, 2), f, method = 'L-BFGS-B')$par); "
            f"d[, `:=`(a = successes + p[1], b = trials - successes + p[2])]; {_QUANTILES}"
        ),
        5,
        1e-5,
    ),
    Race(
        "`summarize`, 4,000 draws x 1,000",
        "bayes summarize draws.csv --get x1.ess_bulk",
        "ArviZ",
        python(
            "import arviz, pandas; d = pandas.read_csv('draws.csv').drop(columns='chain').to_numpy().reshape(4, 1000, "
            "-1)\n"
            "print(arviz.summary(arviz.convert_to_dataset(d), round_to='none').ess_bulk.iloc[0])"
        ),
        4,
    ),
    Race(
        "Laplace prior, 442 x 10",
        "bayes regress small.csv --target y --prior laplace:0,0.5 --get x1.mean",
        "rstanarm",
        rstanarm("stan_glm(y ~ ., prior = laplace(0, 0.5)", "small.csv"),
        10,
        0.02,
    ),
    Race(
        "Random intercepts, 85 groups",
        "bayes regress 'y ~ x + (1|g)' intercepts.csv --get x.mean",
        "bambi with nutpie",
        bambi("y ~ x + (1|g)", "intercepts.csv"),
        10,
        0.02,
    ),
    Race(
        "Random slopes, 18 groups",
        "bayes regress 'y ~ x + (x|g)' slopes.csv --get x.mean",
        "bambi with nutpie",
        bambi("y ~ x + (x|g)", "slopes.csv"),
        10,
        0.06,
    ),
    Race(
        "Crossed groups, 73,000 rows and 4,100 effects",
        "bayes regress 'y ~ x + (1|s) + (1|d)' ratings.csv --get x.mean",
        "lme4 (a point estimate)",
        r('library(lme4); cat(fixef(lmer(y ~ x + (1|s) + (1|d), read.csv("ratings.csv")))[2])'),
        1,
        0.005,
    ),
    *(
        Race(
            f"`{prior}`, 500 x 300{columns}",
            f"bayes regress {file} --target y --prior {prior} --get x1.mean",
            "rstanarm's lasso",
            rstanarm("stan_glm(y ~ ., prior = lasso(autoscale = TRUE)", file),
            target,
            0.2,  # the priors differ
        )
        for prior, target in (("lasso", 10), ("horseshoe", 3))
        for file, columns in (("sparse.csv", ""), ("tangled.csv", ", correlated"))
    ),
    Race(
        "Binomial, 15 random intercepts",
        "bayes regress 'k/n ~ x + (1|g)' herds.csv --family binomial --get x.mean",
        "rstanarm",
        rstanarm("stan_glmer(cbind(k, n - k) ~ x + (1|g), family = binomial", "herds.csv"),
        10,
        0.03,
    ),
    Race(
        "Logistic, 3,020 x 2",
        "bayes regress 'y ~ .' logistic.csv --family binomial --get x1.mean",
        "MCMCpack",
        r('library(MCMCpack); cat(mean(MCMClogit(y ~ ., read.csv("logistic.csv"), mcmc = 25000)[, 2]))'),
        5,
        0.02,
    ),
    Race(
        "Negative binomial, 500 x 3",
        f"bayes regress 'visits ~ {_THREE}' skewed.csv --family negative-binomial --get x1.mean",
        "rstanarm",
        rstanarm(f"stan_glm(visits ~ {_THREE}, family = neg_binomial_2", "skewed.csv"),
        10,
        0.02,
    ),
    Race(
        "Gamma, 500 x 3",
        f"bayes regress 'cost ~ {_THREE}' skewed.csv --family gamma --get x1.mean",
        "rstanarm",
        rstanarm(f"stan_glm(cost ~ {_THREE}, family = Gamma('log')", "skewed.csv"),
        10,
        0.02,
    ),
    Race(
        "Ordinal, 500 x 3",
        f"bayes regress 'rating ~ {_THREE}' skewed.csv --family ordinal --get x1.mean",
        "rstanarm",
        rstanarm(f"stan_polr(factor(rating) ~ {_THREE}, prior = NULL", "skewed.csv"),
        10,
        0.08,  # its prior, which is on R-squared, shrinks the slopes
    ),
    Race(
        "Negative binomial, 85 random intercepts",
        "bayes regress 'visits ~ x + (1|g)' clinics.csv --family negative-binomial --get x.mean",
        "rstanarm",
        rstanarm("stan_glmer(visits ~ x + (1|g), family = neg_binomial_2", "clinics.csv"),
        10,
        0.02,
    ),
]

WIDE = {
    "`model`, 2,000 answers to 20 items": "bayes model 'spread ~ halfnormal(1); mu ~ normal(0, 5); tau ~ halfnormal(2);"
    "skill[person] ~ normal(0, 1); sharp[item] ~ lognormal(0, spread); hard[item] ~ normal(mu, tau);"
    "y ~ bernoulli(expit(sharp[item] * (skill[person] - hard[item])))' answers.csv",
    "`model`, growth curve, 100,000 rows": "bayes model 'a ~ normal(0, 10); b ~ normal(0, 10); g ~ uniform(0.5, 1);"
    "s ~ halfnormal(1); y ~ normal(a - b * g^age, s)' curve_tall.csv",
    "1 million piped rows": "cat million.csv | bayes update beta --outcome won --by arm",
    "10 million piped rows": "cat events.csv | bayes update beta --outcome won --by arm",
    "100 million piped rows": "(cat events.csv; for n in $(seq 9); do tail -n +2 events.csv; "
    "done) | bayes update beta --outcome won --by arm",
    "10 million rows, quoted": "bayes update beta events.quoted.csv --outcome won --by arm",
    "10 million rows, gzip": "bayes update beta events.csv.gz --outcome won --by arm",
    "10 million rows, Parquet": "bayes update beta events.parquet --outcome won --by arm",
    "1 million rows, JSON Lines": "bayes update beta million.jsonl --outcome won --by arm",
    "1 million rows, aligned": "tr , ' ' < million.csv | bayes update beta --outcome won --by arm",
    "100,000 groups, table": "bayes update beta groups.csv --by g",
    "100,000 groups, JSON": "bayes update beta groups.csv --by g --json",
    "100,000 groups, Markdown": "bayes update beta groups.csv --by g --format markdown",
    "100,000 groups, `--interval hdi`": "bayes update beta groups.csv --by g --interval hdi --format csv",
    "100,000 groups, `--state`": "bayes update beta groups.csv --by g --state groups.state --quiet",
    "100,000 groups, hierarchical": "bayes update beta groups.csv --by g --prior hierarchical --format csv",
    "100,000 groups, gamma": "bayes update gamma groups.csv --value successes --exposure trials --by g --format csv",
    "5,000 groups, normal": "bayes update normal levels.csv --value y --by g --format csv",
    "5,000 groups, `mle normal`": "bayes mle normal levels.csv --value y --by g --format csv",
    "10,000 categories": "bayes update dirichlet categories.csv",
    "10 million users, `update beta`": "bayes update beta users.csv --outcome won --by arm",
    "10 million users, a rate with a covariate": "bayes compare users.csv --arm arm --outcome won --covariate before",
    "10 million users, a mean with a covariate": "bayes compare users.csv --arm arm --value spend --covariate before",
    "100 arms": "bayes compare arms.csv --arm g",
    "`mle auto`, a million values": "bayes mle auto values.csv",
    "1,000 predictors, flat": "bayes regress wide.csv --target y",
    "1,000 predictors, ridge": "bayes regress wide.csv --target y --prior ridge",
    "1,000 predictors, LASSO mode": "bayes regress wide.csv --target y --sigma 3 --prior laplace:0,0.05 --map-only",
    "200 predictors, 50 rows, lasso": "head -51 wide.csv | cut -d, -f1-200,1001 | bayes regress y~. --prior lasso",
    "10 predictors, horseshoe": "bayes regress small.csv --target y --prior horseshoe",
    "5,000 levels, intercepts": "bayes regress 'y ~ x + (1|g)' levels.csv",
    "5,000 levels, slopes": "bayes regress 'y ~ x + (x|g)' levels.csv",
    "5,000 levels crossed with 50": "bayes regress 'y ~ x + (1|g) + (1|h)' levels.csv",
    "Logistic, a million x 10": "bayes regress 'y ~ .' logistic_tall.csv --family binomial",
    "Student, 500 x 3": f"bayes regress 'y ~ {_THREE}' skewed.csv --family student",
    "Weibull, 500 x 3": f"bayes regress 'time ~ {_THREE}' skewed.csv --family weibull --event failed",
    "Negative binomial, 20,000 x 3": f"bayes regress 'visits ~ {_THREE}' skewed_tall.csv --family negative-binomial",
    "Ordinal, 20,000 x 3": f"bayes regress 'rating ~ {_THREE}' skewed_tall.csv --family ordinal",
    "10 predictors, narrow Cauchy prior": "bayes regress small.csv --target y --prior cauchy:0,0.1",
    "5,000 levels, logistic": "bayes regress 'b ~ x + (1|g)' levels.csv --family binomial --count 1",
    "500 levels, ordinal": "bayes regress 'y ~ x + (1|g)' ranks.csv --family ordinal",
    "`compare`, 10,000 segments": "bayes compare segments.csv --arm arm --by g --format csv",
    "100,000 rows of a workbook": "bayes update beta groups.xlsx --by g --format csv",
    "Dirichlet hierarchy, 280 x 130": "bayes update dirichlet species.csv --by g --prior hierarchical --format csv",
    "`--loo`, negative binomial, 20,000 x 3": f"{_TALL_COUNTS} --loo",
    "`--derive`, the same": f"{_TALL_COUNTS} --derive 'ratio = x1 / x2'",
    "`check`, the same, with its fit": f"{_TALL_COUNTS} --json > fit.json && bayes check fit.json skewed_tall.csv",
    "`--loo`, 5,000 levels": "bayes regress 'y ~ x + (1|g)' levels.csv --loo",
    "`check`, 5,000 levels, with its fit": "bayes regress 'y ~ x + (1|g)' levels.csv --json > fit.json && "
    "bayes check fit.json levels.csv",
    "`predict`, a million rows": "bayes regress 'y ~ x1 + x2' small.csv --json | bayes predict - tall.csv --format csv",
}
