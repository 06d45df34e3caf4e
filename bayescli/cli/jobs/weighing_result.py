"""The Result of weighing hypotheses."""

import math
from functools import partial

from bayescli.core.diagnosis.theorem import Hypothesis, weigh
from bayescli.errors import BayesError
from bayescli.render.explanations import frequencies
from bayescli.result import Result
from bayescli.text import show

_ROUNDING = 1e-9


def result_of_weighing(hypotheses: list[Hypothesis]) -> Result:
    if len({hypothesis.name for hypothesis in hypotheses}) < max(len(hypotheses), 2):
        raise BayesError(
            "give two hypotheses or more, each with its own name; for one, see --likelihood and --evidence"
        )
    found = weigh(hypotheses)
    result = Result(
        "diagnose",
        found.names,
        {
            "prior": found.priors,
            "likelihood": found.likelihoods,
            "posterior": found.posteriors,
            "factor": found.factors,
        },
        {key: getattr(found, key) for key in ("evidence", "log_evidence", "most_likely", "most_probable")},
    )
    result.facts["method"] = "exact"
    if abs((total := math.fsum(hypothesis.prior for hypothesis in hypotheses)) - 1) > _ROUNDING:
        result.notes.append(f"The priors add up to {show(total, 10)}, so each was divided by that.")
    if found.evidence == 0:
        result.notes.append("The likelihoods are too small to print, so the work was done in logs.")
    result.quantity = "posterior probability"
    result.verdict = frequencies.among_hypotheses(found)
    result.explanation = partial(frequencies.steps, hypotheses, found)
    return result
