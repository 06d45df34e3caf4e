"""The distribution that a name and its parameters stand for."""

from collections.abc import Callable

from bayescli.core.distributions.categories import others
from bayescli.core.distributions.marginal import Marginal
from bayescli.core.distributions.shapes import Beta, Gamma, InverseGamma
from bayescli.core.distributions.symmetric import Half, Laplace, Normal, StudentT, Uniform
from bayescli.core.distributions.transformed import LogNormal
from bayescli.core.numerics.arrays import floats
from bayescli.core.spec import Spec


def _dirichlet(*alpha: float) -> Marginal:
    return Beta(alpha, others(floats(alpha)))


BUILDERS: dict[str, Callable[..., Marginal]] = {
    "beta": Beta,
    "dirichlet": _dirichlet,
    "gamma": Gamma,
    "invgamma": InverseGamma,
    "exponential": lambda rate: Gamma(1, rate),
    "normal": Normal,
    "lognormal": LogNormal,
    "t": StudentT,
    "laplace": Laplace,
    "cauchy": lambda location, scale: StudentT(1, location, scale),
    "halfnormal": Half,
    "halfcauchy": lambda scale: Half(scale, cauchy=True),
    "uniform": Uniform,
}


def distribution(spec: Spec) -> Marginal:
    """One group; for a Dirichlet, one for each category's share."""
    return BUILDERS[spec.name](*spec.parameters)
