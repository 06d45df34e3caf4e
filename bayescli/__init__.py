"""A Bayesian calculator. The mathematics is in `bayescli.core`; the command is `bayes`."""

__version__ = "0.1.0"
