"""The prior and the data of an update, in a few words."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from bayescli.text import counted

if TYPE_CHECKING:
    from bayescli.core.conjugate.family import Family, Updated
    from bayescli.core.statistics import Statistics

_LONGEST_PRIOR = 200


def _trials(statistics: Statistics) -> str:
    successes, failures = statistics["successes"].sum(), statistics["failures"].sum()
    return f"{counted(successes, 'success', 'successes')} in {counted(successes + failures, 'trial')}"


def _events(statistics: Statistics) -> str:
    events, exposure = statistics["events"].sum(), statistics["exposure"].sum()
    return f"{counted(events, 'event')} in {counted(exposure, 'unit')} of exposure"


def _categories(statistics: Statistics) -> str:
    categories = counted(len(statistics.columns), "category", "categories")
    return f"{counted(statistics.values.sum(), 'observation')} in {categories}"


def _values(statistics: Statistics) -> str:
    return counted(statistics["count"].sum(), "value")


def _amounts(statistics: Statistics) -> str:
    payments = statistics["count"].sum()
    return f"{counted(payments, 'payment')} in {counted(payments + statistics['zeros'].sum(), 'row')}"


_BY_KIND: dict[str, Callable[[Statistics], str]] = {
    "trials": _trials,
    "events": _events,
    "categories": _categories,
    "means": _values,
    "amounts": _amounts,
}


def data_in_words(family: Family, statistics: Statistics) -> str:
    return _BY_KIND[family.data](statistics)


def prior_in_words(updated: Updated) -> str:
    family, priors, stated = updated.family, updated.priors, updated.priors[""]
    if stated != updated.prior:
        text = str(updated.prior)
        return f"{text if len(text) < _LONGEST_PRIOR else text[:_LONGEST_PRIOR] + '...'}, learned from the groups"
    if family.named_rows and not stated.parameters:
        return updated.prior_text()
    words = [f"{row} {spec.described()}".strip() for row, spec in priors.items()]
    words += [f"{row}={text}" for row, text in updated.implied_priors().items()]
    if stated.parameters:
        words += [keyword for keyword, spec in family.keywords.items() if spec == stated]
    return ", ".join(words)


def explain_priors_alone() -> list[str]:
    return ["The observations are left out, so there is no likelihood, and these rows are the priors themselves."]
