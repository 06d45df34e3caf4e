import os
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from bayescli import limits
from bayescli.cli.commands.compare import Compare
from bayescli.cli.jobs.conjugate_start import start
from bayescli.cli.jobs.learning import input_is_offered
from bayescli.cli.jobs.results import note_reading, overlaid, stacked
from bayescli.cli.jobs.settings import questions_of, reading_of, roles_of, sampling_of
from bayescli.cli.jobs.update import result_of_fit
from bayescli.core.conjugate import family_named
from bayescli.core.conjugate.family import Family
from bayescli.core.conjugate.fit import ConjugateFit
from bayescli.core.distributions.draws import Draws
from bayescli.core.distributions.marginal import Marginal
from bayescli.core.experiments.contest import ContestTerms, contest, contest_of_draws
from bayescli.core.statistics import KEY_SEPARATOR, UNGROUPED, Statistics
from bayescli.errors import BayesError, suggestion
from bayescli.read.arguments.numbers import number
from bayescli.read.shapes.data import SHAPES, Data
from bayescli.read.shapes.shape import OtherShapeError, usual
from bayescli.read.tables.cells import label
from bayescli.read.tables.chunks import Batch, Coded
from bayescli.render.explanations import verdict
from bayescli.result import Result
from bayescli.saved import document as saved
from bayescli.saved.kinds import UPDATE
from bayescli.text import listing

_DRAWS = 4_000_000
"""In all, over the arms, where a model is sampled."""


def run(options: Compare) -> Iterator[Result]:
    reading = reading_of(options)
    reading = reading._replace(by=(*reading.by, options.arm)) if options.arm else reading
    words, priors = options.data or [], options.prior or []
    data = Data(words, reading, roles_of(options))
    earlier = [text for text in priors if saved.names_a_file(text)]
    if not earlier and options.state and os.path.exists(options.state):
        earlier = [options.state]
    if earlier and not words and not data.roles.given() and ("-" in earlier or not input_is_offered()):
        learner, asked = start(family_named(options.model) if options.model else None, options, priors, options.sigma)
        statistics, nested = Statistics([], [], np.empty(0)), True
    else:
        family, statistics, nested = _read(options, data)
        learner, asked = start(family, options, priors, options.sigma)

    def advance(before: ConjugateFit) -> tuple[ConjugateFit, Result]:
        fit = before.updated(statistics)
        table = data.used_table()
        _check_arms(fit, table.groups_with_gaps if table else set())
        contests: dict[str, list[int]] = {}
        for row, key in enumerate(fit.statistics.keys):
            contests.setdefault(key.rpartition(KEY_SEPARATOR)[0] if nested else UNGROUPED, []).append(row)
        results = {
            key: _contest(options, fit, rows, key, typed=table is None or not table.by)
            for key, rows in contests.items()
        }
        result = stacked(results)
        result.state, result.lead["data"] = partial(UPDATE.state, fit), fit.family.describe(fit.statistics)
        return fit, note_reading(result, table)

    yield from learner.reports(asked, advance)


def _read(options: Compare, data: Data) -> tuple[Family, Statistics, bool]:
    """The model, its statistics, and whether the last label of each key is the arm within a group."""
    files = len(data.words) > 1 and all(word == "-" or os.path.exists(word) for word in data.words)
    if (
        not options.arm
        and not options.by
        and not files
        and all(word == "-" or os.path.exists(word) for word in data.words)
    ):
        table = data.table
        texts = [name for name in table.free() if table.kind(name) == "text" and name not in data.roles]
        arm = usual(table.free(), ("arm", "variant", "version", "group", "treatment"), "--arm")
        table.by = [arm] if arm else texts if len(texts) == 1 else []
    implied = "gamma" if options.exposure else "normal" if options.value or options.sigma else "beta"
    family = family_named(options.model or implied)
    try:
        batches = data.open(SHAPES[family.data])
    except OtherShapeError as error:
        if options.model or data.roles.given():
            raise
        family = family_named("normal")
        try:
            batches = data.open(SHAPES[family.data])
        except BayesError:
            raise error from None
    by_file = files and not options.arm and not options.by
    if by_file:
        arms = [label(os.path.basename(word).removesuffix(".gz").rsplit(".", 1)[0]) for word in data.words]
        arms = arms if len(set(arms)) == len(arms) else data.words
        data.table.groups_with_gaps.update(arms)
        batches = (_in_arm(batch, arms) for batch in batches)
    return family, data.statistics(SHAPES[family.data], batches), bool(options.arm and options.by)


