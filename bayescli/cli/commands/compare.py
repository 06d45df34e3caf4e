from typing import Annotated, Literal

from bayescli.cli.options import (
    CHOICE,
    LAYOUT,
    READ,
    Exposure,
    Files,
    Learning,
    Means,
    Output,
    Sampling,
    Summary,
    Text,
    Texts,
    Trials,
    arguments,
    in_data,
    in_model,
)


class Compare(Files, Exposure, Means, Trials, Summary, Learning, Sampling, Output):
    """Examples:
    bayes compare A=50/1000 B=65/1000 C=58/1000
    bayes compare events.csv --arm variant --outcome converted --require 'B.p_best>=0.95'
    bayes compare orders.csv --arm variant --by country --value revenue --model revenue
    bayes compare old=30/12.5 new=14/10 --model gamma --minimize
    bayes compare old.txt new.txt --model normal --minimize

    Data and priors are read as by update. Arms are labelled arguments, the values of --arm (or else --by), or
    one file each. expected_loss is what choosing an arm costs on average, in the metric's units.
    """

    arm: Annotated[Text, in_data("--arm COL", "The column that names the arms."), LAYOUT] = None
    prior: Annotated[Texts, in_model("--prior PRIOR", "Each arm's prior, or an earlier --json result."), READ] = None
    sigma: Annotated[Text, in_model("--sigma SD", "The normal model's noise, if it is known.")] = None
    control: Annotated[Text, in_model("--control ARM", "The arm that lift is measured against."), CHOICE] = None
    min_lift: Annotated[Text, in_model("--min-lift P", "Add p_min_lift, the chance of at least this gain.")] = None
    minimize: Annotated[bool, in_model("--minimize", "Lower is better."), CHOICE] = False
    model: Annotated[
        Literal["beta", "gamma", "normal", "revenue"] | None,
        in_model("--model beta|gamma|normal|revenue", "Proportions, rates, means, or amounts with zeros."),
    ] = None
    data: Annotated[Texts, arguments("DATA...", "Labelled data or files; else standard input.")] = None
