import pytest

from bayescli.cli.tree import TREE


@pytest.mark.parametrize("path", ["", *TREE])
def test_help_opens_with_examples(bayes, path):
    assert bayes(f"{path} --help").out.split("\n\n")[1].startswith("Examples:\n  ")


def test_a_mistyped_choice_gets_a_suggestion(bayes):
    assert bayes("regress 'y ~ x' --family binomal").refused("did you mean 'binomial'")
