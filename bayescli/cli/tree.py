"""The commands, by the words that call them. A command's modules load only when it is used."""

from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from bayescli.cli.declarations import Options


class Entry(NamedTuple):
    summary: str
    options: str = ""
    """The class in `commands/<first word>.py`; an entry without one only leads to subcommands."""


TREE = {
    "diagnose": Entry("Bayes' theorem: tests, evidence and rival hypotheses", "Diagnose"),
    "update": Entry("Prior plus data gives posterior"),
    "update beta": Entry("A proportion, from successes and failures", "UpdateBeta"),
    "update dirichlet": Entry("The shares of several categories, from their counts", "UpdateDirichlet"),
    "update gamma": Entry("A rate, from events and exposure", "UpdateGamma"),
    "update normal": Entry("A mean and a spread, from measurements", "UpdateNormal"),
    "compare": Entry("Which arm is best, and what choosing it could cost", "Compare"),
    "plan": Entry("How large a test must be, and what looking early costs", "PlanTest"),
    "regress": Entry("Regression, from least squares to LASSO and multilevel models", "Regress"),
    "model": Entry("Any model, written as in a textbook", "Model"),
    "predict": Entry("What comes next, from any posterior", "Predict"),
    "check": Entry("Ask whether the fitted model could have produced the data", "Check"),
    "weigh": Entry("Which of several fitted models the data favour", "Weigh"),
    "summarize": Entry("Intervals and tails of a distribution, a result or draws", "Summarize"),
    "mle": Entry("Maximum likelihood, with profile intervals", "Mle"),
    "prior": Entry("Choose a prior from beliefs, or learn it from many groups"),
    "prior beta": Entry("A prior for a proportion", "PriorBeta"),
    "prior dirichlet": Entry("A prior for the shares of categories", "PriorDirichlet"),
    "prior gamma": Entry("A prior for a rate", "PriorGamma"),
    "prior normal": Entry("A prior for a mean or a slope", "PriorNormal"),
    "prior lognormal": Entry("A prior for a positive quantity", "PriorLognormal"),
    "completion": Entry("Print the Tab-completion script for a shell", "Completion"),
}


def children(path: str) -> dict[str, Entry]:
    return {name.rpartition(" ")[2]: entry for name, entry in TREE.items() if name.rpartition(" ")[0] == path}


def options_class(path: str) -> "type[Options]":
    module = import_module(f"bayescli.cli.commands.{path.split()[0]}")
    found: type[Options] = getattr(module, TREE[path].options)
    return found
