"""What the families of `update` refuse, and note."""

from bayescli.errors import suggestion
from bayescli.text import counted, listing, show

NO_EVIDENCE = "log_evidence is undefined, because the prior is improper."
COMPARISON_NEEDS_NORMAL_PRIOR = (
    "a comparison needs a flat or normal prior on mu; for others use `bayes regress 'y ~ 1'`"
)
NEEDS_EVIDENCE = "a Bayes factor needs the evidence, which an improper prior lacks; give a proper --prior"
NO_EQUALITY_TEST = "--null equal weighs rates: it needs the beta or gamma model, under a prior that is not hierarchical"
ADJUSTED_AWAY = "the covariates would take an arm's revenue below zero; leave them out, or give --model normal"
JOINT_MODE = "map is the joint mode of all the shares; there is none if an alpha is under 1, or all are 1."
ONE_CATEGORY = "only one category is known, so its share is 1; name the others with a count of 0"
ONE_CATEGORY_TO_PREDICT = "a prediction needs two categories or more"
REVENUE = "Revenue per row is the share who pay (under the beta prior) times their mean amount."

AUTO_NOISE = "exponential:1/sd"
THE_PRIOR, THE_NULL = "the prior", "--null"
NULL_PROBABILITY = "--null must be one probability, such as 0.5"
NULL_RATE = "--null must be one rate, of 0 or more"
NULL_MEAN = "--null must be one value of mu"

# Why a posterior is improper.
NO_SPREAD = "it takes two different values to learn the spread; give --sigma, or a prior such as sigma=halfnormal:1"
NO_DATA = "a flat prior needs some data"
FLAT_SIGMA = "a prior that is flat in sigma needs three values"
VAGUE_SIGMA = "the prior on sigma needs more data"
EQUAL_VALUES = "the values are all the same"
NO_REVENUE = "it takes a positive amount, and a proper prior on the share"


def needs_count(prior: str, what: str) -> str:
    return f"the prior {prior} needs some {what}; give a proper prior"


def needs_every_category(prior: str) -> str:
    return f"the prior {prior} needs every category to occur"


def improper(groups: list[str], cause: str) -> str:
    if not groups:
        return f"the posterior is improper: {cause}"
    return f"the posterior of {'group' if len(groups) == 1 else 'groups'} {listing(groups)} is improper: {cause}"


def null_for_now(refusal: str) -> str:
    return f"{refusal}; its figures are null until more data come"


def overdispersed(family: str, groups: list[str]) -> str:
    rows = f"the rows of {listing(groups)}" if groups else "the rows"
    return (
        f"{rows} differ more than one {family} rate allows (see dispersion), so the interval is too narrow; "
        "give each row its own rate with --each-row --prior hierarchical, or use `bayes compare` for arms"
    )


def wrong_prior(form: str, keywords: list[str], given: str) -> str:
    return f"the prior must be a {form} distribution, or {', '.join(keywords)}; not {given}"


def wrong_prior_on_mu(given: str) -> str:
    return f"the prior on mu must be flat, auto or a distribution such as normal:0,2, not {given}"


def wrong_future(measure: str, family: str) -> str:
    return f"--{measure} does not apply to a {family} model"


def cannot_predict(family: str) -> str:
    return f"a {family} model cannot predict single observations; give --mean-only"


def cannot_compare(family: str) -> str:
    return f"the groups of a {family} model have no single quantity to compare"


def no_bayes_factor(family: str) -> str:
    return f"a {family} model has no Bayes factor"


def no_prior_for_groups(family: str) -> str:
    return f"an ungrouped {family} result cannot be the prior of groups; state the prior instead"


def wrong_length(what: str, numbers: int, categories: list[str]) -> str:
    return (
        f"{what} has {numbers} numbers for {counted(len(categories), 'category', 'categories')} "
        f"({listing(categories)}); name them, as in red=2,green=1"
    )


def category_left_out(what: str, category: str, named: list[str]) -> str:
    return f"{what} has no number for the category '{category}'; {suggestion(category, named)}"


def null_shares(total: float) -> str:
    return f"--null must be `equal`, or shares that add up to 1, not to {show(total, 8)}"
