"""The first release centred a Poisson intercept's prior on the overall rate, and kept that only in words."""

import re

from bayescli.saved.document import Saved, State

_CENTRE = re.compile(r"Intercept: normal\(mean=([-+.e0-9]+), [^)]+\) at the predictors' means")


def with_intercept_centre(saved: Saved) -> State:
    """It changes no figure, since the draws are saved; but the prior is shown again."""
    state = saved.state
    if state["family"] != "poisson" or not (shown := _CENTRE.match(saved.facts.get("prior", ""))):
        return state
    summary = {"typical": float(shown[1]), "levels": [], "values": [], "counts": []}
    return state | {"sampled": {key: part | {"summary": summary} for key, part in state["sampled"].items()}}
