"""A comparison in words: first what forbids acting on it, then what it found."""

import math
from typing import NamedTuple

from bayescli.core.experiments.comparison import Comparison
from bayescli.render.explanations.chances import chance_in_words
from bayescli.result import Result
from bayescli.text import listing, percent, show

_CONVINCING = 0.95
_SOUND_DIGITS = 9

_MOST_SPLIT_WARNINGS = 3


class Finding(NamedTuple):
    """One contest: a metric in a segment."""

    segment: str
    metric: str
    comparison: Comparison
    result: Result
    data: list[str]
    """Each arm's, in a few characters."""

    def place(self) -> str:
        return f"{self.metric} in {self.segment}" if self.segment else self.metric

    def figure(self, column: str, arm: int) -> float:
        return float(self.result.columns[column][arm])

    def rivals(self) -> list[int]:
        """The arms other than the control, the likeliest to beat it first."""
        arms = [arm for arm in range(len(self.result.names)) if arm != self.comparison.terms.control]
        return sorted(arms, key=lambda arm: -self.figure("p_beats_control", arm))

    def gain(self) -> str:
        """A percentage of a control that may be zero or less would mislead, so then the difference is given."""
        return "lift" if self.figure("lower", self.comparison.terms.control) > 0 else "diff"

    def gain_of(self, arm: int, end: str = "") -> float:
        """The median, or an end of the interval. Written with its integral's error, 1% would be 0.999999999999%."""
        column = self.gain()
        figure = self.figure(column + end, arm)
        nearer_end = min(abs(self.figure(f"{column}_{side}", arm)) for side in ("lower", "upper"))
        if abs(figure) < 10**-_SOUND_DIGITS * nearer_end:
            return 0.0
        return float(f"{figure:.{_SOUND_DIGITS}g}")

    def winners(self) -> list[int]:
        return [arm for arm in self.rivals() if self.figure("p_beats_control", arm) >= _CONVINCING]

    def losers(self) -> list[int]:
        return [arm for arm in self.rivals() if 1 - self.figure("p_beats_control", arm) >= _CONVINCING]

    def named(self, arms: list[int]) -> str:
        names = [self.result.names[arm] for arm in arms]
        return " and ".join(filter(None, [listing(names[:-1]), *names[-1:]]))

    def control(self) -> str:
        return self.result.names[self.comparison.terms.control]


def of_experiment(findings: list[Finding], has_guardrails: bool) -> str:
    """With several metrics, each is a guardrail for the others."""
    lines = [f"Do not act on this: {warning}." for warning in split_warnings(findings)]
    if has_guardrails:
        lines += [line for finding in findings for line in _failed_guardrails(finding)]
    for finding in findings:
        sentence = _of_contest(finding, has_guardrails)
        lines.append(f"{finding.segment}: {sentence}" if finding.segment else sentence)
    return "\n".join(lines)


def split_warnings(findings: list[Finding]) -> list[str]:
    """One for each segment, since its metrics share their rows."""
    warnings = {}
    for finding in findings:
        if (split := finding.comparison.split) and split.is_broken and finding.segment not in warnings:
            sizes, expected = (listing(show(round(size)) for size in each) for each in split)
            warnings[finding.segment] = (
                f"the split{f' in {finding.segment}' if finding.segment else ''} is broken, with sizes {sizes} "
                f"where {expected} were expected (p_split {show(split.chance, 2)}); "
                "check the assignment and the logging, or give the intended --split"
            )
    shown, others = list(warnings.values())[:_MOST_SPLIT_WARNINGS], list(warnings)[_MOST_SPLIT_WARNINGS:]
    return [*shown, f"the split is also broken in {listing(others)}; see p_split"] if others else shown


def _failed_guardrails(finding: Finding) -> list[str]:
    return [
        f"Guardrail failed: {finding.result.names[arm]} is worse than {finding.control()} on {finding.place()}, "
        f"with {_odds(1 - finding.figure('p_beats_control', arm))}. {_on_lift(finding, arm)}"
        for arm in finding.losers()
    ]


def _of_contest(finding: Finding, has_guardrails: bool) -> str:
    comparison, names = finding.comparison, finding.result.names
    best = comparison.best
    measured = finding.rivals()[0] if best == comparison.terms.control else best
    sentences = [_on_min_lift(finding), _on_winners(finding), _on_lift(finding, measured)]
    if len(names) > 2 and not has_guardrails:
        sentences.append(_on_losers(finding))
    if not math.isnan(loss := finding.figure("expected_loss", best)):
        sentences.append(f"Choosing {names[best]} has an expected loss of {show(loss, 2)}.")
    if comparison.rests_on_prior:
        sentences.append("This rests on the prior more than on the data.")
    return " ".join(filter(None, sentences))


def _on_min_lift(finding: Finding) -> str:
    if (least := finding.comparison.terms.min_lift) is None:
        return ""
    arm = max(finding.rivals(), key=lambda arm: finding.figure("p_min_lift", arm))
    name, chance = finding.result.names[arm], finding.figure("p_min_lift", arm)
    passes = f"reaches the minimum lift of {percent(least)}"
    if least < 0:
        passes = f"avoids being over {percent(-least)} worse than {finding.control()}"
    if chance >= _CONVINCING:
        return f"{name} {passes}, with {_odds(chance)}."
    return f"No arm clearly {passes}: the chance that {name} does is only {percent(chance)}."


def _on_winners(finding: Finding) -> str:
    names, best = finding.result.names, finding.comparison.best
    chance, winners = finding.figure("p_best", best), finding.winners()
    beat = f"{finding.named(winners)} {'each beat' if len(winners) > 1 else 'beats'} {finding.control()}"
    if chance >= _CONVINCING:
        rank = "lowest" if finding.comparison.terms.minimize else "best"
        others = f" {beat}." if len(winners) > 1 else ""
        return f"{names[best]} is {rank} on {finding.metric}, with {_odds(chance)}.{others}"
    lead = f"{names[best]} leads with {_odds(chance)}"
    if not winners:
        return f"No arm is clearly best on {finding.metric}: {lead}."
    odds = _odds(finding.figure("p_beats_control", winners[-1])) + (" or more" if len(winners) > 1 else "")
    return f"{beat} on {finding.metric}, with {odds}, but no arm is clearly best: {lead}."


def _on_losers(finding: Finding) -> str:
    if not (losers := finding.losers()):
        return ""
    return f"{finding.named(losers)} {'are' if len(losers) > 1 else 'is'} clearly worse than {finding.control()}."


def _on_lift(finding: Finding, arm: int) -> str:
    written = percent if finding.gain() == "lift" else show
    middle, lower, upper = (finding.gain_of(arm, end) for end in ("", "_lower", "_upper"))
    ends = " to ".join(f"{'+' if end > 0 else ''}{written(end, 3)}" for end in (lower, upper))
    level = percent(finding.result.level(), 6)
    side = "below" if middle < 0 else "above"
    place = f"{written(abs(middle), 3)} {side}" if middle else "level with"
    return f"{finding.result.names[arm]} is {place} {finding.control()} ({level} interval {ends})."


def _odds(chance: float) -> str:
    return f"probability {chance_in_words(chance)}"
