from typing import Annotated, ClassVar, Literal

from bayescli.cli.options import (
    Categories,
    Exposure,
    Files,
    Level,
    Output,
    Text,
    Texts,
    Trials,
    Values,
    arguments,
    in_model,
)


class Prior(Level, Output):
    family: ClassVar[str]
    interval: Annotated[
        Literal["eti", "hdi"], in_model("--interval eti|hdi", "The summary's interval: equal tails or highest density.")
    ] = "eti"


class Beliefs(Prior):
    mean: Annotated[Text, in_model("--mean X", "The mean.")] = None
    median: Annotated[Text, in_model("--median X", "The median.")] = None
    mode: Annotated[Text, in_model("--mode X", "The most likely value.")] = None
    sd: Annotated[Text, in_model("--sd X", "The standard deviation.")] = None
    above: Annotated[Text, in_model("--above X", "It is above X, with probability --sure.")] = None
    below: Annotated[Text, in_model("--below X", "It is below X, with probability --sure.")] = None
    between: Annotated[Text, in_model("--between A,B", "It is between A and B, with equal tails.")] = None
    sure: Annotated[str, in_model("--sure P", "How sure you are of the bound or interval.")] = "95%"
    quantile: Annotated[Texts, in_model("--quantile P=X", "It is below X with probability P.")] = None


class FromGroups(Files, Prior):
    data: Annotated[Texts, arguments("DATA...", "Many groups, one to a row or argument.")] = None
    strength: Annotated[Text, in_model("--strength N", "How many trials, or events, the prior is worth.")] = None


class PriorBeta(FromGroups, Beliefs, Trials):
    """Examples:
    bayes prior beta --mean 0.5 --strength 10
    bayes prior beta --mode 0.9 --above 0.75 --sure 80%
    bayes prior beta --quantile 0.5=0.2 --quantile 0.75=0.28
    bayes prior beta rats.csv --successes y --trials n

    State two beliefs, or give the data of many groups. `--get prior` prints the form that --prior takes.
    """

    family = "beta"


class PriorGamma(FromGroups, Beliefs, Exposure, Values):
    """Examples:
    bayes prior gamma --between 2,10 --sure 90%
    bayes prior gamma --mean 3 --strength 6
    bayes prior gamma hospitals.csv --value deaths --exposure operations

    State two beliefs, or give the data of many groups. The strength is the shape.
    """

    family = "gamma"


class PriorDirichlet(FromGroups, Categories):
    """Examples:
    bayes prior dirichlet --mean red=0.5,green=0.3,blue=0.2 --strength 10
    bayes prior dirichlet votes.csv --category party --count votes --by district

    State the mean shares and a strength, or give the counts of many groups.
    """

    family = "dirichlet"
    mean: Annotated[Text, in_model("--mean P,...", "The mean share of each category.")] = None


class PriorNormal(Beliefs):
    """Examples:
    bayes prior normal --between -2,6 --sure 90%
    bayes prior normal --mean 0 --below 3 --sure 99%

    State two beliefs. `--get prior` prints the form that --prior takes.
    """

    family = "normal"


class PriorLognormal(Beliefs):
    """Examples:
    bayes prior lognormal --between 2,10 --sure 90%
    bayes prior lognormal --median 5 --below 20

    State two beliefs. `--get prior` prints the form that --prior takes.
    """

    family = "lognormal"
