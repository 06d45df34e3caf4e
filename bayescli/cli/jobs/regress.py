import os
import zlib
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from bayescli import limits
from bayescli.cli.commands.regress import Regress
from bayescli.cli.jobs.learning import NEEDS_EARLIER, input_is_offered
from bayescli.cli.jobs.regression_result import result_of_model
from bayescli.cli.jobs.results import note_reading
from bayescli.cli.jobs.settings import discount_of, questions_of, reading_of, sampling_of
from bayescli.core.conjugate.fit import joined_history
from bayescli.core.expressions.tree import Scalings
from bayescli.core.regression.design.formula import Formula, Observations
from bayescli.core.regression.design.sums import Sums
from bayescli.core.regression.fit import regress
from bayescli.core.regression.plan import KEYWORDS
from bayescli.core.regression.priors import KNOWN
from bayescli.core.spec import Spec
from bayescli.core.statistics import UNGROUPED, group_labels
from bayescli.errors import BayesError, NoDataError
from bayescli.read.arguments.formula import names_in
from bayescli.read.arguments.numbers import is_number, positive
from bayescli.read.arguments.priors import load_results, read_priors
from bayescli.read.shapes.observations import observations
from bayescli.read.tables.cells import column_key
from bayescli.read.tables.table import Table
from bayescli.result import Result
from bayescli.saved.regression import Model, model_from

Kept = dict[str, list[Observations]]


def run(options: Regress) -> Iterator[Result]:
    questions, sampling, discount = questions_of(options), sampling_of(options), discount_of(options)
    texts = options.prior or []
    priors, results = read_priors(texts, load_results(texts, KEYWORDS), KEYWORDS, "", row_of=str)
    earlier = [model_from(result) for result in results]
    if discount is not None and not (earlier or options.state):
        raise BayesError(NEEDS_EARLIER)
    template = _peek(options.state) or next(iter(earlier), None)
    text, files = _formula_and_files(options, template)
    asked = Model(text, [], [], options.family, priors, exp=options.exp)
    if options.sigma:
        if options.family != "gaussian" or "sigma" in map(str.lower, priors):
            raise BayesError("--sigma fixes the noise of a Gaussian model, which then has no prior")
        asked.noise_column = None if is_number(options.sigma) else options.sigma
        priors["sigma"] = Spec(KNOWN, (1.0 if asked.noise_column else positive(options.sigma, "--sigma"),))
    table = None
    if files or not earlier or ("-" not in texts and input_is_offered()):
        reading = reading_of(options)
        reading = reading._replace(allow_empty=reading.allow_empty or bool(earlier and not files))
        table = Table(files, reading, [*names_in(text), *filter(None, [asked.noise_column])])
    model = _settled(asked, table, template)
    kept = _read(model, table, keep=options.loo, continued=bool(template or options.state))

    def report(before: list[Model]) -> Result:
        whole = _combined(model, before, discount)
        if before and options.loo:
            raise BayesError("--loo needs every row, and a saved result keeps none; give all the files at once")
        fits = {}
        for key, sums in whole.sums.items():
            try:
                fits[key] = fit = regress(sums, whole.priors, whole.family, kept.get(key), sampling, options.map_only)
            except BayesError as error:
                raise BayesError(f"in group {group_labels([key])[0]}: {error}" if key else str(error)) from None
            if options.loo:
                from bayescli.core.regression.simulate import leave_one_out

                leave_one_out(fit, sampling.random())
        return note_reading(result_of_model("regress", whole, fits, questions, sampling), table, uses=False)

    if not options.state:
        yield report(earlier)
        return
    from bayescli.cli.state import StateFile

    file = StateFile(options.state)
    with file.locked() as stored:
        before = [model_from(stored)] if stored else earlier
        if not all(seed.history <= before[0].history for seed in earlier) and stored:
            raise BayesError(f"{options.state} did not begin from that result, and --prior only seeds a missing file")
        yield from file.saving(report(before))


def _peek(path: str | None) -> Model | None:
    """A state file tells how to read the data; what it has learned is read later, under its lock."""
    from bayescli.saved.document import load

    return model_from(load(path)) if path and os.path.isfile(path) and os.path.getsize(path) else None


def _formula_and_files(options: Regress, template: Model | None) -> tuple[str, list[str]]:
    words = options.data or []
    formulas = [word for word in words if "~" in word and not os.path.exists(word)]
    if len(formulas) + bool(options.target) > 1:
        raise BayesError("give one formula, in quotes, or --target; not both")
    if options.target:
        formulas = [f"{options.target} ~ ." if options.target.isidentifier() else f"`{options.target}` ~ ."]
    if not formulas and not template:
        raise NoDataError("give a formula, in quotes, such as 'y ~ x1 + x2'; or --target COL")
    return formulas[0] if formulas else template.text if template else "", [
        word for word in words if word not in formulas
    ]


