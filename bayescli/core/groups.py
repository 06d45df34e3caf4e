"""Groups that are analysed apart, so that one without an answer does not stop the others."""

from __future__ import annotations

import zlib
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from bayescli.core.statistics import UNGROUPED, group_labels
from bayescli.errors import BayesError
from bayescli.messages import fits as messages

if TYPE_CHECKING:
    from bayescli.core.inference.settings import SamplerSettings

Answer = TypeVar("Answer")


class Unanswered(NamedTuple):
    cause: str
    rows: Sequence[str] = ()
    """The names of its rows, where they are not those of the other groups."""


def each_group(keys: Iterable[str], answer: Callable[[str], Answer]) -> dict[str, Answer | Unanswered]:
    """Refuses only if no group has an answer."""
    answers: dict[str, Answer | Unanswered] = {}
    refusals: dict[str, BayesError] = {}
    for key in keys:
        try:
            answers[key] = answer(key)
        except BayesError as error:
            answers[key], refusals[key] = Unanswered(str(error)), error
    if refusals and len(refusals) == len(answers):
        key, first = next(iter(refusals.items()))
        if key == UNGROUPED:
            raise first
        raise BayesError(messages.in_group(group_labels([key])[0], str(first))) from first
    return answers


def for_group(sampling: SamplerSettings, key: str) -> SamplerSettings:
    """Groups that shared their random numbers would have correlated draws. Ungrouped data keep the seed itself."""
    return sampling._replace(seed=sampling.seed + (zlib.crc32(key.encode(errors="surrogatepass")) << 32))


def answered(answers: dict[str, Answer | Unanswered]) -> dict[str, Answer]:
    return {key: answer for key, answer in answers.items() if not isinstance(answer, Unanswered)}
