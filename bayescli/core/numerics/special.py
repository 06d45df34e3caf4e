"""Special functions where scipy's are slow, or lose digits, as beta and gamma do at shapes in the millions."""

import numpy as np
from scipy import special

from bayescli.core.numerics.arrays import Array, quietly

LOG_ROOT_TWO_PI = 0.5 * float(np.log(2 * np.pi))
EXP_OVERFLOWS = 700.0
_PLAIN_DENSITY = 3e4  # up to here, terms that cancel cost under 1e-10
_SADDLE_GAMMA = 3e5  # scipy's series stops short from here on
_SADDLE_BETA = 1e6
_WHOLE_POWER, _LONGEST_SUM = 1e4, 41  # scipy sums powers for a whole shape under 41; past 1e4, their rounding shows
_STIRLING_FROM = 30.0  # from here on, four terms of the series give every digit
_SERIES_RADIUS, _SERIES_POWERS = 0.1, 17  # within 0.1, the terms of log(1 + t) past the 17th power are lost to rounding
_VANISHED = 45  # standard deviations beyond which a tail is below the smallest double
_SMALL_TAIL = 1e-3  # one minus a cdf has thirteen digits down to here
_NEARLY_SURE = -1e-2  # a log probability above this has lost digits to the terms that cancel in it


def softplus(x: Array) -> Array:
    """log(1 + exp(x)); several times faster than logaddexp."""
    if np.max(x, initial=0) > EXP_OVERFLOWS:
        return np.asarray(np.logaddexp(0, x))
    odds = np.asarray(np.exp(x))
    return np.asarray(np.log1p(odds, out=odds))


def expit(x: Array) -> Array:
    """As scipy's, which is not vectorised and takes three times as long."""
    return np.asarray(1 / (1 + np.exp(-x)))


def stirling_error(x: Array) -> Array:
    """log Gamma(x) less Stirling's formula, by its asymptotic series where x is large (DLMF 5.11.1)."""
    small, inverse = np.minimum(x, _STIRLING_FROM), 1 / np.maximum(x, _STIRLING_FROM)
    square = inverse**2
    series = inverse * (1 / 12 - square * (1 / 360 - square * (1 / 1260 - square / 1680)))
    if np.all(x >= _STIRLING_FROM):
        return np.asarray(series)
    direct = special.gammaln(small) - (small - 0.5) * np.log(small) + small - LOG_ROOT_TWO_PI
    return np.where(x < _STIRLING_FROM, direct, series)


@quietly
def log_rising_excess(a: Array, k: Array) -> Array:
    """log(Gamma(a + k) / Gamma(a)) - k log a, which tends to 0 as `a` grows."""
    step = k / a
    # Both forms are (a + k) log(1 + step) - k. The first avoids its cancellation at small steps.
    leading = np.where(step < 1, k * step - (a + k) * log_gap(step), (a + k) * np.log1p(step) - k)
    return np.asarray(leading - 0.5 * np.log1p(step) + stirling_error(a + k) - stirling_error(a))


def _cubic_part(t: Array) -> Array:
    """(t - log(1 + t) - t^2 / 2) / t^3, for small t."""
    total = np.zeros_like(t)
    for power in range(_SERIES_POWERS, 2, -1):
        total = -1 / power - t * total
    return total


@quietly
def log_gap(t: Array, ratio: Array | None = None) -> Array:
    """t - log(1 + t) without cancellation. `ratio` is 1 + t, where the caller knows it better."""
    direct = t - (np.log1p(t) if ratio is None else np.where(t < -0.5, np.log(ratio), np.log1p(t)))
    return np.where(np.abs(t) < _SERIES_RADIUS, t * t * (0.5 + t * _cubic_part(t)), direct)


def _halves(x: Array) -> tuple[Array, Array]:
    """Two doubles that add up to x, each short enough that their products are exact (Dekker, 1971)."""
    scaled = x * (2.0**27 + 1)
    head = scaled - (scaled - x)
    return head, x - head


def _beta_excess(a: Array, b: Array, x: Array) -> Array:
    """x (a + b) - a. Its two terms nearly cancel, so what the sum and the product round away is added back."""
    total = a + b
    product, (x_head, x_rest), (head, rest) = x * total, _halves(x), _halves(total)
    lost_in_product = x_head * head - product + x_head * rest + x_rest * head + x_rest * rest
    lost_in_sum = np.minimum(a, b) - (total - np.maximum(a, b))
    return np.asarray(product - a + np.nan_to_num(lost_in_product + x * lost_in_sum))


@quietly
def beta_log_density(a: Array, b: Array, x: Array) -> Array:
    log_density: Array = special.xlogy(a - 1, x) + special.xlog1py(b - 1, -x) - special.betaln(a, b)
    large = (a + b > _PLAIN_DENSITY) & (x > 0) & (x < 1)
    if large.any():
        # Loader (2000): the density relative to its centre.
        a, b, x = (np.broadcast_to(v, large.shape)[large] for v in (a, b, x))
        total, excess = a + b, _beta_excess(a, b, x)
        deviance = a * log_gap(excess / a, x * total / a) + b * log_gap(-excess / b, (1 - x) * total / b)
        height = 0.5 * np.log(a / total * b) + stirling_error(total) - stirling_error(a) - stirling_error(b)
        log_density[large] = height - LOG_ROOT_TWO_PI - deviance - np.log(x) - np.log1p(-x)
    return log_density


