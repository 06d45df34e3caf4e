"""From the text of `compare`'s own options to the settings of the core."""

import re

from bayescli.cli.commands.compare import Compare
from bayescli.core.experiments.comparison import ComparisonTerms
from bayescli.errors import BayesError
from bayescli.read.arguments.numbers import number, positive
from bayescli.read.shapes.shape import labelled
from bayescli.read.tables.cells import label

_PERCENTILE = re.compile(r"p(\d{1,2}(\.\d+)?)")
_NOT_FOR_QUANTILES = ("state", "prior", "model", "sigma", "sd", "covariate", "exposure", "null")


def terms_of(options: Compare) -> ComparisonTerms:
    if options.null is not None and options.null.strip().lower() != "equal":
        raise BayesError(f"--null must be `equal` here, for one rate that all the arms share; not {options.null}")
    return ComparisonTerms(
        control=label(options.control) if options.control else None,
        minimize=options.minimize,
        min_lift=None if options.min_lift is None else number(options.min_lift, "--min-lift"),
        split=None if options.split is None else _split(options.split),
        tests_equality=options.null is not None,
    )


def _split(text: str) -> list[float] | dict[str, float]:
    names, words = labelled(text.split("," if "," in text else "/"))
    shares = [positive(word, "each share of --split") for word in words]
    return dict(zip(names, shares)) if names else shares


def quantile_of(options: Compare) -> float | None:
    """The level that --metric names; None for the mean."""
    text = options.metric.strip().lower()
    if text == "mean":
        return None
    percentile = _PERCENTILE.fullmatch("p50" if text == "median" else text)
    if not percentile or not float(percentile[1]):
        raise BayesError(f"--metric must be mean, median or a percentile such as p99 or p99.9; not {options.metric}")
    if flags := [flag for flag in _NOT_FOR_QUANTILES if getattr(options, flag)]:
        raise BayesError(
            f"--metric {text} needs all the values at once and assumes no model, so --{flags[0]} cannot apply"
        )
    return float(percentile[1]) / 100
