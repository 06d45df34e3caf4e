from typing import Annotated

from bayescli.cli.options import (
    Categories,
    EachRow,
    Exposure,
    Files,
    Level,
    Output,
    Text,
    Texts,
    Trials,
    Values,
    arguments,
    in_data,
    in_model,
)


class Mle(EachRow, Files, Categories, Trials, Exposure, Values, Level, Output):
    """Examples:
    bayes mle 3/10
    bayes mle red=3 green=5 blue=2
    bayes mle normal -1 0 4
    bayes mle weibull lifetimes.csv --value hours --event failed
    bayes mle auto samples.txt

    The family is binomial, multinomial, poisson, negative-binomial, exponential, normal, lognormal, gamma,
    weibull or beta; auto ranks them by AIC. With none named, the data are counts, as for update.
    """

    words = (
        *("auto", "binomial", "multinomial", "poisson", "negative-binomial", "exponential"),
        *("normal", "lognormal", "gamma", "weibull", "beta"),
    )
    event: Annotated[Text, in_data("--event COL[=VALUE]", "1 where the event was seen, 0 where censored.")] = None
    discrete: Annotated[bool, in_model("--discrete", "Make auto rank the families of counts.")] = False
    at: Annotated[Text, in_model("--at X,...", "Add the log-likelihood at these parameter values.")] = None
    data: Annotated[Texts, arguments("FAMILY DATA...", "Numbers, counts or files; else standard input.")] = None
