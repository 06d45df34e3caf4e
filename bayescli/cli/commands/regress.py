from typing import Annotated

from bayescli.cli.options import (
    READ,
    Censoring,
    Deriving,
    Files,
    Learning,
    Output,
    PriorOnly,
    Text,
    Texts,
    arguments,
    in_data,
    in_model,
)
from bayescli.core.regression.responses import RESPONSES


class Regress(PriorOnly, Censoring, Files, Deriving, Learning, Output):
    """Examples:
    bayes regress 'y ~ x1 + x2' data.csv
    bayes regress data.csv --target y --prior lasso --plot
    bayes regress 'y ~ 0 + .' data.csv --sigma 1 --prior laplace:0,0.2 --map-only
    bayes regress 'score ~ hours + (1|school)' pupils.csv
    bayes regress 'bought ~ price + region' sales.csv --family binomial --exp
    bayes regress 'visits ~ age + offset(log(years))' patients.csv --family negative-binomial
    bayes regress 'hours ~ load' parts.csv --family weibull --event failed
    bayes regress 'grade ~ dose' trial.csv --family ordinal --levels low,mid,high
    bayes regress 'y ~ x' data.csv --prior x=normal:0,1 --null x=0
    bayes regress 'y ~ .' tuesday.csv --state fit.json

    Formulas are R's: + - : * . and 0 +, log exp sqrt abs scale, I(x^2), factor(x), offset(x), `odd names`,
    (1|g) and (x|g). They are parsed, never executed.

    Families: student resists outliers; poisson and negative-binomial are for counts, gamma for positive amounts,
    weibull for times that may be censored, and ordinal for ratings. A binomial response is 0 or 1, k/n or cbind(k, f).

    The prior on the slopes is flat (least squares), auto, normal:MEAN,SD, laplace:LOCATION,SCALE, ridge, lasso,
    horseshoe or hierarchical. NAME=DISTRIBUTION gives one row its own, and centred_Intercept=DISTRIBUTION is for
    the intercept at the predictors' means. The default is flat, or auto with group terms or another family.
    """

    data: Annotated[Texts, arguments("FORMULA FILES...", "The model, then files; else standard input.")] = None
    target: Annotated[Text, in_model("--target COL", "Short for the formula 'COL ~ .'")] = None
    prior: Annotated[
        Texts, in_model("--prior PRIOR", "As above, or an earlier --json result (- for a pipe)."), READ
    ] = None
    sigma: Annotated[Text, in_model("--sigma SD|COL", "The noise's standard deviation, if it is known.")] = None
    family: Annotated[str, in_model(f"--family {'|'.join(RESPONSES)}", "How the response is distributed.")] = "gaussian"
    levels: Annotated[Text, in_data("--levels A,B,...", "The levels of an ordered response, lowest first.")] = None
    null: Annotated[Text, in_model("--null NAME=VALUE", "Add the Bayes factor against that row being fixed.")] = None
    map_only: Annotated[bool, in_model("--map-only", "Find only the posterior's mode.")] = False
    exp: Annotated[bool, in_model("--exp", "Report ratios: of odds, rates, means or times.")] = False
    loo: Annotated[bool, in_model("--loo", "Add the leave-one-out score, to choose between models.")] = False
