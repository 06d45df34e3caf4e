from typing import Annotated

from bayescli.cli.options import Output, Text, in_model


class PlanTest(Output):
    """Examples:
    bayes plan --baseline 5% --lift 10%
    bayes plan --baseline 5% --lift 10% --per-day 2000 --looks 14
    bayes plan --baseline 31.5 --sd 80 --lift 5%

    per_arm is the size at which a true lift takes compare's p_beats_control to --sure, with probability --power.
    With --looks, false_wins is the chance that a gate at --sure ever ships an arm that is no better, and
    sure_each_look is the threshold that brings it back to one minus --sure.
    """

    baseline: Annotated[Text, in_model("--baseline X", "The control's rate, or with --sd its mean.")] = None
    lift: Annotated[Text, in_model("--lift P", "The least change worth finding, relative to the baseline.")] = None
    sd: Annotated[Text, in_model("--sd SD", "The standard deviation of one user's value.")] = None
    sure: Annotated[str, in_model("--sure P", "The p_beats_control at which you would ship.")] = "95%"
    power: Annotated[str, in_model("--power P", "The chance of reaching that, if the lift is real.")] = "80%"
    per_day: Annotated[Text, in_model("--per-day N", "The users of all the arms together, each day.")] = None
    arms: Annotated[str, in_model("--arms N", "The number of arms, with the control.")] = "2"
    looks: Annotated[Text, in_model("--looks K", "How many evenly spaced times the gate is read.")] = None
