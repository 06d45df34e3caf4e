from typing import Annotated

from bayescli.cli.options import (
    Categories,
    Censoring,
    EachRow,
    Exposure,
    Files,
    Level,
    Means,
    Output,
    Sampling,
    Text,
    Texts,
    Trials,
    Values,
    arguments,
    in_model,
)


class Check(Censoring, EachRow, Files, Trials, Categories, Exposure, Means, Values, Level, Sampling, Output):
    """Examples:
    bayes check fit.json visits.csv
    bayes check fit.json visits.csv --plot
    bayes update normal times.csv --json | bayes check - times.csv

    The fit is a result of update, regress or model, saved with --json. The data are read as they were for the fit;
    give any --where again. Each draw of the posterior simulates a data set, and p_above is the chance that such a
    replicate's statistic is above the observed one. Near 0 or 1, the model misses that feature of the data.
    """

    data: Annotated[Texts, arguments("FIT DATA...", "A saved result (- for a pipe), then the data.")] = None
    target: Annotated[Text, in_model("--target COL", "Which of a model's observed columns to check.")] = None
