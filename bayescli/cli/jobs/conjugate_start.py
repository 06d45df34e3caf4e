"""From the options of `update` and `compare` to the model and the data that they ask for."""

from functools import partial
from typing import Any

from bayescli.cli.jobs.learning import Learner
from bayescli.cli.jobs.memory import Memory
from bayescli.cli.jobs.settings import reading_of, roles_of
from bayescli.cli.options import Files
from bayescli.cli.priors import read_priors
from bayescli.core.conjugate.family import Family
from bayescli.core.conjugate.fit import ConjugateFit
from bayescli.core.fit import Measurement
from bayescli.core.spec import KNOWN, Priors, Spec
from bayescli.errors import BayesError, suggestion
from bayescli.read.arguments.numbers import positive
from bayescli.read.shapes.data import Data


def data_of(options: Files, words: list[str], memory: Memory, allow_empty: bool = False) -> Data:
    """New data, read as the earlier ones were. The options gain the flags that come back."""
    reading = reading_of(options)._replace(allow_empty=options.allow_empty or allow_empty)
    data = Data(words, reading, roles_of(options), memory.column_names())
    if memory.column_names() and not data.is_typed():
        memory.give_back_columns(data.table)
    memory.give_back_label(data)
    data.reread(reading_of(options)._replace(allow_empty=reading.allow_empty), roles_of(options))
    return data


def measured_in(data: Data | None, memory: Memory) -> Measurement:
    return memory.measured(data.used_table(), data.inferred) if data else memory.measured(None, {})


def start(family: Family, learner: Learner[ConjugateFit], sigma: str | None) -> ConjugateFit:
    """Begin with the call's own model."""
    priors = stated_priors(family, learner, sigma)
    asked = ConjugateFit.start(family, priors)
    learner.begin(asked, priors)
    return asked


def stated_priors(family: Family, learner: Learner[Any], sigma: str | None) -> Priors:
    row_of = partial(_row_of, family) if family.named_rows else None
    priors = read_priors(learner.texts, learner.loaded, family.keywords, family.prior_form, row_of)
    if sigma is not None:
        if "sigma" in priors or "sigma" not in family.named_rows:
            raise BayesError("--sigma fixes the noise of a normal model, which then has no prior")
        priors["sigma"] = Spec(KNOWN, (positive(sigma, "--sigma"),))
    return priors


def _row_of(family: Family, name: str) -> str:
    """The family's first row takes the prior that has no name."""
    row = name.lower()
    if row not in family.named_rows:
        raise BayesError(f"there is no row '{name}' to give a prior; {suggestion(name, family.named_rows)}")
    return "" if row == family.named_rows[0] else row
