"""What `diagnose` is told: hypotheses, a prevalence, tests and their results."""

import re

from bayescli.core.diagnosis.theorem import Hypothesis, Rate, Test
from bayescli.errors import BayesError
from bayescli.read.arguments import numbers
from bayescli.read.arguments.distributions import looks_like_distribution, parse_distribution
from bayescli.read.tables.cells import label
from bayescli.text import quoted

_RESULTS = dict.fromkeys(("+", "pos", "positive"), True) | dict.fromkeys(("-", "−", "neg", "negative"), False)


def hypothesis(name: str, texts: list[str]) -> Hypothesis:
    prior, *likelihoods = (numbers.number(text, f"each number of {name}") for text in texts)
    if min(prior, *likelihoods) < 0:
        raise BayesError(f"the prior and likelihoods of {name} cannot be negative")
    return Hypothesis(name, prior, likelihoods)


def typed_hypotheses(words: list[str]) -> list[Hypothesis]:
    hypotheses = []
    for word in words:
        name, _, values = word.rpartition("=")
        if not label(name) or ":" not in values:
            raise BayesError(
                f"{quoted(word)} is not a file, nor a hypothesis such as rain=0.2:0.9 (NAME=PRIOR:LIKELIHOOD)"
            )
        hypotheses.append(hypothesis(label(name), values.split(":")))
    if len({len(hypothesis.likelihoods) for hypothesis in hypotheses}) > 1:
        raise BayesError(
            "each hypothesis needs a likelihood for every piece of evidence, and these have different numbers"
        )
    return hypotheses


def _exact_rate(text: str, flag: str) -> Rate:
    return Rate(numbers.probability(text, flag), numbers.complement(text, flag))


def _rate(text: str, flag: str) -> Rate:
    """Whole numbers K/N are the counts of a study."""
    if not re.fullmatch(r"\d+\s*/\s*\d+", text.strip()):
        return _exact_rate(text, flag)
    numbers.probability(text, flag)
    successes, trials = numbers.successes_in_trials(text, flag)
    return Rate.counted(successes, trials - successes)


def prevalence(text: str, studied: Rate | None) -> Rate:
    if text.strip().lower() == "study":
        if studied is None:
            raise BayesError("--prior study takes the prevalence from --tp, --fp, --fn and --tn, which are not given")
        return studied
    if not looks_like_distribution(text):
        return _exact_rate(text, "--prior")
    spec = parse_distribution(text, "the prior")
    if spec.name != "beta":
        raise BayesError(f"a prevalence lies between 0 and 1, so its prior is a beta, not a {spec.name}")
    alpha, beta = spec.parameters
    return Rate.counted(alpha, beta)._replace(counts=(alpha - 1, beta - 1))


def tests(
    sens: list[str], spec: list[str], fpr: list[str], cells: dict[str, str | None]
) -> tuple[list[Test], Rate | None]:
    """The tests, and the prevalence in the study if its four cells are given."""
    if any(cells.values()):
        if not all(cells.values()) or sens or spec or fpr:
            raise BayesError("a study needs all of --tp, --fp, --fn and --tn, and then no --sens, --spec or --fpr")
        tp, fp, fn, tn = (numbers.whole(text or "", f"--{name}") for name, text in cells.items())
        if not (tp + fn and tn + fp):
            raise BayesError("the study needs someone diseased (--tp or --fn) and someone healthy (--tn or --fp)")
        return [Test(Rate.counted(tp, fn), Rate.counted(tn, fp))], Rate.counted(tp + fn, tn + fp)._replace(counts=None)
    if (spec and fpr) or len(sens) != len(spec + fpr):
        raise BayesError("each test needs one --sens and one --spec (or, for all the tests, --fpr in its place)")
    specificities = [_rate(text, "--spec") for text in spec] + [_rate(text, "--fpr").flipped() for text in fpr]
    return [Test(_rate(text, "--sens"), rate) for text, rate in zip(sens, specificities)], None


def findings(known: list[Test], texts: list[str]) -> list[tuple[Test, list[bool]]]:
    """One test may be repeated; several have a result each."""
    words = [word.strip().lower() for text in texts for word in text.split(",")]
    words = [sign for word in words for sign in (word if re.fullmatch("[+-]+", word) else [word])]
    if strays := [word for word in words if word not in _RESULTS]:
        raise BayesError(f"--result is + or -, or several such as +,+,-; not {quoted(strays[0])}")
    results = [_RESULTS[word] for word in words] or [True] * len(known)
    if len(known) == 1:
        return [(known[0], results)]
    if len(results) != len(known):
        raise BayesError(
            f"--result needs one sign for each test given by --sens and --spec: {len(known)}, not {len(results)}"
        )
    return [(test, [result]) for test, result in zip(known, results)]
