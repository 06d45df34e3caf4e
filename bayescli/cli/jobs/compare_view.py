"""What people are shown of a comparison: each arm's data, its estimate, its lift and its chance to be best."""

import math
from collections.abc import Mapping
from functools import partial

from bayescli.cli.jobs.results import PARAMETER_COLUMNS
from bayescli.core.experiments.contest import AGAINST_CONTROL
from bayescli.render.explanations.verdict import Finding
from bayescli.result import Captions, View
from bayescli.text import percent, show

_LIFT_DIGITS = 3
_ABOUT_THE_ARM = ("mle", "se", "sd", "map", "lower", "upper", "gap_lower", "gap_upper", *PARAMETER_COLUMNS)
_TOLD_OTHERWISE = ("n", "best", "control", *(name for name in AGAINST_CONTROL if name.startswith(("lift", "diff"))))


def view_of(findings: Mapping[str | None, Finding]) -> View:
    """By the label of each group."""
    first = next(iter(findings.values()))
    interval = f"{percent(float(first.result.facts['level'] or 0), 6)} interval"
    gain = " or ".join(sorted({finding.gain() for finding in findings.values()}, reverse=True))
    return View(
        hidden=(*_ABOUT_THE_ARM, "median", *_TOLD_OTHERWISE),
        spare=(("expected_loss",), ("p_beats_control",), ("data",)),
        leading=("data", "mean", "median", gain, interval, "p_best", "p_beats_control", "p_min_lift"),
        captions=partial(_captions, findings, gain, interval),
    )


def _captions(findings: Mapping[str | None, Finding], gain: str, interval: str, digits: int | None) -> Captions:
    captions: Captions = {"data": {}, gain: {}, interval: {}}
    for group, finding in findings.items():
        for arm, name in enumerate(finding.result.names):
            captions["data"][group, name] = finding.data[arm]
            middle, lower, upper = (_gain(finding, arm, end, digits) for end in ("", "_lower", "_upper"))
            is_control = arm == finding.comparison.terms.control
            captions[gain][group, name] = "control" if is_control else middle
            captions[interval][group, name] = "-" if is_control else f"{lower} to {upper}"
    return captions


def _gain(finding: Finding, arm: int, end: str, digits: int | None) -> str:
    value = finding.gain_of(arm, end)
    written = percent if finding.gain() == "lift" and not math.isnan(value) else show
    return ("+" if value > 0 else "") + written(value, digits or _LIFT_DIGITS)
