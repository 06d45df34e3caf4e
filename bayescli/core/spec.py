"""A distribution or a prior by name, as users write it. Loads no numpy."""

from typing import NamedTuple

from bayescli.text import exact, listing, show

PARAMETERS = {
    "beta": ("alpha", "beta"),
    "dirichlet": ("alpha",),
    "gamma": ("shape", "rate"),
    "invgamma": ("shape", "scale"),
    "exponential": ("rate",),
    "normal": ("mean", "sd"),
    "lognormal": ("meanlog", "sdlog"),
    "t": ("df", "location", "scale"),
    "laplace": ("location", "scale"),
    "cauchy": ("location", "scale"),
    "halfnormal": ("sd",),
    "halfcauchy": ("scale",),
    "uniform": ("low", "high"),
}
UNBOUNDED_PARAMETERS = {"mean", "meanlog", "location", "low", "high"}


class Spec(NamedTuple):
    """A distribution with its parameters, or a keyword such as `flat` with none."""

    name: str
    parameters: tuple[float, ...] = ()
    labels: tuple[str, ...] = ()
    """A Dirichlet's categories, where they are named."""

    def __str__(self) -> str:
        """The form that is read back as a prior."""
        values = list(map(exact, self.parameters))
        values = [f"{label}={value}" for label, value in zip(self.labels, values)] or values
        return f"{self.name}:{','.join(values)}" if values else self.name

    def described(self) -> str:
        """For people: rounded, with the parameters' names."""
        values = [show(value, 6) for value in self.parameters]
        names = self.labels or PARAMETERS.get(self.name, ())
        if len(names) == len(values):
            values = [f"{name}={value}" for name, value in zip(names, values)]
        return f"{self.name}({listing(values)})" if values else self.name


Priors = dict[str, Spec]
"""The prior of each row by its name; under the empty name, the prior of all the rest."""

FLAT = Spec("flat")
LOG_FLAT = Spec("log-flat")
AUTO = Spec("auto")
AUTO_WIDTH = 2.5
"""Of `auto`'s normal priors: in standard deviations of the response, for one of the predictor."""
KNOWN = "known"
"""The name of a spec whose one parameter is the unknown's value."""