def _in_arm(batch: Batch, arms: list[str]) -> Batch:
    return batch._replace(groups=Coded(np.zeros(batch.rows, dtype=np.intp), [arms[batch.file]]))


def _check_arms(fit: ConjugateFit, expected: set[str]) -> None:
    if not fit.statistics.grouped:
        raise BayesError(
            "there are no arms; label the data (A=50/1000 B=65/1000), give --arm COL, or give a file for each"
        )
    sizes = dict.fromkeys(sorted(expected), 0.0) | dict(zip(fit.statistics.keys, fit.family.sizes(fit.statistics)))
    if empty := [key.replace(KEY_SEPARATOR, "/") for key, size in sizes.items() if not size > 0]:
        raise BayesError(f"the arm {listing(empty)} has no data, so it cannot be compared")


def _contest(options: Compare, whole: ConjugateFit, rows: list[int], key: str, typed: bool) -> Result:
    statistics = whole.statistics.take(np.array(rows))
    statistics.keys = [arm.removeprefix(key + KEY_SEPARATOR) for arm in statistics.keys] if key else statistics.keys
    fit, questions, sampling = replace(whole, statistics=statistics), questions_of(options), sampling_of(options)
    names = fit.labels()
    if len(names) < 2:
        raise BayesError(f"a comparison needs two arms or more, and {key or 'the data'} has only {names[0]}")
    limits.check(len(names), limits.ARMS, "arms")
    control = next((name for name in names if name.lower() == "control"), names[0] if typed else min(names))
    if (control := label(options.control or control)) not in names:
        raise BayesError(f"there is no arm '{control}'{f' in {key}' * bool(key)}; {suggestion(control, names)}")
    min_lift = None if options.min_lift is None else number(options.min_lift, "--min-lift")
    terms = ContestTerms(names.index(control), options.minimize, min_lift)

    posterior, arms = fit.posterior(sampling), fit.family.arms(fit.priors, statistics, sampling)
    posterior.keep_rows(np.flatnonzero(np.array(posterior.names) == posterior.names[0]))
    posterior.columns.pop("log_evidence", None)
    posterior.facts.pop("log_evidence", None)
    metric, posterior.names, posterior.groups, posterior.notes = posterior.names[0], names, None, []
    if isinstance(arms, Marginal):
        posterior.method, columns = "quadrature", contest(arms, terms, questions)
        posterior.draws = posterior.independent_draws
    else:
        draws = arms(sampling.random(), max(min(_DRAWS // len(names), 400_000), 2 * sampling.ess) // 4 * 4)
        chains = draws.T.reshape(len(names), 4, -1)
        posterior.method, posterior.draws, columns = (
            "sampled",
            lambda _: chains,
            contest_of_draws(draws, terms, questions),
        )
        posterior.notes.append(f"This model is sampled: each probability is within about {(len(draws)) ** -0.5:.1g}.")
        if not isinstance(posterior.parts[0], Draws):
            posterior.columns |= Draws(chains[..., :5000]).diagnostics()
    result = result_of_fit("compare", fit, posterior, questions, sampling)
    result.columns |= columns
    best = int(columns["p_best"].argmax())
    result.facts |= {"best": names[best], "control": control, "model": fit.family.name}
    leans = bool(fit.family.prior_share(fit.priors, statistics)[[best, terms.control]].max() > 0.5)
    other = int(np.argsort(-columns["p_best"], kind="stable")[1])
    with np.errstate(all="ignore"):
        observed = result.columns["mle"][best] - result.columns["mle"][other]
    overturned = bool(observed * (-1 if options.minimize else 1) <= 0 and columns["p_best"][best] > 0.51)
    result.verdict = verdict.of_contest(result, best, terms.control, options.minimize, leans or overturned)
    result.explanation = lambda: verdict.steps(result, best, terms.control, options.minimize)
    result.figure = None
    overlaid(result, posterior, metric)
    return result
