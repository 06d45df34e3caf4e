from collections.abc import Iterator
from functools import partial
from pathlib import PurePath

import numpy as np

from bayescli.cli.commands.weigh import Weigh
from bayescli.cli.jobs.results import stacked
from bayescli.core.after.weighing import Rival, columns_in_doubt, weighed
from bayescli.core.groups import answered, each_group
from bayescli.core.inference.settings import SamplerSettings
from bayescli.core.numerics.arrays import Array
from bayescli.errors import BayesError, NoDataError
from bayescli.figure import Figure
from bayescli.messages.after import other_observations
from bayescli.read.arguments.numbers import positive, split_list
from bayescli.render.explanations.weighing import explain_weighing, weighing_verdict
from bayescli.result import Result, View
from bayescli.saved.document import Saved, load
from bayescli.saved.kinds import ADJUSTED, MODEL, REGRESSION, UPDATE
from bayescli.text import listing

Rivals = dict[str, Rival | None]
"""By the key of each group; None where it has no answer."""


def run(options: Weigh) -> Iterator[Result]:
    paths = options.data or []
    if len(paths) < 2:
        raise NoDataError("give two or more results, each saved with --json")
    odds = _odds(options.prior, len(paths))
    models = {name: _rivals(load(path)) for name, path in zip(_names(paths), paths)}
    (first, groups), *others = models.items()
    for name, own in others:
        if own.keys() != groups.keys():
            raise BayesError(other_observations(first, name, "they are not split into the same groups"))

    def result_of_group(key: str) -> Result:
        found = {name: rival for name, own in models.items() if (rival := own[key])}
        if len(found) < len(models):
            raise BayesError(f"{listing(name for name in models if name not in found)} has no answer for it")
        return _result(found, odds)

    result = stacked(each_group(groups, result_of_group))
    if options.prior and "probability" in result.columns and np.isnan(result.columns["probability"]).all():
        raise BayesError("--prior gives the odds that the evidence updates, and not every result has an evidence")

    def figure() -> Figure:
        from bayescli.render.pictures.weighing import of_weighing

        return of_weighing(result)

    result.figure = figure
    yield result


def _result(rivals: dict[str, Rival], odds: Array) -> Result:
    found = weighed(rivals, odds)
    facts = {"best": found.names[found.best], "best_by": "evidence" if found.by_evidence else "leave-one-out"}
    result = Result("weigh", found.names, {**found.columns}, {**facts}, notes=found.notes)
    result.verdict, result.explanation = weighing_verdict(found), partial(explain_weighing, found, rivals)
    of_evidence = () if found.by_evidence else ("log_evidence", "probability", "log10_bayes_factor")
    result.view = View(hidden=("best", "best_by", "log_evidence_se", *of_evidence), spare=(("log_evidence",), ()))
    result.warnings += columns_in_doubt(rivals)
    if unsettled := [name for name, own in rivals.items() if not own.converged]:
        result.converged = False
        result.warnings.append(f"the sampler did not converge for {listing(unsettled)}, so this is unreliable")
    return result


def _odds(text: str | None, count: int) -> Array:
    odds = np.array([positive(word, "--prior") for word in split_list(text)] if text else [1.0] * count)
    if len(odds) != count:
        raise BayesError(f"--prior needs a number for each of the {count} results, such as 1,3; not {text}")
    return np.asarray(odds / odds.max())


def _names(paths: list[str]) -> list[str]:
    """The files' stems, or their paths if the stems do not tell them apart."""
    if len(set(paths)) < len(paths):
        raise BayesError("a result is given twice; give each once")
    stems = [PurePath(path.removesuffix(".gz")).stem for path in paths]
    return stems if len(set(stems)) == len(stems) else paths


def _rivals(saved: Saved) -> Rivals:
    if REGRESSION.is_of(saved):
        return _of_regression(saved)
    if MODEL.is_of(saved):
        return _of_model(saved)
    if not UPDATE.is_of(saved) or saved.state.get(ADJUSTED) or saved.state.get("family") == "revenue":
        raise BayesError(f"weigh takes results of update, regress or model; {saved.name} is of `bayes {saved.command}`")
    from bayescli.core.conjugate.rivals import update_rivals

    fit = UPDATE.read(saved)
    if fit.history.has_faded or not fit.has_observations():
        raise _unweighable(saved)
    return {**update_rivals(fit, SamplerSettings())}


def _of_regression(saved: Saved) -> Rivals:
    from bayescli.core.regression.after.rival import regression_rival

    fit = REGRESSION.read(saved)
    if fit.prior_only or any(sums.fingerprint is None for sums in fit.sums.values()):
        raise _unweighable(saved)
    solved = answered(fit.posterior(SamplerSettings()))
    return dict.fromkeys(fit.sums) | {key: regression_rival(fit, key, own) for key, own in solved.items()}


def _of_model(saved: Saved) -> Rivals:
    from bayescli.core.model.language.checks import observed_columns

    fit = MODEL.read(saved)
    groups, program = dict(fit.groups), fit.program
    columns = [name for each in program.observations for name in observed_columns(program, each)[:1]]
    column = columns[0] if len(columns) == 1 else ""
    found: Rivals = dict.fromkeys(groups)
    for key, group in answered(groups).items():
        solution, observations, left_out = group.solution, group.observations, group.left_out
        if observations is None:
            raise _unweighable(saved)
        facts = solution.facts.get("log_evidence"), solution.facts.get("log_evidence_se", 0)
        evidence, error = np.array(facts, dtype=float).tolist()
        found[key] = Rival(observations, evidence, error, left_out, converged=solution.converged, column=column)
    return found


def _unweighable(saved: Saved) -> BayesError:
    return BayesError(
        f"{saved.name} does not say which observations it is of: it has none, has discounted them, or was saved by "
        "an earlier release; fit it again to all the data"
    )
