from collections.abc import Callable, Iterator

import numpy as np

from bayescli.cli.commands.mle import Mle
from bayescli.cli.jobs.results import note_reading
from bayescli.cli.jobs.settings import level_of, reading_of, roles_of
from bayescli.core.distributions.categories import multinomial_log_probability
from bayescli.core.mle import counts
from bayescli.core.mle.estimate import Estimate, critical_root
from bayescli.core.mle.estimators import ESTIMATORS, Estimator
from bayescli.core.mle.sample import ValueSample
from bayescli.core.numerics.arrays import Array
from bayescli.core.posterior import Posterior
from bayescli.core.statistics import Statistics, group_labels, row_groups
from bayescli.errors import BayesError, suggestion
from bayescli.figure import Figure
from bayescli.read.arguments.numbers import numbers
from bayescli.read.shapes.data import SHAPES, Data
from bayescli.read.shapes.shape import OtherShapeError, rows_of
from bayescli.read.tables.chunks import Batch
from bayescli.result import Result
from bayescli.text import counted, exact, listing, percent, show


def run(options: Mle) -> Iterator[Result]:
    words, family = options.data or [], ""
    if words and (name := words[0].lower().replace("_", "-")) in options.words:
        family, words = name, words[1:]
    elif words and (hint := suggestion(words[0], options.words)).startswith("did") and name.replace("-", "").isalpha():
        raise BayesError(f"no family or file '{words[0]}'; {hint}")
    if options.discrete and family != "auto":
        raise BayesError("--discrete goes with `mle auto`")
    data = Data(words, reading_of(options), roles_of(options))
    job = _ranked if family == "auto" else _of_values if family in ESTIMATORS else _of_counts
    yield note_reading(job(options, family, data), data.used_table())


def _of_counts(options: Mle, family: str, data: Data) -> Result:
    if options.value or options.event or options.exposure:
        raise BayesError(
            f"name the family of the values, as in `bayes mle normal`; {suggestion('', [*ESTIMATORS, 'auto'])}"
        )
    binomial = family == "binomial" or (not family and not options.category)
    try:
        batches = data.open(SHAPES["trials" if binomial else "categories"])
    except OtherShapeError:
        if family or data.roles.given():
            raise
        binomial, batches = False, data.open(SHAPES["categories"])
    statistics = data.statistics(SHAPES["trials" if binomial else "categories"], batches)
    _need_data(statistics, statistics.values.sum(axis=1))
    level, names = level_of(options), ["theta"] if binomial else statistics.columns
    estimate = counts.shares(statistics.values, level)
    estimate = Estimate(*(part[:, : len(names)] if part.ndim > 1 else part for part in estimate))

    def log_likelihood(shares: Array) -> Array:
        shares = np.concatenate([shares, 1 - shares], axis=-1) if binomial else shares
        if shares.min() < 0 or np.abs(shares.sum(axis=-1) - 1).max() > 1e-6:
            raise BayesError("--at needs probabilities, which for categories add up to 1")
        return multinomial_log_probability(statistics.values, shares)

    family = "binomial" if binomial else "multinomial"
    sums = [
        f"{name}: {exact(k)} / {exact(estimate.size[0])} = {show(share)}"
        for name, k, share in zip(names[:12], statistics.values[0], estimate.mle[0])
    ]
    how = "\n".join(["The likelihood peaks where each probability is its share of the counts.", *sums])
    return _result(options, family, names, statistics, estimate, len(statistics.columns) - 1, log_likelihood, how)


def _need_data(statistics: Statistics, sizes: Array) -> None:
    if not sizes.size or not sizes.all():
        label = group_labels(statistics.keys)[int(sizes.argmin())] if sizes.size else ""
        raise BayesError(
            f"{f'group {label} has' if label else 'there are'} no observations, so no estimate is likelier than another"
        )


def _refuse_outside(model: type[Estimator], batch: Batch, values: Array) -> None:
    batch.refuse(model.outside(values), lambda row: f"values must be {model.domain}, not {exact(values[row])}")


def _sample(options: Mle, models: list[type[Estimator]], data: Data) -> ValueSample:
    """With one model, a value outside its domain is an error at its line."""
    if options.event and any(model.discrete for model in models):
        raise BayesError("--event marks censored times, which the families of counts do not have")
    keep = bool(options.event and models != [ESTIMATORS["exponential"]]) or any(model.keeps_rows for model in models)
    sample = ValueSample([transform for model in models for transform in model.transforms], keep)
    counts_events = models == [ESTIMATORS["poisson"]]
    shape = SHAPES["events" if counts_events else "values"]
    for batch in data.open(shape):
        shape.check(batch)
        values = batch.numbers["events" if counts_events else "value"]
        if len(models) == 1:
            _refuse_outside(models[0], batch, values)
        sample.add(rows_of(batch), values, batch.numbers.get("event"), batch.numbers.get("exposure"))
    _need_data(sample.statistics, sample.size if sample.statistics.keys else np.empty(0))
    return sample


def _of_values(options: Mle, family: str, data: Data) -> Result:
    model = ESTIMATORS[family](_sample(options, [ESTIMATORS[family]], data))
    estimate, names = model.estimate(level_of(options)), list(model.parameters)
    found = ", ".join(f"{name} = {show(value, 6)}" for name, value in zip(names, estimate.mle[0]))
    statistics = model.sample.statistics
    result = _result(
        options, family, names, statistics, estimate, len(names), model.log_likelihood, f"{model.how}\n{found}"
    )
    if options.event:
        result.lead["data"] += f", {statistics['x count'].sum() - statistics['events'].sum():,.0f} of them censored"
    return result


