"""Every example in the manual runs, and prints what the manual shows."""

import doctest
import runpy

import pytest
from conftest import ROOT

DOCS = runpy.run_path(str(ROOT / "docs/generate.py"))


@pytest.mark.parametrize("page", DOCS["PAGES"], ids=lambda page: page.name)
def test_examples_print_what_is_shown(page):
    text = page.read_text(encoding="utf-8")
    assert DOCS["with_fresh_output"](text) == text, "run `python docs/generate.py`, and check the difference"
    assert "\nbug: " not in text


def test_the_reference_is_the_help():
    assert DOCS["reference"]() == (ROOT / "docs/reference.md").read_text(encoding="utf-8")


def test_the_python_examples():
    outcome = doctest.testfile(str(ROOT / "docs/python.md"), module_relative=False)
    assert (outcome.failed, outcome.attempted > 5) == (0, True)
