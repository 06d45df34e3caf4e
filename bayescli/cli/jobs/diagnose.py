import math
from collections.abc import Iterator
from functools import partial

from bayescli.cli.commands.diagnose import Diagnose
from bayescli.cli.jobs.settings import questions_of, sampling_of
from bayescli.cli.jobs.weighing_result import result_of_weighing
from bayescli.core.diagnosis.theorem import Hypothesis, Rate, Survey, Test, Weighing, weigh
from bayescli.errors import BayesError
from bayescli.figure import Figure
from bayescli.read.arguments import evidence
from bayescli.read.arguments.numbers import number, probability, successes_in_trials
from bayescli.read.settings import is_input
from bayescli.render.explanations import frequencies
from bayescli.result import Result, View
from bayescli.text import show

_ROUNDING = 1e-12
_FORMS = {
    "a test": ("sens", "spec", "fpr", "result", "tp", "fp", "fn", "tn", "lr", "survey"),
    "the theorem's bare form": ("likelihood", "evidence"),
    "hypotheses": ("data",),
}


def run(options: Diagnose) -> Iterator[Result]:
    forms = [form for form, names in _FORMS.items() if any(getattr(options, name) for name in names)]
    if len(forms) > 1:
        raise BayesError(f"this mixes {forms[0]} with {forms[1]}; give one of them")
    if forms == ["a test"]:
        result = _survey(options) if options.survey else _test(options)
    elif forms == ["the theorem's bare form"]:
        result = _bare(options)
    elif options.prior:
        raise BayesError("--prior needs evidence: --sens and --spec, or --lr, or --likelihood and --evidence")
    elif options.data and not any(map(is_input, options.data)):
        result = result_of_weighing(evidence.typed_hypotheses(options.data))
    else:
        from bayescli.cli.jobs.hypothesis_table import from_table

        result = from_table(options)
    yield result


def _bare(options: Diagnose) -> Result:
    if not (options.prior and options.likelihood and options.evidence):
        raise BayesError("the theorem's bare form needs all of --prior, --likelihood and --evidence")
    prior, likelihood, total = (
        probability(getattr(options, name), f"--{name}") for name in ("prior", "likelihood", "evidence")
    )
    joint = prior * likelihood
    if total == 0 or not joint * (1 - _ROUNDING) <= total <= (joint + 1 - prior) * (1 + _ROUNDING):
        raise BayesError(
            f"--evidence is impossible: it must lie between {show(joint)} and {show(joint + 1 - prior)}, and above 0"
        )
    posterior = min(joint / total, 1.0)
    columns = {"prior": [prior], "likelihood": [likelihood], "posterior": [posterior], "factor": [likelihood / total]}
    result = Result(
        "diagnose", ["hypothesis"], {**columns}, {"evidence": total, "log_evidence": math.log(total), "method": "exact"}
    )
    result.verdict = frequencies.in_cases("the hypothesis holds", prior, likelihood, total)
    sums = f"{show(prior, 10)} * {show(likelihood, 10)} / {show(total, 10)} = {show(posterior)}"
    result.explanation = lambda: [f"The posterior is the prior times the likelihood, over the evidence.\n{sums}"]
    return result


def _tests(options: Diagnose) -> tuple[list[Test], Rate | None]:
    cells = {name: getattr(options, name) for name in ("tp", "fp", "fn", "tn")}
    return evidence.tests(options.sens or [], options.spec or [], options.fpr or [], cells)


def _test(options: Diagnose) -> Result:
    tests, studied = _tests(options)
    if not options.prior:
        raise BayesError("a test needs --prior, the prevalence; `--prior study` takes it from the four counts")
    prior, findings = evidence.prevalence(options.prior, studied), evidence.findings(tests, options.result or [])
    ratios = [number(text, "--lr") for text in options.lr or []]
    if min(ratios, default=0) < 0:
        raise BayesError("--lr is a ratio of two probabilities, so it cannot be negative")
    pairs = [test.likelihoods(result) for test, results in findings for result in results]
    pairs += [(ratio, 1.0) for ratio in ratios]
    diseased, healthy = zip(*pairs)
    hypotheses = [Hypothesis("diseased", prior.yes, diseased), Hypothesis("healthy", prior.no, healthy)]
    result, found = result_of_weighing(hypotheses), weigh(hypotheses)
    outcomes = [result for _, results in findings for result in results]
    result.verdict = frequencies.after_test(found, outcomes, relative=bool(ratios))
    if ratios:
        result.facts |= {"evidence": None, "log_evidence": None}
        result.notes.append("Ratios give the likelihoods only relative to each other, so the evidence is undefined.")
    if len(tests) == 1:
        result.facts |= tests[0].facts(prior)
    if len(pairs) > 1:
        result.notes.append("The results are taken to be independent, among the diseased and among the healthy.")
    result.figure = partial(_against_prevalence, found)
    if prior.counts or any(rate.counts for test in tests for rate in test):
        _add_uncertainty(options, result, prior, findings, ratios)
    return result


def _against_prevalence(found: Weighing) -> Figure:
    from bayescli.render.pictures.curves import against_prevalence

    return against_prevalence(found)


def _add_uncertainty(
    options: Diagnose, result: Result, prior: Rate, findings: list[tuple[Test, list[bool]]], ratios: list[float]
) -> None:
    from bayescli.cli.jobs.results import result_of
    from bayescli.core.diagnosis.screening import uncertain_diagnosis

    sampling, questions = sampling_of(options), questions_of(options)
    log_ratio = sum(math.log(ratio) if ratio else -math.inf for ratio in ratios)
    spread = result_of("diagnose", uncertain_diagnosis(prior, findings, log_ratio, sampling), questions, sampling)
    result.columns |= {name: column for name, column in spread.columns.items() if name != "map"}
    result.facts |= spread.facts
    result.view = View(spare=(("sd",), ("likelihood",), ("factor",), ("median",)))
    result.draws, result.converged, result.warnings = spread.draws, spread.converged, spread.warnings
    result.notes.append(
        "posterior takes the rates at face value; mean, median and the interval carry their uncertainty."
    )
    mean, lower, upper = (float(result.columns[name][0]) for name in ("mean", "lower", "upper"))
    result.verdict += frequencies.doubt(mean, lower, upper, questions.level)


def _survey(options: Diagnose) -> Result:
    from bayescli.cli.jobs.survey import result_of_survey

    tests, _ = _tests(options)
    positives, tested = successes_in_trials(options.survey or "", "--survey")
    if len(tests) != 1 or options.result or options.lr or not tested:
        raise BayesError("--survey needs some people, and one test (--sens and --spec); no --result or --lr")
    belief = evidence.prevalence(options.prior or "beta:1,1", None).counts
    if belief is None:
        raise BayesError("the prior of a survey is a distribution of the prevalence, such as --prior beta:1,20")
    survey = Survey(positives, tested, tests[0], (belief[0] + 1, belief[1] + 1))
    return result_of_survey("diagnose", survey, questions_of(options), sampling_of(options))
