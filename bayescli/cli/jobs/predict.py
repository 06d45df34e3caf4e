import copy
import os
from collections.abc import Iterator
from functools import partial

import numpy as np

from bayescli.cli.commands.predict import Predict
from bayescli.cli.jobs.picking import picked_and_solved
from bayescli.cli.jobs.results import overlaid, result_of
from bayescli.cli.jobs.settings import questions_of, sampling_of
from bayescli.core.conjugate import FAMILIES, family_named
from bayescli.core.conjugate.family import Future, Updated
from bayescli.core.conjugate.fit import ConjugateFit
from bayescli.core.distributions.listing import likely_values
from bayescli.core.posterior import Posterior
from bayescli.core.spec import Spec
from bayescli.errors import BayesError
from bayescli.read.arguments.distributions import looks_like_distribution, parse_distribution
from bayescli.read.arguments.numbers import positive, whole
from bayescli.render.explanations.descriptions import data_in_words, prior_in_words
from bayescli.render.explanations.prediction import explain_prediction
from bayescli.result import Result
from bayescli.saved import document as saved
from bayescli.saved.kinds import DISTRIBUTIONS, MODEL, REGRESSION, UPDATE
from bayescli.text import counted


def run(options: Predict) -> Iterator[Result]:
    first, *files = options.data or ["-"]
    if looks_like_distribution(first) and not os.path.exists(first):
        fit = _from_distribution(options, parse_distribution(first))
    elif REGRESSION.is_of(earlier := saved.load(first)) or MODEL.is_of(earlier):
        from bayescli.cli.jobs.predict_rows import predicted_rows

        result, posterior = predicted_rows(options, earlier, files, piped=first == "-")
        yield _listed(result, posterior) if options.pmf else result
        return
    elif DISTRIBUTIONS.is_of(earlier):
        fit = _from_distribution(options, *DISTRIBUTIONS.read(earlier).values())
    else:
        fit = UPDATE.read(earlier)
    if files:
        raise BayesError(f"only a regression or a model predicts from new rows, so {files[0]} has no use here")
    if options.sigma and "sigma" not in fit.priors:
        raise BayesError("--sigma does not apply: this model has no known noise")
    future = Future(
        None if options.trials is None else whole(options.trials, "--trials", 1),
        None if options.exposure is None else positive(options.exposure, "--exposure"),
    )
    fit, updated = picked_and_solved(fit, options, sampling_of(options))
    posterior = updated.prediction(future, options.mean_only)
    result = result_of("predict", posterior, questions_of(options), updated.sampling)
    if fit.has_data():
        result.lead = {"prior": prior_in_words(updated), "data": data_in_words(fit.family, fit.statistics)}
    else:
        result.lead = {"from": fit.priors[""].described()}
    if future.trials or future.exposure:
        result.lead["next"] = counted(future.trials, "trial") if future.trials else f"an exposure of {options.exposure}"
    result.explanation = partial(_explain, updated, future, result, options.mean_only)
    overlaid(result, posterior, posterior.names[0])
    yield _listed(result, posterior) if options.pmf else result


def _from_distribution(options: Predict, spec: Spec, *more: Spec) -> ConjugateFit:
    if more or spec.name not in FAMILIES:
        raise BayesError("predict needs one beta, dirichlet, gamma or normal distribution, or a saved result")
    family = family_named(spec.name)
    if "sigma" not in family.named_rows:
        return ConjugateFit.start(family, {"": spec})
    if not options.sigma:
        raise BayesError("a normal distribution of the mean predicts nothing without the noise; give --sigma")
    return ConjugateFit.start(family, {"": spec, "sigma": Spec("known", (positive(options.sigma, "--sigma"),))})


def _explain(updated: Updated, future: Future, result: Result, mean_only: bool) -> list[str]:
    expected = updated.prediction(future, mean_only=True).marginal(0)
    sd = None if mean_only else float(result.columns["sd"][0])
    return explain_prediction(float(expected.mean()[0]), float(expected.sd()[0]), sd)


def _listed(result: Result, posterior: Posterior) -> Result:
    """A row for each count."""
    names: list[str] = []
    groups, counts, chances = [], [], []
    labels = result.row_labels()
    for row in np.flatnonzero(~np.isnan(result.columns["median"])).tolist():
        marginal = posterior.marginal(row)
        if not marginal.counts:
            raise BayesError("--pmf lists counts, and this prediction is continuous")
        values, own_names = likely_values(marginal, len(names))
        counts.append(values)
        chances.append(np.exp(marginal.log_density(values[:, None])[:, 0]))
        names += own_names
        groups += [labels[row]] * len(values)
    result = copy.copy(result)  # its figure still reads the rows as they were
    result.names, result.groups = names, groups if len(labels) > 1 else None
    result.columns = {"count": np.concatenate(counts), "probability": np.concatenate(chances)}
    result.facts = {name: value for name, value in result.facts.items() if name not in ("level", "interval")}
    result.notes, result.explanation = [], lambda: ["Each probability is the model's, averaged over the posterior."]
    return result
