"""From an experiment's metrics to one Result."""

import copy
from functools import partial

import numpy as np

from bayescli.cli.commands.compare import Compare
from bayescli.cli.jobs.compare_reading import NewData
from bayescli.cli.jobs.compare_settings import terms_of
from bayescli.cli.jobs.compare_view import view_of
from bayescli.cli.jobs.memory import Memory
from bayescli.cli.jobs.results import PARAMETER_COLUMNS, result_of, stacked
from bayescli.core.conjugate.fit import ConjugateFit
from bayescli.core.experiments.comparison import Comparison, ComparisonTerms, compare_segments
from bayescli.core.experiments.contest import AGAINST_CONTROL
from bayescli.core.experiments.experiment import ONLY_METRIC, Experiment
from bayescli.core.experiments.means import Mean, as_revenue
from bayescli.core.experiments.metric import Metric
from bayescli.core.groups import Unanswered, for_group
from bayescli.core.inference.settings import SamplerSettings
from bayescli.core.numerics.arrays import Array
from bayescli.core.statistics import KEY_SEPARATOR, group_labels
from bayescli.core.summary import Questions
from bayescli.errors import BayesError, suggestion
from bayescli.figure import Figure
from bayescli.read.tables.cells import column_key
from bayescli.render.explanations import comparison_notes, verdict
from bayescli.render.explanations.verdict import Finding
from bayescli.result import Result, View
from bayescli.saved.kinds import ADJUSTED, EXPERIMENT

_COUNT_MODELS = ("beta", "gamma")
_ROWS = {"beta": "theta", "gamma": "rate", "normal": "mu", "revenue": "revenue"}


def result_of_experiment(
    options: Compare, experiment: Experiment, new: NewData, questions: Questions, sampling: SamplerSettings
) -> Result:
    """A group for each metric and segment."""
    measured, terms = experiment.measured, _terms(options, experiment, new)
    metrics = {name: _metric(name, fit, new, options) for name, fit in experiment.fits.items()}
    columns = {name: name or comparison_notes.only_column(measured) for name in metrics}
    lowered = _lower_is_better(options.lower_is_better or [], columns)
    has_counts = any(metric.model in _COUNT_MODELS for metric in metrics.values())
    expected = new.table.groups_with_gaps if new.table else ()
    parts: dict[str, Result | Unanswered] = {}
    findings: dict[str, list[Finding]] = {name: [] for name in metrics}
    by_group: dict[str | None, Finding] = {}
    for name, metric in metrics.items():
        own_terms = terms._replace(
            minimize=terms.minimize or name in lowered,
            tests_equality=terms.tests_equality and (metric.model in _COUNT_MODELS or not has_counts),
        )
        words = comparison_notes.metric_in_words(metric, columns[name], measured)
        segments = compare_segments(metric, expected, own_terms, questions, for_group(sampling, name))
        for segment, found in segments.items():
            key = KEY_SEPARATOR.join(filter(None, [name, segment]))
            if isinstance(found, Unanswered):
                parts[key] = found
            else:
                parts[key] = part = _result(found, metric.model, words, questions)
                data = comparison_notes.data_of_arms(metric, found)
                findings[name].append(Finding(group_labels([segment])[0], words, found, part, data))
                by_group[group_labels([key])[0] or None] = findings[name][-1]
    result = _joined(parts, findings)
    result.view, result.figure = view_of(by_group), partial(_figure, by_group)
    result.lead = comparison_notes.lead(metrics, {name: own[0].comparison for name, own in findings.items()})
    result.warnings += [
        text for name in metrics for text in comparison_notes.every_row_paid(metrics[name], columns[name])
    ]
    if not new.quantiles:
        is_adjusted = any(finding.comparison.arms.is_adjusted() for own in findings.values() for finding in own)
        result.state = lambda: EXPERIMENT.state(experiment) | {ADJUSTED: is_adjusted}
    return result


