"""The Result of distributions that are stated outright."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from bayescli.cli.jobs.results import PARAMETER_COLUMNS, overlaid, result_of
from bayescli.core.spec import Spec
from bayescli.core.stated import stated_posterior
from bayescli.core.summary import Questions
from bayescli.render.explanations.summary import explain_summary
from bayescli.result import Result, View
from bayescli.saved.kinds import DISTRIBUTIONS
from bayescli.text import listing

if TYPE_CHECKING:
    from bayescli.core.inference.settings import SamplerSettings

_MOST_DESCRIBED = 20


def result_of_stated(
    command: str, specs: dict[str, Spec], questions: Questions, sampling: SamplerSettings | None = None
) -> Result:
    posterior = stated_posterior(specs, sampling)
    result = result_of(command, posterior, questions, sampling)
    result.lead = {"distribution": listing((spec.described() for spec in specs.values()), _MOST_DESCRIBED)}
    result.view = View(spare=(PARAMETER_COLUMNS, *result.view.spare))
    result.state = partial(DISTRIBUTIONS.state, specs)
    result.explanation = partial(explain_summary, result, "the distribution's")
    overlaid(result, posterior, "value")
    return result
