from typing import Annotated, ClassVar

from bayescli.cli.options import (
    READ,
    Categories,
    Deriving,
    EachRow,
    Exposure,
    Files,
    Learning,
    Means,
    Output,
    PriorOnly,
    Stream,
    Text,
    Texts,
    Trials,
    Values,
    arguments,
    in_model,
)


class Update(PriorOnly, EachRow, Files, Deriving, Stream, Learning, Output):
    family: ClassVar[str]
    data: Annotated[Texts, arguments("DATA...", "Data as above, or files; else standard input.")] = None
    prior: Annotated[
        Texts, in_model("--prior PRIOR", "As above, or an earlier --json result (- for a pipe)."), READ
    ] = None
    null: Annotated[Text, in_model("--null X", "Add the Bayes factor of the prior against this point.")] = None


class UpdateBeta(Update, Trials):
    """Examples:
    bayes update beta 3/10 --prior 5,5
    bayes update beta HTTHTTTHTT --explain --plot
    bayes update beta A=3/10 B=5/12 --above 0.5
    bayes update beta events.csv --outcome converted --by variant
    bayes update beta 0/300 --below 1% --require 'p_below>=0.95'
    bayes update beta 2/50 --state flaky.json --half-life 200 --batch-id run-17

    Data are 3/10, 3 7, heads=3 tails=7, HTTH, or a table of counts or outcomes. The prior is uniform (the
    default), jeffreys, or ALPHA,BETA. With groups, empirical and hierarchical learn it from them.
    """

    family = "beta"


class UpdateDirichlet(Update, Categories):
    """Examples:
    bayes update dirichlet red=3 green=5 blue=2 --prior jeffreys
    cut -d' ' -f9 access.log | sort | uniq -c | bayes update dirichlet
    bayes update dirichlet survey.csv --category answer --by region
    bayes update dirichlet 16 19 9 17 19 20 --null equal

    Data are counts, labelled or not, or a column of labels. The prior is uniform (the default), jeffreys, one
    number for every category, 1,2,3 or red=2,green=1. With groups, empirical and hierarchical learn it from them.
    """

    family = "dirichlet"


class UpdateGamma(Update, Exposure, Values):
    """Examples:
    bayes update gamma 12/3.5
    bayes update gamma 2 0 3 1 --prior 2,1 --above 2
    bayes update gamma incidents.csv --value incidents --exposure days --by service

    Data are EVENTS/EXPOSURE, or counts that each cover one unit. The prior is jeffreys (the default) or
    SHAPE,RATE. With groups, empirical and hierarchical learn it from them.
    """

    family = "gamma"


class UpdateNormal(Update, Means, Values):
    """Examples:
    bayes update normal 4.1 5.3 4.8
    bayes update normal 4.1 5.3 4.8 --sigma 1 --prior normal:0,2
    bayes update normal timings.csv --value ms --by build
    bayes update normal days.csv --value mean --sd sd --count n

    The prior is flat in mu and in log sigma, unless it is auto, a distribution for mu such as normal:MEAN,SD,
    or sigma=DISTRIBUTION.
    """

    family = "normal"
    sigma: Annotated[Text, in_model("--sigma SD", "The noise's standard deviation, if it is known.")] = None
