from typing import Annotated

from bayescli.cli.options import Files, Output, Sampling, Summary, Text, Texts, arguments, in_model


class Diagnose(Files, Summary, Sampling, Output):
    """Examples:
    bayes diagnose --prior 0.00001 --sens 0.999 --spec 0.999
    bayes diagnose --prior 1% --sens 90% --fpr 9% --result +,+,-
    bayes diagnose --prior 2% --tp 45 --fp 0 --fn 5 --tn 50
    bayes diagnose --prior 30% --lr 8 --lr 0.5
    bayes diagnose --prior 1% --likelihood 0.8 --evidence 0.1
    bayes diagnose fly=0.999999:1e-9 airplane=1e-6:0.9
    bayes diagnose --survey 50/3330 --sens 103/122 --spec 399/401

    A probability is 0.05, 5% or 1/20. A sensitivity or specificity written as counts (103/122), or a prior
    written as a beta, is uncertain, and the result then has an interval. Results in turn are taken to be
    independent.
    """

    data: Annotated[
        Texts, arguments("HYPOTHESES...", "NAME=PRIOR:LIKELIHOOD[:...], or a table of the same columns.")
    ] = None
    prior: Annotated[
        Text, in_model("--prior --prevalence P", "Before the evidence: a probability, beta:A,B or study.")
    ] = None
    sens: Annotated[Texts, in_model("--sens --sensitivity --tpr P", "P(positive | diseased).")] = None
    spec: Annotated[Texts, in_model("--spec --specificity P", "P(negative | healthy).")] = None
    fpr: Annotated[Texts, in_model("--fpr P", "P(positive | healthy), in place of --spec.")] = None
    result: Annotated[Texts, in_model("--result +,-,...", "The results in turn; + unless given.")] = None
    tp: Annotated[Text, in_model("--tp N", "A validation study's true positives.")] = None
    fp: Annotated[Text, in_model("--fp N", "Its false positives.")] = None
    fn: Annotated[Text, in_model("--fn N", "Its false negatives.")] = None
    tn: Annotated[Text, in_model("--tn N", "Its true negatives.")] = None
    lr: Annotated[Texts, in_model("--lr RATIO", "The likelihood ratio of a finding.")] = None
    likelihood: Annotated[Text, in_model("--likelihood P", "P(evidence | hypothesis).")] = None
    evidence: Annotated[Text, in_model("--evidence P", "P(evidence).")] = None
    survey: Annotated[Text, in_model("--survey K/N", "K of N tested positive: find the true prevalence.")] = None
