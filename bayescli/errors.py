"""The one error that users see."""

from collections.abc import Iterable

from bayescli.text import listing


class BayesError(Exception):
    """Bad usage or input, or a question with no answer. The message names the cause and the cure."""


class NoDataError(BayesError):
    """Nothing was given to work on, so the user needs to see the usage."""


def nearest(word: str, choices: Iterable[str], likeness: float = 0.6) -> str | None:
    """The choice that the word may be a slip for, in any letter case."""
    from difflib import get_close_matches

    known = {choice.casefold(): choice for choice in choices}
    return next((known[near] for near in get_close_matches(word.casefold(), known, 1, likeness)), None)


def suggestion(word: str, choices: Iterable[str]) -> str:
    """The end of a message about a mistyped word: the nearest choice, or else the choices."""
    known = list(dict.fromkeys(choices))
    meant = nearest(word, known)
    return f"choose from {listing(known, 20)}" if meant is None else f"did you mean '{meant}'?"
