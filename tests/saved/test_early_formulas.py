"""The results in misread/ were saved by the first release, from formulas that it did not read as R does."""

import pytest
from conftest import ROOT


@pytest.mark.parametrize("path", sorted((ROOT / "tests/saved/misread").glob("*.json")), ids=lambda path: path.stem)
@pytest.mark.parametrize("command", ["summarize {}", "predict {} -", "regress --prior {}"])
def test_a_misread_formula_must_be_fitted_again(bayes, path, command):
    assert bayes(command.format(path), "y,x,z,a\n1,2,3,p\n").refused("fit it again")
