"""From an update's posterior to a Result."""

from functools import partial

from bayescli.cli.jobs.results import PARAMETER_COLUMNS, overlaid, result_of
from bayescli.core.conjugate.family import Updated
from bayescli.core.conjugate.fit import ConjugateFit
from bayescli.core.posterior import Posterior, Questions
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

    def explanation() -> list[str]:
        from bayescli.render.explanations.update import explain

        return explain(updated, posterior)

    def figure() -> Figure:
        from bayescli.render.pictures.figures import densities

        return densities(result, {"posterior": posterior.marginal(0)}, posterior.names[0], backdrop)

    result.explanation = explanation
    if len(set(posterior.names)) == 1:
        overlaid(result, posterior, posterior.names[0])
    elif not fit.family.named_rows:
        overlaid(result, posterior, "share")
    if not updated.statistics.grouped and not posterior.warnings:
        backdrop = updated.prior_and_likelihood()
        if backdrop or fit.family.named_rows:
            result.figure = figure
    return result
