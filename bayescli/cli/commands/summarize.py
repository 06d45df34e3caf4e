from typing import Annotated

from bayescli.cli.options import Deriving, Files, Output, Text, Texts, arguments, in_data


class Summarize(Files, Deriving, Output):
    """Examples:
    bayes summarize beta:8,12 --interval hdi --above 0.5
    bayes summarize laplace:0,0.2 laplace:0,1 --plot
    bayes update beta 3/10 --json | bayes summarize --level 0.8
    bayes summarize output_*.csv
    bayes summarize grid.csv --value theta --weight density

    Distributions are beta:alpha,beta dirichlet:a,b,... gamma:shape,rate invgamma:shape,scale exponential:rate
    normal:mean,sd lognormal:meanlog,sdlog t:df,location,scale laplace:location,scale cauchy:location,scale
    halfnormal:sd halfcauchy:scale uniform:low,high.

    Draws come a column to a quantity, with a chain column or a file for each chain. CmdStan's files work as
    they are.
    """

    value: Annotated[Texts, in_data("--value COL", "Summarize only this column.")] = None
    weight: Annotated[Text, in_data("--weight COL", "The weight or density of each value.")] = None
    data: Annotated[Texts, arguments("WHAT...", "Distributions, a saved result or draws.")] = None
