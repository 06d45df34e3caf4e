"""What weighing found: its verdict, and its arithmetic."""

import math
from collections.abc import Mapping

import numpy as np

from bayescli.core.after.weighing import Rival, WeighedModels
from bayescli.core.numerics.arrays import Array
from bayescli.render.explanations.chances import chance_in_words
from bayescli.text import counted, listing, show

_WEAK_FACTOR = 3  # under this, a Bayes factor is "barely worth mentioning" (Jeffreys 1961)
_NEARLY_SURE = 0.9999
_WRITTEN_OUT = 6  # the most digits of a factor


def _factor(log10: float) -> str:
    return show(10**log10, 3) if log10 < _WRITTEN_OUT else f"10^{log10:.0f}"


def _runner_up(scores: Array, best: int) -> int:
    return int(np.where(np.arange(len(scores)) == best, -np.inf, scores).argmax())


def weighing_verdict(found: WeighedModels) -> str:
    sentences = [_of_evidence(found)] if found.by_evidence else []
    if found.best_predictor is not None:
        sentences.append(_of_prediction(found, found.best_predictor))
    return " ".join(sentences)


def _of_evidence(found: WeighedModels) -> str:
    second = _runner_up(found.columns["log_evidence"], found.best)
    best, rival = found.names[found.best], found.names[second]
    if found.is_tied_with_best(second):
        return f"The evidence does not tell {best} from {rival}."
    log10 = -found.columns["log10_bayes_factor"][second]
    favours = "barely favours" if log10 < math.log10(_WEAK_FACTOR) else "favours"
    chance = chance_in_words(found.columns["probability"][found.best], _NEARLY_SURE)
    return f"The evidence {favours} {best}, by a factor of {_factor(log10)} over {rival}; its probability is {chance}."


def _of_prediction(found: WeighedModels, best: int) -> str:
    second = _runner_up(found.columns["elpd_loo"], best)
    gap, error = show(-found.columns["elpd_diff"][second], 3), found.columns["elpd_diff_se"][second]
    if not math.isnan(error):
        gap += f" (standard error {show(error, 2)})"
    close = found.predicts_as_well()
    doubt = f", but {listing(close)} may be as good" if close else ""
    return f"{found.names[best]} predicts left-out rows best, by {gap} over {found.names[second]}{doubt}."


def explain_weighing(found: WeighedModels, rivals: Mapping[str, Rival]) -> list[str]:
    steps = _evidence_steps(found) if found.by_evidence else []
    if found.best_predictor is not None:
        left_out = rivals[found.names[0]].left_out
        assert left_out
        steps += _prediction_steps(found, found.best_predictor, float(left_out.times.sum()))
    return ["\n".join(lines) for lines in steps]


def _evidence_steps(found: WeighedModels) -> list[list[str]]:
    evidence = found.columns["log_evidence"]
    ratios = np.exp(evidence - evidence[found.best])
    total = float(found.priors @ ratios)
    factors = [
        "A model's evidence is the probability that it gave these observations before it saw them. "
        "The Bayes factor is its ratio to the best."
    ]
    chances = ["Multiply each by the model's prior probability, and divide by the sum of those products."]
    for row, name in enumerate(found.names):
        ratio, chance = show(ratios[row]), show(found.columns["probability"][row])
        factors.append(f"{name}: exp({show(evidence[row], 6)} - ({show(evidence[found.best], 6)})) = {ratio}")
        chances.append(f"{name}: {show(found.priors[row])} * {ratio} / {show(total)} = {chance}")
    return [factors, chances]


def _prediction_steps(found: WeighedModels, best: int, rows: float) -> list[list[str]]:
    totals = found.columns["elpd_loo"]
    gaps = [
        f"Predict each of the {counted(rows, 'row')} from all the others, "
        "and add up the logs of their probabilities. Take away the best total."
    ]
    errors = [
        "A row that is hard for one model is hard for the others, "
        "so the error comes from the sd of the rows' differences."
    ]
    for row, name in enumerate(found.names):
        if row == best:
            continue
        gaps.append(f"{name}: {show(totals[row], 6)} - ({show(totals[best], 6)}) = {show(totals[row] - totals[best])}")
        if not math.isnan(error := found.columns["elpd_diff_se"][row]):
            errors.append(f"{name}: sqrt({rows:.0f}) * {show(error / math.sqrt(rows))} = {show(error)}")
    return [gaps, errors]