def summary_of_experiment(
    experiment: Experiment, holder: str, questions: Questions, sampling: SamplerSettings
) -> Result:
    """A saved comparison's own posteriors, which are not those that `update` would make of its data."""
    options = Compare({}, {})
    Memory(options, experiment.measured, holder)  # gives the remembered flags back
    result = result_of_experiment(options, experiment, NewData.none(options, experiment), questions, sampling)
    result.command = "summarize"
    if ONLY_METRIC in experiment.fits:
        # Labelled as the groups of any saved update are.
        result, segments = copy.copy(result), result.groups or [""] * len(result.names)
        result.groups = ["/".join(filter(None, labels)) for labels in zip(segments, result.names)]
        result.names = [_ROWS[str(result.facts["model"])]] * len(result.names)
    result.view = View(hidden=(*AGAINST_CONTROL, "p_best", "expected_loss", "se", *PARAMETER_COLUMNS))
    return result


def _terms(options: Compare, experiment: Experiment, new: NewData) -> ComparisonTerms:
    settings = experiment.measured.settings
    segmented = bool(settings["arm"]) if "arm" in settings else new.table is None
    return terms_of(options)._replace(in_given_order=not settings.get("by"), segmented=segmented)


def _metric(name: str, fit: ConjugateFit, new: NewData, options: Compare) -> Metric:
    model, pool_rows = options.model, options.pool_rows
    if name in new.quantiles:
        return new.quantiles[name]
    if fit.family.name != "normal" or model == "normal":
        return Mean(fit, pool_rows, stated_model=model is not None)
    revenue = as_revenue(fit)
    if revenue is None and model == "revenue":
        raise BayesError("the earlier data are not amounts that are often zero, so the revenue model cannot take them")
    if revenue and name in new.with_gaps and not options.missing:
        raise BayesError("some amounts are missing, which may mean zero; give --missing zero or --missing drop")
    return Mean(revenue or fit)


def _joined(parts: dict[str, Result | Unanswered], findings: dict[str, list[Finding]]) -> Result:
    result, every = stacked(parts), [finding for own in findings.values() for finding in own]
    result.warnings = verdict.split_warnings(every) + result.warnings
    result.verdict = verdict.of_experiment(every, has_guardrails=len(findings) > 1)
    are_controls = np.concatenate(list(map(_control_rows, parts.values())))
    result.inapplicable = dict.fromkeys(AGAINST_CONTROL, are_controls)
    if len(findings) > 1:
        result.groups_overlap = True
        result.explanation = partial(_steps_of_each, [own[0] for own in findings.values()])
    return result


def _control_rows(part: Result | Unanswered) -> Array:
    """In a segment without an answer, no cell is empty by design."""
    if isinstance(part, Unanswered):
        return np.zeros(len(part.rows), dtype=bool)
    return np.array([name == part.facts["control"] for name in part.names])


def _lower_is_better(asked: list[str], columns: dict[str, str]) -> set[str]:
    """The metrics that the flag names, by their column or by a condition on it."""
    by_key = {column_key(column): name for name, column in columns.items() if column}
    found = set()
    for text in asked:
        named = [key for key in (column_key(text), column_key(comparison_notes.column_of(text))) if key in by_key]
        if not named:
            cure = suggestion(text, columns.values()) if by_key else "give --minimize"
            raise BayesError(f"--lower-is-better {text} names no metric; {cure}")
        found.add(by_key[named[0]])
    return found


def _result(comparison: Comparison, model: str, metric: str, questions: Questions) -> Result:
    names = comparison.posterior.names
    result = result_of("compare", comparison.posterior, questions, comparison.sampling)
    result.columns |= comparison.columns
    result.facts |= {"best": names[comparison.best], "control": names[comparison.terms.control], "model": model}
    result.facts |= comparison.facts
    result.notes += comparison_notes.of_comparison(comparison, metric, questions)
    result.warnings += comparison_notes.unbalanced_covariates(comparison)
    result.explanation = partial(_steps, result, comparison, metric)
    return result


def _figure(findings: dict[str | None, Finding]) -> Figure:
    from bayescli.render.pictures.comparison import of_comparison

    return of_comparison(findings)


def _steps(result: Result, comparison: Comparison, metric: str) -> list[str]:
    from bayescli.render.explanations.comparison import steps

    return steps(result, comparison, metric)


def _steps_of_each(findings: list[Finding]) -> list[str]:
    steps = []
    for finding in findings:
        first, *rest = finding.result.explanation()
        steps += [f"For {finding.place()}. {first}", *rest]
    return steps
