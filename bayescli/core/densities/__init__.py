"""The one table of densities. Priors, likelihoods and marginals all take theirs from here."""

from bayescli.core.densities import bounded, counts, linked, positive, symmetric
from bayescli.core.densities.density import Density

DENSITIES: dict[str, Density] = {
    "normal": symmetric.NORMAL,
    "t": symmetric.STUDENT,
    "cauchy": symmetric.CAUCHY,
    "laplace": symmetric.LAPLACE,
    "logistic": symmetric.LOGISTIC,
    "gamma": positive.GAMMA,
    "exponential": positive.EXPONENTIAL,
    "invgamma": positive.INVERSE_GAMMA,
    "lognormal": positive.LOGNORMAL,
    "halfnormal": positive.HALF_NORMAL,
    "halfcauchy": positive.HALF_CAUCHY,
    "pareto": positive.PARETO,
    "beta": bounded.BETA,
    "uniform": bounded.UNIFORM,
    "binomial": counts.BINOMIAL,
    "poisson": counts.POISSON,
    "negative_binomial": counts.NEGATIVE_BINOMIAL,
    "beta_binomial": counts.BETA_BINOMIAL,
    "integer": counts.INTEGER,
    "binomial_logit": linked.BINOMIAL_LOGIT,
    "poisson_log": linked.POISSON_LOG,
    "negative_binomial_log": linked.NEGATIVE_BINOMIAL_LOG,
    "gamma_log": linked.GAMMA_LOG,
    "weibull_log": linked.WEIBULL_LOG,
}
