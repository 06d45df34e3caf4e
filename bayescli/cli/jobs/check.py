from collections.abc import Iterator
from functools import partial

import numpy as np

from bayescli.cli.commands.check import Check
from bayescli.cli.jobs.check_subjects import Subject, subject_of
from bayescli.cli.jobs.results import note_reading, stacked
from bayescli.cli.jobs.settings import level_of, sampling_of
from bayescli.core.after.check import OF_RESIDUALS, CheckedData, CheckedFeature, checked, replicates_for
from bayescli.core.after.replicator import MOST_ROWS
from bayescli.core.groups import answered, each_group, for_group
from bayescli.core.statistics import group_labels
from bayescli.errors import NoDataError
from bayescli.figure import Figure
from bayescli.render.explanations import check as words
from bayescli.render.explanations.check_verdict import check_verdict
from bayescli.result import Result, View
from bayescli.saved.document import load


def run(options: Check) -> Iterator[Result]:
    if not options.data:
        raise NoDataError("give a result saved with --json, then its data")
    first, *data = options.data
    level, sampling = level_of(options), sampling_of(options)
    subject = subject_of(options, load(first), data, sampling)
    count = replicates_for(int(sum(min(group.rows, MOST_ROWS) for group in subject.groups.values())), sampling.ess)

    def result_of_group(key: str) -> Result:
        group, random = subject.groups[key], for_group(sampling, key).random()
        return _result(subject, key, checked(group.replicator(random), count, level, random), level)

    results = each_group(subject.groups, result_of_group)
    result = stacked(results)
    result.figure = max(answered(results).values(), key=lambda own: float(own.facts["misses"] or 0)).figure
    if not subject.converged:
        result.converged = False
        result.warnings.append("the fit's sampler did not converge, so this check is unreliable")
    yield note_reading(result, subject.table, uses=False)


def _result(subject: Subject, key: str, found: CheckedData, level: float) -> Result:
    group = subject.groups[key]
    rows = {name: feature for name, feature in found.features.items() if name not in OF_RESIDUALS}
    columns = dict(zip(CheckedFeature._fields, np.array(list(rows.values())).T))
    size = len(found.shown.observed)
    result = Result("check", list(rows), {**columns}, {"n": size, "coverage": found.coverage})
    result.facts |= {f"p_{name}": found.features[name].p_above for name in OF_RESIDUALS if name in found.features}
    result.facts |= {"misses": len(found.misses), "replicates": found.replicates, "level": level, "method": "sampled"}
    result.view = View(hidden=("misses", "method"), spare=())
    result.lead = {"model": subject.model + (", from its priors alone" if subject.is_prior else "")}
    result.notes = words.check_notes(found, group.rows, None if subject.is_prior else group.fitted_rows)
    result.verdict = check_verdict(found, subject.family, subject.command, subject.response, subject.is_prior)
    result.explanation = partial(words.explain_check, found, subject.response, level)

    def figure() -> Figure:
        from bayescli.render.pictures.replicates import of_check

        return of_check(result, found, " in ".join(filter(None, [subject.response, *group_labels([key])])))

    result.figure = figure
    return result
