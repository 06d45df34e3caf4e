from typing import Annotated

from bayescli.cli.options import Output, Text, Texts, arguments, in_model


class Weigh(Output):
    """Examples:
    bayes weigh plain.json logged.json
    bayes weigh fair.json biased.json --prior 3,1

    The results are of update, regress or model, saved with --json, and must be on the same observations. Their
    families may differ, and one may model log(y) where another models y. The evidence needs proper priors;
    leave-one-out needs --loo on every fit. elpd_diff_se is paired row by row, so it is the error of the difference.
    """

    data: Annotated[Texts, arguments("RESULTS...", "Two or more saved results.")] = None
    prior: Annotated[Text, in_model("--prior A,B,...", "The models' prior odds, in order; else equal.")] = None
