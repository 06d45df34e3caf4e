"""What is said about comparisons."""

from bayescli.errors import suggestion
from bayescli.text import counted, listing

OUT_OF_RANGE = "the arms' figures are too large or too small to compare; rescale the data or the prior"
NO_ARMS = "there are no arms; label the data (A=50/1000 B=65/1000), give --arm COL, or give a file for each"
TOO_EXACT = (
    "an arm's sd is under 1e-13 of its mean, which is too fine to integrate; subtract a constant from the values"
)
RATIO_NEEDS_ROWS = "amounts that are not counts need rows that differ, to show their spread; give a row for each user"
RATIO_CANNOT_POOL = "--pool-rows is for counts; amounts with fractions get their spread from the rows, so leave it out"
COVARIATE_WITH_SIGMA = "--covariate learns the noise that it leaves, so it cannot go with --sigma or a prior on sigma"
SEVERAL_TO_PREDICT = "a comparison on several metrics cannot predict; save the one that you want alone"


def empty_arms(names: list[str]) -> str:
    return f"the arm {listing(names)} has no data, so it cannot be compared"


def one_arm(name: str) -> str:
    return f"a comparison needs two arms or more, and there is only {name}"


def unknown_control(control: str, names: list[str]) -> str:
    return f"there is no arm '{control}'; {suggestion(control, names)}"


def sampled(draws: int) -> str:
    return f"This model is sampled: each probability is within about {draws**-0.5:.1g}."


def other_metrics(earlier: list[str], asked: list[str]) -> str:
    before, now = (listing(names) if len(names) > 1 else "one metric" for names in (earlier, asked))
    return f"a comparison on {before}, and this is on {now}"


def covariate_missing(covariate: str) -> str:
    return f"only some of the data came with the covariate '{covariate}'; it must be given for every batch or none"


def too_few_for_covariates(arm: str, covariates: int) -> str:
    return (
        f"the arm {arm} has too few rows for {counted(covariates, 'covariate')}: "
        f"it takes {covariates + 2} at least; give a row for each user"
    )


def covariates_leave_nothing(arm: str) -> str:
    return f"the covariates predict every row of {arm} exactly; a covariate must be measured before the test"


def too_few_for_quantile(arm: str, size: float, fewest: int) -> str:
    return (
        f"the arm {arm} has {counted(size, 'value')}, and this quantile takes {fewest:,} at least; "
        "measure more, or choose a --metric nearer the median"
    )


def wrong_shares(given: int, names: list[str]) -> str:
    return f"--split has {counted(given, 'share')} for {len(names)} arms ({listing(names)}); give one for each"


def no_share(arm: str, named: list[str]) -> str:
    return f"--split has no share for the arm '{arm}'; it names {listing(named)}"
