"""The state of a comparison on several metrics. With one metric it is that of `update`."""

from bayescli.core.experiments.experiment import Experiment
from bayescli.saved import update
from bayescli.saved.document import State
from bayescli.saved.fields import texts


def encode(experiment: Experiment) -> State:
    return {"metrics": list(experiment.fits), "fits": list(map(update.encode, experiment.members().values()))}


def decode(state: State) -> Experiment:
    if not state["fits"]:
        raise ValueError("it has no metric")
    return Experiment.of(dict(zip(texts(state["metrics"]), map(update.decode, state["fits"]), strict=True)))
