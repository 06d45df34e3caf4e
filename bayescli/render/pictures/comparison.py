"""A comparison's arms, and how far each is from the control."""

from collections.abc import Mapping

import numpy as np

from bayescli.core.numerics.arrays import quietly
from bayescli.figure import Curve, Curves, Figure, Forest, Intervals, Mark, Panels, Plot, Scale
from bayescli.render.explanations.verdict import Finding
from bayescli.render.pictures.densities import densities
from bayescli.render.pictures.forests import LARGEST, forest, interval_words
from bayescli.render.pictures.panels import MOST_WIDE
from bayescli.text import printable

_MOST_CURVES = 4
_POINTS = 150
_REACH = 1.8
"""Times the distance to an interval's end."""
_ENDS = ("", "_lower", "_upper")


def of_comparison(findings: Mapping[str | None, Finding]) -> Figure:
    """Lifts are alike whatever their metric. Differences are alike only within one."""
    first = next(iter(findings.values()))
    if len(findings) == 1:
        return Panels([_arms(first), *_gains(first)])
    alike: dict[str, dict[str | None, Finding]] = {}
    for group, finding in findings.items():
        alike.setdefault("" if finding.gain() == "lift" else finding.metric, {})[group] = finding
    forests = [plot for own in alike.values() for plot in _forest(own)]
    return Panels(forests[:MOST_WIDE] or [_arms(first)])


def _arms(finding: Finding) -> Plot:
    result, arms = finding.result, range(len(finding.result.names))
    if len(arms) > _MOST_CURVES or np.isnan(result.columns["median"]).any():
        return forest(result, arms, finding.metric)
    # The control comes last, so that each other arm has the colour of its lift.
    in_order = sorted(arms, key=lambda arm: arm == finding.comparison.terms.control)
    return densities(result, {arm: finding.comparison.posterior.marginal(arm) for arm in in_order}, finding.metric)


def _title(findings: list[Finding]) -> str:
    metrics, controls = {finding.metric for finding in findings}, {finding.control() for finding in findings}
    metric = f" in {metrics.pop()}" if len(metrics) == 1 else ""
    control = controls.pop() if len(controls) == 1 else "the control"
    words = "lift{} over {}" if findings[0].gain() == "lift" else "difference{} from {}"
    return printable(words.format(metric, control))


def _scale(finding: Finding) -> Scale:
    return "percent" if finding.gain() == "lift" else "linear"


def _gain(finding: Finding, arm: int) -> list[float]:
    return [finding.figure(finding.gain() + end, arm) for end in _ENDS]


def _forest(findings: Mapping[str | None, Finding]) -> list[Forest]:
    """None, if no gain is finite."""
    rows = {
        printable(": ".join(filter(None, [group, finding.result.names[arm]]))): gain
        for group, finding in findings.items()
        for arm in finding.rivals()
        if np.abs(gain := _gain(finding, arm)).max() < LARGEST
    }
    if not rows:
        return []
    first = next(iter(findings.values()))
    caption = f"median, with {interval_words(first.result)}"
    estimates = Intervals(*zip(*rows.values()))
    return [Forest(_title(list(findings.values())), list(rows), estimates, caption, _scale(first), [Mark(0)])]


@quietly
def _gains(finding: Finding) -> list[Plot]:
    rivals, terms = sorted(finding.rivals()), finding.comparison.terms
    if len(rivals) >= _MOST_CURVES:
        return [*_forest({None: finding})]
    gaps, curves = finding.comparison.gaps(finding.gain() == "lift"), []
    for position, arm in enumerate(rivals):
        middle, lower, upper = _gain(finding, arm)
        gap = gaps.take(slice(position, position + 1))
        first = max(middle - _REACH * (middle - lower), float(np.min(gap.support()[0])))
        x = np.sort(np.r_[np.linspace(first, middle + _REACH * (upper - middle), _POINTS), lower, upper])
        y = np.exp(gap.log_density(x[:, None])[:, 0]) if 0 < x[-1] - x[0] < LARGEST else np.nan * x
        if not np.isfinite(y).all():
            return [*_forest({None: finding})]
        curves.append(Curve(printable(finding.result.names[arm]), x.tolist(), y.tolist(), [(lower, upper)]))
    marks = [Mark(0)]
    if terms.min_lift is not None and finding.gain() == "lift":
        marks.append(Mark(-terms.min_lift if terms.minimize else terms.min_lift, "minimum lift"))
    caption = f"shaded: {interval_words(finding.result)}"
    title = f"{curves[0].label}: {_title([finding])}" if len(curves) == 1 else _title([finding])
    return [Curves(title, "density", curves, _scale(finding), caption, marks)]