def _settled(asked: Model, table: Table | None, template: Model | None) -> Model:
    """Decide what the dot stands for and which columns are factors; an earlier result has decided already."""
    columns, is_text = (template.columns, template.text_columns) if template else ([], [])
    if table and not table.is_empty and not template:
        noise = asked.noise_column and table.find(asked.noise_column, "--sigma")
        columns = [name for name in table.free(noise) if not name.startswith("Unnamed: ")]
        is_text = [name for name in table.free(noise) if table.kind(name) in ("text", "outcome")]
    model = replace(asked, columns=columns, text_columns=is_text)
    if template is None:
        return model
    if model.formula().signature() != template.formula().signature():
        raise BayesError(f"the earlier result is of the formula '{template.text}', and a fit continues only its own")
    noise = model.noise_column or template.noise_column
    return replace(model, text=template.text, priors=template.priors | model.priors, noise_column=noise)


def _read(model: Model, table: Table | None, keep: bool, continued: bool) -> Kept:
    """Fill in the model's sums, and return the rows if they are needed again."""
    formula, kept, size = model.formula(), Kept(), 0
    if continued and (formula.groupings or model.family != "gaussian" or formula.inner_scales()):
        raise BayesError(
            "only a Gaussian model without group terms, or scale() inside an expression, can be continued; "
            "give all the files at once, and save with --json"
        )
    if table is None:
        return kept
    keep = keep or model.family != "gaussian" or bool(formula.inner_scales())
    for key, rows in observations(table, formula, model.family, model.noise_column):
        if keep:
            size += rows.size * (len(rows.numbers) + len(rows.labels))
            limits.check(size, limits.KEPT_NUMBERS, "numbers kept for this model")
            kept.setdefault(key, []).append(rows)
        else:
            (model.sums.get(key) or model.sums.setdefault(key, Sums(formula))).add(rows)
    for key, parts in kept.items():
        model.sums[key] = Sums(formula, inner_scalings=_inner_scalings(formula, parts))
        for rows in parts:
            model.sums[key].add(rows)
    if model.sums:
        # The same real-valued rows are the same data, so their digest can name them.
        digest = b"".join(sums.factor.tobytes() + sums.shift.tobytes() for sums in model.sums.values())
        model.history = frozenset([f"{zlib.crc32(digest):08x}{zlib.adler32(digest):08x}"])
    return kept


def _inner_scalings(formula: Formula, parts: list[Observations]) -> Scalings:
    scalings: Scalings = {}
    times = np.concatenate([np.ones(rows.size) if rows.times is None else rows.times for rows in parts])
    for expression in formula.inner_scales():
        values = np.concatenate([expression.parts[0].evaluate(rows.numbers, scalings) for rows in parts])
        mean = float(times @ values / times.sum())
        if not (squares := float(times @ (values - mean) ** 2)) > 0:
            raise BayesError(f"{expression.text} divides by a standard deviation of 0")
        scalings[expression.text] = mean, float(np.sqrt(squares / (times.sum() - 1)))
    return scalings


def _combined(model: Model, before: list[Model], discount: float | None) -> Model:
    if not before:
        if not model.sums:
            raise BayesError("there are no rows to fit, and no earlier result")
        return model
    whole = replace(model, sums={}, history=joined_history([other.history for other in before]) or model.history)
    for other in before:
        mine, theirs = (
            {column_key(row): spec for row, spec in one.priors.items() if row or spec.name != "flat"}
            for one in (model, other)
        )
        if (
            mine != theirs
            or other.formula().signature() != model.formula().signature()
            or bool(model.noise_column) != bool(other.noise_column)
        ):
            raise BayesError(
                "the earlier result began from other priors, another --sigma or another formula, and keeps them; "
                "leave yours out"
            )
        if other.family != "gaussian" or other.text != model.text:
            raise BayesError(
                f"the earlier result is a {other.family} model written '{other.text}', which this one cannot continue"
            )
    for source, share in [*((other, 1.0 if discount is None else discount) for other in before), (model, 1.0)]:
        for key, sums in source.sums.items():
            (whole.sums.get(key) or whole.sums.setdefault(key, Sums(model.formula()))).merge(sums, share)
    if UNGROUPED in whole.sums and len(whole.sums) > 1:
        raise BayesError("only one of the earlier result and the new data has --by groups")
    return whole
