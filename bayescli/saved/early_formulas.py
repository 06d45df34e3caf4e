"""The first release read a few formulas otherwise than R does. What it saved of those must not pass for R's model."""

from bayescli.core.regression.design.basis import Basis, cell_name, cells_of
from bayescli.core.regression.design.formula import Formula
from bayescli.core.statistics import group_labels
from bayescli.errors import BayesError
from bayescli.saved.document import Saved, State
from bayescli.saved.fields import texts
from bayescli.saved.regression import basis_keys, formula_of

_SCALE_ROWS = {"sigma", "prior_mean", "prior_sd", "prior_scale"}


def refuse_misread(saved: Saved) -> None:
    """Unless the formula, as it is read now, has just the rows that the result shows."""
    state = saved.state
    misread = BayesError(
        f"{saved.name} is from a release that did not read '{state['formula']}' as R does; fit it again from the data"
    )
    try:
        formula = formula_of(state["formula"], texts(state["columns"]), texts(state["text_columns"]), state["family"])
    except BayesError as error:
        raise misread from error
    shown: dict[str, list[str]] = {}
    for row in saved.rows:
        shown.setdefault(row.get("group", ""), []).append(row["name"])
    for label, (key, sums) in zip(group_labels(list(state["sums"])), state["sums"].items()):
        if not _is_same_model(formula, sums, shown[label], has_draws=key in state["sampled"]):
            raise misread


def _is_same_model(formula: Formula, sums: State, shown: list[str], has_draws: bool) -> bool:
    basis = Basis.of(formula, basis_keys(sums))
    summed = {tuple(text for text, _ in key) for key in basis.positions if key}
    if sums["count"] and summed != set(basis.products):
        return False
    levels = basis.levels()
    coefficients = list(map(cell_name, cells_of(formula.terms, levels)))
    group_sds = {
        f"sd_{grouping.name}:{cell_name(cell)}" if cell else f"sd_{grouping.name}"
        for grouping in formula.groupings
        for cell in cells_of(grouping.terms, levels)
    }
    # Effects and correlations follow from the sds.
    implied = tuple(start for grouping in formula.groupings for start in (f"{grouping.name}[", f"cor_{grouping.name}:"))
    others = {name for name in shown[len(coefficients) :] if not name.startswith(implied)}
    first = shown[: len(coefficients)]
    # Draws are matched to coefficients by position.
    same_coefficients = first == coefficients if has_draws else set(first) == set(coefficients)
    return same_coefficients and others - _SCALE_ROWS == group_sds
