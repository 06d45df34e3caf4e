"""The values of --prior: keywords, distributions, NAME=DISTRIBUTION and saved results."""

import re
from collections.abc import Callable, Mapping

from bayescli.core.spec import FLAT, Priors, Spec
from bayescli.errors import BayesError, suggestion
from bayescli.read.arguments.distributions import looks_like_distribution, parse_distribution, parse_parameters
from bayescli.saved import document as saved
from bayescli.saved.kinds import DISTRIBUTIONS

_NAMED = re.compile(r"(.+?)=\s*(flat|[A-Za-z_-]+\s*[:(].*)", re.IGNORECASE)


def load_results(texts: list[str], keywords: Mapping[str, Spec]) -> dict[str, saved.Saved]:
    return {
        text: saved.load(text) for text in texts if text.strip().lower() not in keywords and saved.names_a_file(text)
    }


def read_priors(
    texts: list[str],
    loaded: dict[str, saved.Saved],
    keywords: Mapping[str, Spec],
    form: str,
    row_of: Callable[[str], str] | None = None,
) -> Priors:
    """`form` is the distribution that bare numbers stand for; `row_of` checks a row's name, if rows have priors."""
    priors: Priors = {}
    for text in texts:
        row, named = "", _NAMED.fullmatch(text) if row_of else None
        if text.strip().lower() in keywords:
            spec = keywords[text.strip().lower()]
        elif result := loaded.get(text):
            if not DISTRIBUTIONS.is_of(result):
                continue
            spec, *more = DISTRIBUTIONS.read(result).values()
            if more:
                raise BayesError(f"{result.name} holds several distributions, and a prior is one")
        elif named and row_of:
            row = row_of(named[1].strip())
            spec = FLAT if named[2].lower() == "flat" else parse_distribution(named[2], f"the prior of {named[1]}")
        elif looks_like_distribution(text):
            spec = parse_distribution(text, "the prior", improper=row_of is None)
        elif form and (re.match(r"\s*[-+.\d]", text) or "=" in text):
            spec = parse_parameters(form, text, "the prior", improper=True)
        else:
            raise BayesError(f"--prior {text} is no file, distribution or known prior; {suggestion(text, keywords)}")
        if row in priors:
            raise BayesError(f"{row or 'the model'} is given two priors, {priors[row]} and {spec}; give one")
        priors[row] = spec
    return priors
