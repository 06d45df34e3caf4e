"""Every example in the manual runs, and prints what the manual shows."""

import doctest
import re
import runpy

import pytest
from conftest import ROOT

DOCS = runpy.run_path(str(ROOT / "docs/generate.py"))


def rounded(text):
    """The last digits of a number at full precision depend on the processor and the libraries."""
    return re.sub(r"\d+\.\d{10,}", lambda match: f"{float(match[0]):.7g}", text)


@pytest.mark.parametrize("page", DOCS["PAGES"], ids=lambda page: page.name)
def test_examples_print_what_is_shown(page):
    text = page.read_text(encoding="utf-8")
    assert rounded(DOCS["with_fresh_output"](text)) == rounded(text), "run `python docs/generate.py`, and check"
    assert "\nbug: " not in text


def test_the_reference_is_the_help():
    assert DOCS["reference"]() == (ROOT / "docs/reference.md").read_text(encoding="utf-8")


def test_the_python_examples():
    outcome = doctest.testfile(str(ROOT / "docs/python.md"), module_relative=False)
    assert (outcome.failed, outcome.attempted > 5) == (0, True)
