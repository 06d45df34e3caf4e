"""The priors that the user wrote for single rows, and any one row that a null hypothesis fixes."""

from bayescli.core.densities import DENSITIES
from bayescli.core.spec import FLAT, KNOWN, LOG_FLAT, Priors, Spec
from bayescli.errors import BayesError
from bayescli.messages import regression as messages

_NEARLY_ZERO = 1e-9
"""In a scale's natural units. Its square is lost beside any other variance, yet it can still be divided by."""


def _key(name: str) -> str:
    return name.replace(" ", "").replace("`", "").casefold()


class WrittenPriors:
    """Each row of a model asks for its prior by name. What no row has asked for in the end was mistyped."""

    def __init__(self, priors: Priors, null: tuple[str, float] | None = None) -> None:
        self._priors = {_key(name): (name, spec) for name, spec in priors.items() if name}
        self._null, self._asked, self._fixable = null, list[str](), list[str]()
        self.has_distributions = any(spec.name in DENSITIES for _, spec in self._priors.values())

    def has_prior(self, name: str) -> bool:
        return _key(name) in self._priors

    def _is_fixed(self, name: str) -> bool:
        return self._null is not None and _key(self._null[0]) == _key(name)

    def has(self, name: str) -> bool:
        """Whether the row has a prior or a value of its own."""
        return self.has_prior(name) or self._is_fixed(name)

    def prior(self, name: str, default: Spec) -> Spec:
        self._asked.append(name)
        spec = self._priors.get(_key(name), (name, default))[1]
        if spec.name == "dirichlet":
            raise BayesError(messages.no_dirichlet(name))
        return spec

    def _fixed(self, name: str, spec: Spec) -> float | None:
        self._fixable.append(name)
        if self._null is None or not self._is_fixed(name):
            return None
        if spec.name == KNOWN:
            raise BayesError(messages.null_of_known(name))
        if spec in (FLAT, LOG_FLAT):
            raise BayesError(messages.null_needs_prior(name))
        return self._null[1]

    def location(self, name: str, default: Spec) -> Spec:
        spec = self.prior(name, default)
        value = self._fixed(name, spec)
        return spec if value is None else Spec(KNOWN, (value,))

    def scale(self, name: str, default: Spec, unit: float | None = None) -> Spec:
        """A scale that has a `unit` may be fixed at zero."""
        spec = self.prior(name, default)
        value = self._fixed(name, spec)
        if value is None:
            return spec
        if value < 0 or not (value or unit):
            raise BayesError(messages.null_outside(name, value))
        return Spec(KNOWN, (value or _NEARLY_ZERO * (unit or 1),))

    def fixed_correlation(self, name: str) -> float | None:
        value = self._fixed(name, Spec("uniform"))
        if value is not None and not -1 < value < 1:
            raise BayesError(messages.null_outside(name, value))
        return value

    def check_all_used(self) -> None:
        asked = set(map(_key, self._asked))
        if strays := [name for key, (name, _) in self._priors.items() if key not in asked]:
            raise BayesError(messages.no_such_row(strays[0], self._asked))
        if self._null and not any(map(self._is_fixed, self._fixable)):
            raise BayesError(messages.cannot_fix(self._null[0], self._fixable))
