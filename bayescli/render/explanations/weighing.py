"""What weighing found: its verdict, and its arithmetic."""

import math
from collections.abc import Mapping

import numpy as np

from bayescli.core.after.weighing import Rival, WeighedModels
from bayescli.core.numerics.arrays import Array
from bayescli.text import counted, listing, percent, show

_WEAK_FACTOR = 3  # under this, a Bayes factor is "barely worth mentioning" (Jeffreys 1961)
_NEARLY_SURE = 0.9999
_WRITTEN_OUT = 6  # the most digits of a factor


def _factor(log10: float) -> str:
    return show(10**log10, 3) if log10 < _WRITTEN_OUT else f"10^{log10:.0f}"


def _runner_up(scores: Array, best: int) -> int:
    return int(np.where(np.arange(len(scores)) == best, -np.inf, scores).argmax())


def weighing_verdict(found: WeighedModels) -> str:
    names, columns, sentences = found.names, found.columns, []
    if found.by_evidence:
        second = _runner_up(columns["log_evidence"], found.best)
        log10 = -columns["log10_bayes_factor"][second]
        favours = "barely favours" if log10 < math.log10(_WEAK_FACTOR) else "favours"
        sentences.append(
            f"The evidence {favours} {names[found.best]}, by a factor of {_factor(log10)} over {names[second]}; "
            f"its probability is {_chance(columns['probability'][found.best])}."
        )
    if found.best_predictor is not None:
        second = _runner_up(columns["elpd_loo"], found.best_predictor)
        error = columns["elpd_diff_se"][second]
        gap = show(-columns["elpd_diff"][second], 3) + (
            "" if math.isnan(error) else f" (standard error {show(error, 2)})"
        )
        close = found.predicts_as_well()
        doubt = f", but {listing(close)} may be as good" if close else ""
        sentences.append(
            f"{names[found.best_predictor]} predicts left-out rows best, by {gap} over {names[second]}{doubt}."
        )
    return " ".join(sentences)


def _chance(probability: float) -> str:
    return f"over {percent(_NEARLY_SURE, 4)}" if probability > _NEARLY_SURE else percent(probability)


def explain_weighing(found: WeighedModels, rivals: Mapping[str, Rival]) -> list[str]:
    names, columns, steps = found.names, found.columns, []
    if found.by_evidence:
        evidence, best = columns["log_evidence"], found.best
        ratios = np.exp(evidence - evidence[best])
        factors = [
            f"{name}: exp({show(own, 6)} - ({show(evidence[best], 6)})) = {show(ratio)}"
            for name, own, ratio in zip(names, evidence, ratios)
        ]
        total = float(found.priors @ ratios)
        chances = [
            f"{name}: {show(prior)} * {show(ratio)} / {show(total)} = {show(chance)}"
            for name, prior, ratio, chance in zip(names, found.priors, ratios, columns["probability"])
        ]
        steps += [
            "\n".join(
                [
                    "A model's evidence is the probability that it gave these observations before it saw them. "
                    "The Bayes factor is its ratio to the best.",
                    *factors,
                ]
            ),
            "\n".join(
                ["Multiply each by the model's prior probability, and divide by the sum of those products.", *chances]
            ),
        ]
    if found.best_predictor is not None:
        top, left_out = columns["elpd_loo"][found.best_predictor], rivals[names[0]].left_out
        assert left_out
        rows = float(left_out.times.sum())
        others = [row for row in range(len(names)) if row != found.best_predictor]
        gaps = [
            f"{names[row]}: {show(columns['elpd_loo'][row], 6)} - ({show(top, 6)}) = {show(columns['elpd_diff'][row])}"
            for row in others
        ]
        errors = [
            f"{names[row]}: sqrt({rows:.0f}) * {show(error / math.sqrt(rows))} = {show(error)}"
            for row in others
            if not math.isnan(error := columns["elpd_diff_se"][row])
        ]
        steps += [
            "\n".join(
                [
                    f"Predict each of the {counted(rows, 'row')} from all the others, "
                    "and add up the logs of their probabilities. Take away the best total.",
                    *gaps,
                ]
            ),
            "\n".join(
                [
                    "A row that is hard for one model is hard for the others, "
                    "so the error comes from the sd of the rows' differences.",
                    *errors,
                ]
            ),
        ]
    return steps