@quietly
def gamma_log_density(a: Array, x: Array) -> Array:
    log_density: Array = special.xlogy(a - 1, x) - x - special.gammaln(a)
    large = (a > _PLAIN_DENSITY) & (x > 0)
    if large.any():
        a, x = (np.broadcast_to(v, large.shape)[large] for v in (a, x))
        height = 0.5 * np.log(a) - LOG_ROOT_TWO_PI - stirling_error(a)
        log_density[large] = height - a * log_gap((x - a) / a, x / a) - np.log(x)
    return log_density


def _saddlepoint_tail(a: Array, b: Array | float, excess: Array, upper: bool) -> Array:
    """Lugannani and Rice (1980) for a beta; with b infinite, for a gamma. The error falls as a^-1.5."""
    variance = 1 / (1 / a + 1 / b)
    u = np.clip(excess / np.sqrt(variance), -_VANISHED, _VANISHED)
    excess = u * np.sqrt(variance)
    skew = 2 * variance**1.5 * (_cubic_part(excess / a) / a**2 - _cubic_part(-excess / b) / b**2)
    stretch = np.sqrt(1 + u * skew)
    sign = -1 if upper else 1
    w = u * stretch
    correction = np.exp(-w * w / 2 - LOG_ROOT_TWO_PI) * skew / (stretch * (1 + stretch))
    return np.asarray(np.maximum(special.ndtr(sign * w) - sign * correction, 0))


@quietly
def beta_tail(a: Array, b: Array, x: Array, upper: bool) -> Array:
    a, b, x = np.broadcast_arrays(a, b, x)
    large = np.minimum(a, b) > _SADDLE_BETA
    if (lopsided := (b > _WHOLE_POWER) & (a < _LONGEST_SUM)).any():
        # For whole shapes scipy sums powers of 1 - x, whose rounding grows with b. The next double is not whole.
        b = np.where(lopsided, np.nextafter(b, np.inf), b)
    tail: Array = special.betainc(np.where(large, 1, a), b, x)
    if upper:
        # betaincc is five times slower, and only a small tail needs it.
        tail = 1 - tail
        small = (tail < _SMALL_TAIL) & ~large
        tail[small] = special.betaincc(a[small], b[small], x[small])
    if large.any():
        a, b, x = a[large], b[large], x[large]
        tail[large] = _saddlepoint_tail(a, b, _beta_excess(a, b, x), upper)
    return tail


@quietly
def gamma_tail(a: Array, x: Array, upper: bool, excess: Array | None = None) -> Array:
    """`excess` is x - a, where the caller knows it better."""
    a, x = np.broadcast_arrays(a, x)
    large = a > _SADDLE_GAMMA
    tail: Array = (special.gammaincc if upper else special.gammainc)(np.where(large, 1, a), x)
    if large.any():
        tail[large] = _saddlepoint_tail(a[large], np.inf, (x - a if excess is None else excess)[large], upper)
    return tail


@quietly
def binomial_log_probability(successes: Array, failures: Array, chance: Array) -> Array:
    log_probability = beta_log_density(successes + 1, failures + 1, chance) - np.log1p(successes + failures)
    return np.asarray(log_probability)


@quietly
def beta_binomial_log_probability(successes: Array, failures: Array, a: Array, b: Array) -> Array:
    """Likelihood times prior over posterior, at the posterior mean, where each keeps its digits."""
    flip = a + successes > b + failures
    successes, failures = np.where(flip, failures, successes), np.where(flip, successes, failures)
    a, b = np.where(flip, b, a), np.where(flip, a, b)
    centre = (a + successes) / (a + b + successes + failures)
    ratio = beta_log_density(a, b, centre) - beta_log_density(a + successes, b + failures, centre)
    log_probability: Array = binomial_log_probability(successes, failures, centre) + ratio
    if (nearly_sure := (successes == 0) & (log_probability > _NEARLY_SURE)).any():
        # Those terms cancel where the log is near 0. This form is symmetric in a and the failures.
        few, many = np.minimum(a, failures), np.maximum(a, failures)
        direct = log_rising_excess(b, few) - log_rising_excess(b + many, few) - few * np.log1p(many / b)
        log_probability = np.where(nearly_sure, direct, log_probability)
    return np.where(successes + failures > 0, log_probability, 0.0)


@quietly
def gamma_poisson_log_probability(events: Array, exposure: Array, shape: Array, rate: Array) -> Array:
    """The same identity for Poisson counts under a gamma prior."""
    centre = (shape + events) / (rate + exposure)
    prior = gamma_log_density(shape, rate * centre) + np.log(rate)
    posterior = gamma_log_density(shape + events, shape + events) + np.log(rate + exposure)
    log_probability = gamma_log_density(events + 1, exposure * centre) + prior - posterior
    return np.where(events == 0, -shape * np.log1p(exposure / rate), log_probability)
