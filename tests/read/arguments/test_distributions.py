"""Distributions as they are typed."""

import math
import random
from contextlib import suppress

from samples import PIECES, jumbles

from bayescli.errors import BayesError
from bayescli.read.arguments.distributions import parse_distribution


def test_any_text_is_a_distribution_or_is_refused():
    rng = random.Random(2)
    for text in jumbles([*PIECES, *"1,2,3,", "alpha="], 5000):
        with suppress(BayesError):
            spec = parse_distribution(rng.choice(["beta:", "t(", "dirichlet:", "uniform:", ""]) + text)
            assert all(map(math.isfinite, spec.parameters)), text
