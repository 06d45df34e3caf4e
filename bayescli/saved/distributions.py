"""The state of `prior`, and of `summarize` on distributions."""

from bayescli.core.spec import Spec
from bayescli.saved.document import State
from bayescli.saved.fields import priors_from, priors_state


def encode(specs: dict[str, Spec]) -> State:
    return {"distributions": priors_state(specs)}


def decode(state: State) -> dict[str, Spec]:
    return priors_from(state["distributions"])
