"""The one error that users see."""

from collections.abc import Iterable

from bayescli.text import listing


class BayesError(Exception):
    """Bad usage or input, or a question with no answer. The message names the cause and the cure."""


class NoDataError(BayesError):
    """Nothing was given to work on, so the user needs to see the usage."""


def suggestion(word: str, choices: Iterable[str]) -> str:
    """The end of a message about a mistyped word: the nearest choice, or else the choices."""
    from difflib import get_close_matches

    known = {choice.casefold(): choice for choice in choices}
    nearest = get_close_matches(word.casefold(), known, n=1)
    return f"did you mean '{known[nearest[0]]}'?" if nearest else f"choose from {listing(known.values(), 20)}"
