"""From an update's posterior to a Result."""

from functools import partial

from bayescli.cli.jobs.results import PARAMETER_COLUMNS, overlaid, result_of
from bayescli.core.conjugate.family import Updated
from bayescli.core.conjugate.fit import ConjugateFit
from bayescli.core.posterior import Posterior
from bayescli.core.summary import Questions
from bayescli.figure import Figure
from bayescli.render.explanations.descriptions import data_in_words, prior_in_words
from bayescli.result import Result, View
from bayescli.saved.kinds import UPDATE

_VIEW = View(hidden=("se",), spare=(PARAMETER_COLUMNS, ("sd",)))


def result_of_update(
    command: str, fit: ConjugateFit, updated: Updated, posterior: Posterior, questions: Questions
) -> Result:
    """`fit` is what is saved. It may hold more or less than what is shown."""
    result = result_of(command, posterior, questions, updated.sampling)
    result.lead = {"prior": prior_in_words(updated), "data": data_in_words(fit.family, fit.statistics)}
    result.view, result.state = _VIEW, partial(UPDATE.state, fit)
    quantity = _named(next(iter(posterior.names), ""), fit)

    def explanation() -> list[str]:
        from bayescli.render.explanations.update import explain

        return explain(updated, posterior)

    def figure() -> Figure:
        from bayescli.render.pictures.densities import densities

        return densities(result, {0: posterior.marginal(0)}, quantity, backdrop)

    def shrinkage() -> Figure:
        from bayescli.render.pictures.panels import shrunken

        return shrunken(result, posterior, quantity)

    result.explanation = explanation
    if len(set(posterior.names)) == 1:
        overlaid(result, posterior, quantity)
    elif fit.family.data == "categories" and None not in (result.groups or ()):
        overlaid(result, posterior, _named("share", fit))
    if result.groups and fit.learns_prior() and fit.family.data != "categories":
        result.figure = shrinkage
    if not updated.statistics.grouped and not posterior.warnings:
        backdrop = updated.prior_and_likelihood()
        if backdrop or fit.family.named_rows:
            result.figure = figure
    return result


def _named(row: str, fit: ConjugateFit) -> str:
    """With the column that was measured, if the data had one."""
    columns = fit.measured.columns
    column = next((columns[flag][0] for flag in ("outcome", "successes", "value", "category") if flag in columns), "")
    return f"{row} ({column})" if column else row
