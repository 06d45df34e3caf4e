from typing import Annotated

from bayescli.cli.options import Deriving, Files, Output, PriorOnly, Text, Texts, arguments, in_model


class Model(PriorOnly, Files, Deriving, Output):
    """Examples:
    bayes model 'theta ~ beta(5, 5); 3 ~ binomial(10, theta)'
    bayes model 'n ~ integer(1, 1000); 60 ~ integer(1, n)'
    bayes model 'users ~ lognormal(9, 0.5); price ~ uniform(8, 12); revenue = users * price'
    bayes model 'mu ~ normal(0, 5); tau ~ halfcauchy(5); a[g] ~ normal(mu, tau); y ~ normal(a[g], se)' trials.csv
    bayes model growth.bayes trees.csv --json > fit.json

    Statements are separated by ; or line ends, in any order, and are parsed, never executed. 'y ~ normal(mu, s)'
    observes y if it is a column, a number or a list, and otherwise gives an unknown its prior. 'a[g] ~ ...' is an
    unknown for each label of the column g, and 'd = a["x"] - a["y"]' names an expression.

    Distributions: normal(mean, sd) t(df, location, scale) cauchy laplace logistic lognormal halfnormal halfcauchy
    exponential(rate) gamma(shape, rate) invgamma weibull(shape, scale) pareto(shape, scale) beta uniform flat logflat
    bernoulli binomial(trials, p) poisson negative_binomial(size, mean) beta_binomial integer point mixture(w, A, B).
    lower= and upper= truncate them, and censored=TEST marks rows that only exceed their value.

    Functions: exp log log10 sqrt abs logit expit phi sin cos tan asin acos atan min max if(test, a, b), sum mean sd
    over rows or labels, and lag(x, k).
    """

    data: Annotated[Texts, arguments("STATEMENTS FILES...", "The model, or *.bayes files; then any data.")] = None
    target: Annotated[Text, in_model("--target COL", "Which of several observed columns is predicted or left out.")] = (
        None
    )
    null: Annotated[Text, in_model("--null NAME=VALUE", "Add the Bayes factor against that unknown being fixed.")] = (
        None
    )
    map_only: Annotated[bool, in_model("--map-only", "Find only the posterior's joint mode.")] = False
    loo: Annotated[bool, in_model("--loo", "Add the leave-one-out score, to choose between models.")] = False