def _criteria(estimate: Estimate, free: int) -> dict[str, Array]:
    fit = estimate.log_likelihood
    return {
        "n": estimate.size,
        "log_likelihood": fit,
        "aic": 2 * free - 2 * fit,
        "bic": free * np.log(estimate.size) - 2 * fit,
    }


def _result(
    options: Mle,
    family: str,
    names: list[str],
    statistics: Statistics,
    estimate: Estimate,
    free: int,
    log_likelihood: Callable[[Array], Array],
    how: str,
) -> Result:
    level, facts = level_of(options), _criteria(estimate, free)
    columns = {name: column.ravel() for name, column in zip(("mle", "se", "lower", "upper"), estimate)}
    rows = Posterior(names * len(statistics.keys), [], None, row_groups(statistics, len(names)), columns)
    if options.at is not None:
        if len(point := numbers(options.at, "--at")) != len(names):
            raise BayesError(f"--at needs a value for each of {listing(names)}")
        facts["log_likelihood_at"] = log_likelihood(np.broadcast_to(point, estimate.mle.shape))
        if np.isnan(facts["log_likelihood_at"]).any():
            raise BayesError(f"--at {options.at} is no {family} distribution")
    for name, values in facts.items():
        rows = rows.with_group_values(name, values)
    about: dict[str, float | str] = {"family": family, "level": level, "interval": "profile-likelihood"}
    result = Result("mle", rows.names, dict(rows.columns), rows.facts | about, rows.groups)
    result.lead = {"family": family, "data": counted(estimate.size.sum(), "observation")}
    fit, fall = estimate.log_likelihood[0], critical_root(level) ** 2 / 2
    result.explanation = lambda: [
        how,
        f"The {percent(level)} interval holds the values at which the log-likelihood, with any other parameter "
        f"refitted, is within {show(fall)} of its peak.\n{show(fit, 6)} - {show(fall)} = {show(fit - fall, 6)}",
        f"AIC charges 2 for each free parameter.\n2 * {free} - 2 * ({show(fit, 6)}) = {show(facts['aic'][0], 6)}",
    ]

    def figure() -> Figure:
        from bayescli.render.pictures.figures import likelihood_curve

        support = -np.inf if family in ("normal", "lognormal") else 0.0, 1.0 if family == "binomial" else np.inf
        return likelihood_curve(result, lambda x: profile(x) - fit, support)

    def profile(x: Array) -> Array:
        """Over the first parameter, with the second at the best of a fine range."""
        if len(names) == 1:
            return log_likelihood(x[:, None, None])[:, 0]
        low, high, best = (end[0, 1] for end in (estimate.lower, estimate.upper, estimate.mle))
        seconds = (
            best
            + np.r_[np.linspace(2 * (low - best), 0, 60), np.linspace(0, 2.5 * min(high - best, 9 * abs(best)), 60)]
        )
        pairs = [np.stack(np.broadcast_arrays(value, seconds), axis=1)[:, None] for value in x]
        return np.array([np.nan_to_num(log_likelihood(pair), nan=-np.inf).max() for pair in pairs])

    if not statistics.grouped and family != "multinomial":
        result.figure = figure
    return result


def _ranked(options: Mle, family: str, data: Data) -> Result:
    if options.at:
        raise BayesError("--at needs one named family")
    models = {name: model for name, model in ESTIMATORS.items() if model.discrete == options.discrete}
    sample = _sample(options, list(models.values()), data)
    fitted, notes = {}, []
    for name, model in models.items():
        try:
            if model.outside(np.array([sample.low, sample.high])).any() or (model.discrete and not sample.whole):
                raise BayesError(f"its values must be {model.domain}")
            fitted[name] = model(sample).estimate(None)
        except BayesError as error:
            notes.append(f"{name} is left out: {error}.")
    if not fitted:
        raise BayesError(f"no family fits; {' '.join(notes)}")
    criteria = [_criteria(estimate, estimate.mle.shape[1]) for estimate in fitted.values()]
    table = {key: np.stack([one[key] for one in criteria], axis=1) for key in ("aic", "bic", "log_likelihood")}
    table["delta_aic"] = table["aic"] - table["aic"].min(axis=1, keepdims=True)
    order, families = np.argsort(table["aic"], axis=1, kind="stable"), list(fitted)
    cells = [(group, families[index]) for group, ranks in enumerate(order.tolist()) for index in ranks]
    words = [
        " ".join(f"{p}={show(v, 6)}" for p, v in zip(ESTIMATORS[name].parameters, fitted[name].mle[g]))
        for g, name in cells
    ]
    columns = {key: np.take_along_axis(values, order, axis=1).ravel() for key, values in table.items()}
    rows = Posterior([name for _, name in cells], [], None, row_groups(sample.statistics, len(families)), columns)
    rows = rows.with_group_values("n", sample.size)
    best: dict[str, str] = {} if sample.statistics.grouped else {"best": rows.names[0]}
    result = Result("mle", rows.names, {**rows.columns, "parameters": words}, rows.facts | best, rows.groups, notes)
    sums = [
        f"{name}: 2 * {len(ESTIMATORS[name].parameters)} - 2 * ({show(fit, 6)}) = {show(aic, 6)}"
        for name, fit, aic in zip(rows.names[: len(families)], columns["log_likelihood"], columns["aic"])
    ]
    result.explanation = lambda: [
        "\n".join(["AIC charges each family 2 for each parameter; the lowest is best.", *sums])
    ]
    return result
