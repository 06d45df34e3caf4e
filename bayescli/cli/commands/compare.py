from typing import Annotated, Literal

from bayescli.cli.options import (
    CHOICE,
    LAYOUT,
    MEASURED,
    READ,
    Deriving,
    Exposure,
    Files,
    Learning,
    Means,
    Output,
    Text,
    Texts,
    TrialCounts,
    arguments,
    in_data,
    in_model,
)


class Compare(Files, Exposure, Means, TrialCounts, Deriving, Learning, Output):
    """Examples:
    bayes compare A=50/1000 B=65/1000 C=58/1000
    bayes compare events.csv --arm variant --outcome converted --require 'B.p_best>=0.95'
    bayes compare orders.csv --arm variant --by country --value revenue --model revenue
    bayes compare old=30/12.5 new=14/10 --model gamma --minimize
    bayes compare old.txt new.txt --model normal --minimize
    bayes compare users.csv --arm variant --successes clicks --trials sessions --split 90,10
    bayes compare users.csv --arm variant --value spend --covariate spend_before
    bayes compare users.csv --arm variant --outcome bought --outcome crashed --lower-is-better crashed
    bayes compare summary.csv --arm variant --value mean --sd sd --count n
    bayes compare latency.csv --arm build --value ms --metric p99 --minimize

    Data and priors are read as by update. Arms are labelled arguments, the values of --arm (or else --by), or
    one file each. expected_loss is what choosing an arm costs on average, in the metric's units. Rows are the
    units: where they differ more than the model allows, the posteriors widen to match.
    """

    arm: Annotated[Text, in_data("--arm COL", "The column that names the arms."), LAYOUT] = None
    outcome: Annotated[
        Texts, in_data("--outcome COL[=VALUE]", "A column of 0/1 or yes/no; repeat for more metrics."), MEASURED
    ] = None
    value: Annotated[
        Texts, in_data("--value COL", "A column of values or counts; repeat for more metrics."), MEASURED
    ] = None
    covariate: Annotated[Texts, in_data("--covariate COL", "Adjust for this earlier measurement."), MEASURED] = None
    prior: Annotated[Texts, in_model("--prior PRIOR", "Each arm's prior, or an earlier --json result."), READ] = None
    sigma: Annotated[Text, in_model("--sigma SD", "The normal model's noise, if it is known.")] = None
    control: Annotated[Text, in_model("--control ARM", "The arm that lift is measured against."), CHOICE] = None
    min_lift: Annotated[Text, in_model("--min-lift P", "Add p_min_lift, the chance of at least this gain.")] = None
    minimize: Annotated[bool, in_model("--minimize", "Lower is better."), CHOICE] = False
    lower_is_better: Annotated[Texts, in_model("--lower-is-better COL", "As --minimize, for one metric."), CHOICE] = (
        None
    )
    metric: Annotated[str, in_model("--metric mean|median|pNN", "What is compared of the values.")] = "mean"
    split: Annotated[Text, in_model("--split A,B", "The intended shares of the arms, as in 90,10."), CHOICE] = None
    pool_rows: Annotated[bool, in_model("--pool-rows", "Add up an arm's rows, however they differ."), CHOICE] = False
    null: Annotated[Text, in_model("--null equal", "Add the Bayes factor against one shared rate.")] = None
    model: Annotated[
        Literal["beta", "gamma", "normal", "revenue"] | None,
        in_model("--model beta|gamma|normal|revenue", "Proportions, rates, means, or amounts with zeros."),
        CHOICE,
    ] = None
    data: Annotated[Texts, arguments("DATA...", "Labelled data or files; else standard input.")] = None
