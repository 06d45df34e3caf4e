"""Numbers as they are typed."""

import math
from contextlib import suppress

import pytest
from samples import PIECES, jumbles

from bayescli.errors import BayesError
from bayescli.read.arguments import numbers


@pytest.mark.parametrize("text", ["0.05", "5%", "1/20", "5e-2", ".05", " 5 %"])
def test_forms_of_a_probability(text):
    assert numbers.probability(text, "p") == 0.05


def test_a_bare_percentage_is_refused_with_its_cure():
    with pytest.raises(BayesError, match="95%"):
        numbers.probability("95", "--sens")


@pytest.mark.parametrize("data", ["beta 1,000", "gamma 12,050", "normal A=1,000 B=2,000", "beta 10.000/20.000"])
def test_typed_thousands_are_not_split_or_shrunk(bayes, data):
    assert bayes(f"update {data}").refused("write")


def test_any_text_is_a_finite_number_or_is_refused():
    for text in jumbles(PIECES, 5000):
        for read in (numbers.number, numbers.probability, numbers.complement, numbers.whole, numbers.positive):
            with suppress(BayesError):
                assert math.isfinite(read(text, "it")), text
