"""The registry of kinds of state. The codec of a kind is the module of its name, and loads on first use."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Generic, Protocol, TypeVar, cast

from bayescli.errors import BayesError
from bayescli.saved.document import Saved, State

if TYPE_CHECKING:
    from bayescli.core.conjugate.fit import ConjugateFit
    from bayescli.core.diagnosis.theorem import Survey
    from bayescli.core.experiments.experiment import Experiment
    from bayescli.core.model.fit import ModelFit
    from bayescli.core.regression.model import RegressionFit
    from bayescli.core.spec import Spec

Held = TypeVar("Held")
ADJUSTED = "adjusted"
"""In a comparison's state: whether its posteriors are other than the plain update of its data."""


class Codec(Protocol[Held]):
    def encode(self, value: Held, /) -> State: ...

    def decode(self, state: State, /) -> Held: ...


class Kind(Generic[Held]):
    def __init__(self, name: str) -> None:
        self.name = name

    def _codec(self) -> Codec[Held]:
        return cast("Codec[Held]", import_module(f"{__package__}.{self.name}"))

    def is_of(self, saved: Saved) -> bool:
        return saved.kind == self.name

    def state(self, value: Held) -> State:
        return {"kind": self.name} | self._codec().encode(value)

    def read(self, saved: Saved) -> Held:
        if not self.is_of(saved):
            why = "this command cannot continue" if saved.kind else "saves no posterior"
            raise BayesError(f"{saved.name} is a result of `bayes {saved.command}`, which {why}")
        try:
            return self._decoded(saved)
        except (LookupError, TypeError, ValueError, AttributeError) as error:
            raise BayesError(f"{saved.name} is damaged: its state cannot be read ({error})") from error

    def _decoded(self, saved: Saved) -> Held:
        return self._codec().decode(saved.state)


class _RegressionKind(Kind["RegressionFit"]):
    def _decoded(self, saved: Saved) -> RegressionFit:
        if "formula_rules" not in saved.state:
            from bayescli.saved.early_draws import with_intercept_centre
            from bayescli.saved.early_formulas import with_terms

            saved = saved._replace(state=with_terms(saved))
            saved = saved._replace(state=with_intercept_centre(saved))
        return super()._decoded(saved)


class _ExperimentKind(Kind["Experiment"]):
    """With one metric it is saved as an update, so that `update` and `compare` can continue each other."""

    def is_of(self, saved: Saved) -> bool:
        return super().is_of(saved) or UPDATE.is_of(saved)

    def state(self, value: Experiment) -> State:
        return UPDATE.state(value.first()) if len(value.fits) == 1 else super().state(value)

    def _decoded(self, saved: Saved) -> Experiment:
        from bayescli.core.experiments.experiment import ONLY_METRIC, Experiment

        return Experiment.of({ONLY_METRIC: UPDATE.read(saved)}) if UPDATE.is_of(saved) else super()._decoded(saved)


UPDATE: Kind[ConjugateFit] = Kind("update")
EXPERIMENT: Kind[Experiment] = _ExperimentKind("experiment")
REGRESSION: Kind[RegressionFit] = _RegressionKind("regression")
MODEL: Kind[ModelFit] = Kind("model")
SURVEY: Kind[Survey] = Kind("survey")
DISTRIBUTIONS: Kind[dict[str, Spec]] = Kind("distributions")
