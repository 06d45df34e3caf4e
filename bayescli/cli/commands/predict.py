from typing import Annotated

from bayescli.cli.options import Files, Output, Sampling, Summary, Text, Texts, arguments, in_model


class Predict(Files, Summary, Sampling, Output):
    """Examples:
    bayes predict beta:8,12 --trials 20 --above 10
    bayes update gamma 12/3.5 --json | bayes predict --exposure 7 --pmf
    bayes predict fit.json new.csv
    bayes predict fit.json area=80 age=10
    bayes predict fit.json wells.csv --contrast distance=0,100

    The posterior is a distribution or any saved result; a regression or a model also takes new rows, from files
    or as COL=VALUE. A group column that is absent means a new group. For counts, --above and --below are strict.
    """

    data: Annotated[Texts, arguments("POSTERIOR ROWS...", "What is known, then any new rows.")] = None
    trials: Annotated[Text, in_model("--trials N", "The number of trials to come; 1 unless given.")] = None
    exposure: Annotated[Text, in_model("--exposure X", "The exposure to come; 1 unless given.")] = None
    sigma: Annotated[Text, in_model("--sigma SD|COL", "The noise of the new values, if it is known.")] = None
    target: Annotated[Text, in_model("--target COL", "Which of a model's observed columns to predict.")] = None
    contrast: Annotated[
        Text, in_model("--contrast COL=A,B", "The mean response at B less that at A, over the rows.")
    ] = None
    mean_only: Annotated[bool, in_model("--mean-only", "Predict the expected value, without noise.")] = False
    pmf: Annotated[bool, in_model("--pmf", "List each count with its probability.")] = False
