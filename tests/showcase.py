"""A call of every command, for the tests of what they all show."""

from conftest import ROOT

EXAMPLES = ROOT / "examples"
COMMANDS = [
    "diagnose --prior 1% --sens 90% --spec 91%",
    "diagnose a=1:0.2 b=3:0.1",
    "mle 3/10",
    "mle weibull 1 2 4 9",
    "mle auto 1 2 4 9",
    "update beta 3/10000000",
    "update beta 0/0 --prior jeffreys --interval hdi",
    "update beta 1/4 2/6 3/3 --steps",
    "update dirichlet a=3 b=1",
    "update gamma 12/3.5",
    "update normal 1 2 4 7",
    "summarize laplace:0,0.2 cauchy:0,5",
    "compare A=5/100 B=9/100",
    "predict beta:8,12 --trials 20",
    "prior gamma --between 2,10",
    f"regress 'score ~ hours + (1|school)' {EXAMPLES}/pupils.csv",
    f"regress 'price ~ .' {EXAMPLES}/flats.csv --sigma 20 --prior laplace:0,1 --map-only",
    f"regress 'price ~ .' {EXAMPLES}/flats.csv --below 0",
    "update beta 3/10 --null 0.5",
    f"update beta {EXAMPLES}/ratings.csv --successes likes --trials ratings --each-row --prior hierarchical",
    "compare A=5/100 B=9/100 C=0/90 D=3/80 E=9/99 --null equal",
    "model 'theta ~ beta(5, 5); 3 ~ binomial(10, theta)' --null theta=0.5",
]
