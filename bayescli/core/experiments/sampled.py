"""A contest among arms that are known through joint draws."""

from dataclasses import replace
from itertools import compress

import numpy as np

from bayescli import limits
from bayescli.core.conjugate.family import ArmDraws
from bayescli.core.distributions.draws import Draws, resolvable
from bayescli.core.experiments.contest import ContestTerms, against_control, with_control
from bayescli.core.inference.settings import SamplerSettings
from bayescli.core.joint_draws import EXACT_DRAWS
from bayescli.core.numerics.arrays import Array, quietly
from bayescli.core.posterior import Posterior
from bayescli.core.summary import Questions
from bayescli.messages import draws as draw_messages
from bayescli.messages import experiments as messages

_USUAL_DRAWS, _NUMBERS_IN_ALL = 400_000, 4_000_000
"""So many draws fix a probability to about 0.001, unless the arms are too many for memory."""
_DIAGNOSED_DRAWS = 20_000
"""Diagnosing every draw would take longer than making them."""
_DRAWS_PER_EFFECTIVE = 2


def sampled_contest(
    arms: Posterior, draw: ArmDraws, terms: ContestTerms, questions: Questions, sampling: SamplerSettings, all_arms: int
) -> tuple[Posterior, dict[str, Array]]:
    """`all_arms` counts those of every segment, whose draws are all kept."""
    rows, chain_count, wanted = len(arms.names), EXACT_DRAWS[0], _DRAWS_PER_EFFECTIVE * sampling.ess
    length = max(min(_NUMBERS_IN_ALL // all_arms, _USUAL_DRAWS), wanted) // chain_count
    count = chain_count * length
    limits.check(rows * count, limits.KEPT_NUMBERS, "draws")
    draws = np.ascontiguousarray(draw(sampling.random(), count).T)
    chains = draws.reshape(rows, chain_count, length)
    if isinstance(arms.parts[0], Draws):
        diagnosed, known = arms.parts[0], {}
    else:
        diagnosed = Draws(chains[..., : max(_DIAGNOSED_DRAWS, wanted) // chain_count])
        known = diagnosed.diagnostics()

    columns, notes = _contest(draws, terms, questions), [messages.sampled(count)]
    probabilities = _resolved(columns, terms, min(float(diagnosed.effective_size().min()), count))
    moved = np.any([np.abs(probabilities[name] - columns[name]) > 0 for name in probabilities], axis=0)
    if moved.any():
        notes.append(draw_messages.unresolved(list(compress(arms.names, moved))))
    arms = replace(arms, columns=arms.columns | known, notes=notes, method="sampled", draws=lambda _: chains)
    return arms, columns | probabilities


@quietly
def gaps_of_draws(arms: Array, control: int, relative: bool) -> Draws:
    """Of each other arm from the control. `arms` has shape (arms, draws)."""
    rest, base = np.delete(arms, control, axis=0)[:, None], arms[control]
    return Draws(np.where(rest == base, 0, rest / base - 1) if relative else rest - base)


@quietly
def _contest(arms: Array, terms: ContestTerms, questions: Questions) -> dict[str, Array]:
    """Arms that tie share the win."""
    scores = -arms if terms.minimize else arms
    losses = scores.max(axis=0) - scores
    columns = {
        "p_best": ((losses == 0) / (losses == 0).sum(axis=0)).mean(axis=1),
        "expected_loss": losses.mean(axis=1),
        "p_beats_control": (1 + np.sign(scores - scores[terms.control]).mean(axis=1)) / 2,
    }
    lift, difference = (gaps_of_draws(arms, terms.control, relative) for relative in (True, False))
    versus = against_control(lift, difference, terms, questions, np.array(np.median(arms[terms.control]) < 0))
    return with_control(columns, versus, terms.control)


def _resolved(columns: dict[str, Array], terms: ContestTerms, effective_size: float) -> dict[str, Array]:
    """The probabilities, kept as far from 0 and 1 as so many effective draws require."""
    certain = {"p_best": False, "p_beats_control": False}
    if terms.min_lift is not None:
        # No positive arm can be lower than the control by all of it.
        certain["p_min_lift"] = (-terms.min_lift if terms.minimize else terms.min_lift) <= -1
    return {name: resolvable(columns[name], effective_size, sure) for name, sure in certain.items()}
