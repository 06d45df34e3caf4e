"""What `weigh` needs of a saved fit. Digests are text, since readers of JSON round large numbers."""

from __future__ import annotations

from typing import Any

import numpy as np

from bayescli.core.after.fingerprint import CountedTrials, Fingerprint, LeftOut
from bayescli.saved.document import State
from bayescli.saved.fields import finite, number, shaped

_HEXADECIMAL = 16


def fingerprint_state(found: Fingerprint | None) -> State | None:
    if found is None or not np.isfinite(found[:4]).all():
        return None
    trials = found.trials and [f"{found.trials.digest:x}", *found.trials[1:]]
    return found._asdict() | {"digest": f"{found.digest:x}", "trials": trials}


def fingerprint_from(state: State | None) -> Fingerprint | None:
    if state is None:
        return None
    size, densities, mean, squares = (number(state[name]) for name in Fingerprint._fields[:4])
    trials = None if state["trials"] is None else _trials_from(*state["trials"])
    return Fingerprint(size, densities, mean, squares, int(state["digest"], _HEXADECIMAL), trials)


def _trials_from(digest: str, total: Any, log_orders: Any) -> CountedTrials:
    return CountedTrials(int(digest, _HEXADECIMAL), number(total, 0), number(log_orders))


def left_out_state(found: LeftOut | None) -> State | None:
    if found is None or not np.isfinite(found.scores).all():
        return None
    return {
        "scores": found.scores,
        "times": None if (found.times == 1).all() else found.times,
        "observations": fingerprint_state(found.observations),
        "order": f"{found.order:x}",
    }


def left_out_from(state: State | None) -> LeftOut | None:
    if state is None or (observations := fingerprint_from(state["observations"])) is None:
        return None
    scores = shaped(state["scores"], len(finite(state["scores"])))
    times = np.ones(len(scores)) if state["times"] is None else shaped(state["times"], len(scores))
    return LeftOut(scores, times, observations, int(state["order"], _HEXADECIMAL))
