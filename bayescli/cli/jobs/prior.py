import os
from collections.abc import Iterator

from bayescli.cli.commands.prior import Beliefs, FromGroups, Prior, PriorDirichlet
from bayescli.cli.jobs.results import note_reading
from bayescli.cli.jobs.settings import level_of, range_of, reading_of, roles_of
from bayescli.cli.jobs.stated_result import result_of_stated
from bayescli.core.conjugate import family_named
from bayescli.core.conjugate.elicit import Belief, elicit, elicit_dirichlet
from bayescli.core.conjugate.family import EMPIRICAL
from bayescli.core.inference.settings import SamplerSettings
from bayescli.core.spec import PARAMETERS, Spec
from bayescli.core.summary import Questions
from bayescli.errors import BayesError, NoDataError
from bayescli.read.arguments.distributions import parse_parameters
from bayescli.read.arguments.numbers import complement, number, positive, probability
from bayescli.read.shapes.data import SHAPES, Data
from bayescli.read.tables.table import Table
from bayescli.result import Result
from bayescli.text import counted, listing, show


def run(options: Prior) -> Iterator[Result]:
    table: Table | None = None
    beliefs = _beliefs(options)
    has_data = isinstance(options, FromGroups) and (options.data or roles_of(options).given())
    if has_data and (beliefs or getattr(options, "strength", None)):
        raise BayesError("give beliefs, or the data of many groups, but not both")
    if isinstance(options, PriorDirichlet) and (options.mean or options.strength):
        spec, how = _dirichlet(options), "Each alpha is the category's mean share times the strength."
    elif len(beliefs) == 2:
        spec = elicit(options.family, beliefs)
        how = f"Two beliefs fix the two parameters: {beliefs[0]}, and {beliefs[1]}."
    elif beliefs:
        raise BayesError(
            f"a {options.family} prior takes two beliefs, and these are {len(beliefs)}: {listing(map(str, beliefs))}"
        )
    elif isinstance(options, FromGroups):
        spec, how, table = _learned(options)
    else:
        raise NoDataError("state two beliefs")
    result = result_of_stated(
        f"prior {options.family}", {"prior": spec}, Questions(level_of(options), options.interval)
    )
    result.facts["prior"], result.lead = str(spec), {"prior": spec.described()}
    names = spec.labels or (PARAMETERS[spec.name] if spec.name != "dirichlet" else result.names)
    found = listing(f"{name} = {show(value, 6)}" for name, value in zip(names, spec.parameters))
    summary = result.explanation
    result.explanation = lambda: [f"{how}\n{found}", *summary()]
    yield note_reading(result, table)


def _beliefs(options: Prior) -> list[Belief]:
    if not isinstance(options, Beliefs):
        return []
    beliefs = [Belief(kind, number(text, f"--{kind}")) for kind in ("mean", "mode") if (text := getattr(options, kind))]
    beliefs += [
        Belief(kind, positive(text, f"--{kind}"))
        for kind in ("sd", "strength")
        if (text := getattr(options, kind, None))
    ]
    if options.median:
        beliefs.append(Belief("quantile", number(options.median, "--median"), 0.5))
    if options.below or options.above or options.between:
        beliefs += _bounds(options)
    for text in options.quantile or []:
        share, has_value, value = text.partition("=")
        if not has_value:
            raise BayesError(f"--quantile needs PROBABILITY=VALUE, such as 0.5=0.2; not {text}")
        beliefs.append(
            Belief("quantile", number(value, "--quantile"), probability(share, "--quantile", strictly_inside=True))
        )
    return beliefs


def _bounds(options: Beliefs) -> list[Belief]:
    sure, unsure = probability(options.sure, "--sure", strictly_inside=True), complement(options.sure, "--sure")
    beliefs = []
    for flag, below in (("below", sure), ("above", unsure)):
        if text := getattr(options, flag):
            beliefs.append(Belief("quantile", number(text, f"--{flag}"), below))
    if options.between:
        low, high = range_of(options.between, "--between")
        beliefs += [Belief("quantile", low, unsure / 2), Belief("quantile", high, 1 - unsure / 2)]
    return beliefs


def _dirichlet(options: PriorDirichlet) -> Spec:
    if not (options.mean and options.strength):
        raise BayesError("a Dirichlet prior takes both --mean and --strength")
    return elicit_dirichlet(
        parse_parameters("dirichlet", options.mean, "--mean"), positive(options.strength, "--strength")
    )


def _learned(options: FromGroups) -> tuple[Spec, str, Table | None]:
    family, reading, words = family_named(options.family), reading_of(options), options.data or []
    labelled = any("=" in word and not os.path.exists(word) for word in words)
    data = Data(words, reading._replace(each_row=not reading.by and not labelled), roles_of(options))
    statistics = data.statistics(SHAPES[family.data])
    if not statistics.keys:
        raise BayesError("a prior is learned from two groups or more, and there are none")
    how = f"These parameters make the data of all {counted(len(statistics.keys), 'group')} most likely."
    return family.update({"": EMPIRICAL}, statistics, SamplerSettings()).prior, how, data.used_table()
