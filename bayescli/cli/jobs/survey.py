"""The Result of `diagnose --survey`."""

from functools import partial

from bayescli.cli.jobs.results import overlaid, result_of
from bayescli.core.diagnosis.survey import true_prevalence
from bayescli.core.diagnosis.theorem import Survey
from bayescli.core.inference.settings import SamplerSettings
from bayescli.core.summary import Questions
from bayescli.result import Result
from bayescli.saved.kinds import SURVEY
from bayescli.text import show


def result_of_survey(command: str, survey: Survey, questions: Questions, sampling: SamplerSettings) -> Result:
    positives, tested, test, prior = survey
    posterior = true_prevalence(positives, tested, test, prior).with_independent_draws(sampling)
    result = result_of(command, posterior, questions, sampling)
    result.state = partial(SURVEY.state, survey)
    hit, alarm = test.likelihoods(True)
    result.facts |= {
        "apparent_prevalence": positives / tested,
        "sensitivity": hit,
        "specificity": test.specificity.yes,
    }
    result.lead = {
        "prior": f"beta(alpha={show(prior[0], 6)}, beta={show(prior[1], 6)})",
        "data": f"{positives:,} of {tested:,} tested positive",
    }
    result.explanation = lambda: [
        "A positive result is true or false, so its chance is "
        "prevalence * sensitivity + (1 - prevalence) * (1 - specificity). "
        "Solving for the prevalence at face value, within 0 and 1, gives the MLE.\n"
        f"({show(positives / tested)} - {show(alarm)}) / ({show(hit)} - {show(alarm)}) "
        f"gives {show(posterior.columns['mle'][0])}",
        "The posterior weighs every prevalence by how likely it makes the survey, averaged over any uncertain rate.\n"
        f"mean = {show(result.columns['mean'][0])}",
    ]
    overlaid(result, posterior, "prevalence")
    return result
