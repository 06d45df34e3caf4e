"""How a model was read and solved."""

import numpy as np

from bayescli.core.model.language.program import Program
from bayescli.core.model.language.statement import HIDDEN
from bayescli.core.model.solving.solution import ModelSolution, Route
from bayescli.text import counted, listing

_MOST_NAMES = 30


def roles(program: Program) -> dict[str, str]:
    """The lines above the table, so that no name has a role that the user did not expect."""
    unknowns = [
        f"{name}[{statement.index}]" if statement.index else name
        for name, statement in program.named.items()
        if program.is_unknown(name) and not name.startswith(HIDDEN)
    ]
    observed = [statement.name for statement in program.observations]
    return {"observed": listing(observed) or "nothing", "unknown": listing(unknowns, _MOST_NAMES)}


def explain_model(program: Program, route: Route | None) -> list[str]:
    kinds = {
        "Observed, which gives the likelihood:": program.observations,
        "Unknown, with these priors:": [each for name, each in program.named.items() if program.is_unknown(name)],
        "Named expressions:": [each for name, each in program.named.items() if not program.is_unknown(name)],
    }
    parts = ["\n".join([title, *dict.fromkeys(each.text for each in own)]) for title, own in kinds.items() if own]
    return [*parts, " ".join(_steps(route)) if route else "The mode is the highest point of prior times likelihood."]


def explain_pooling(program: Program, solution: ModelSolution) -> list[str]:
    """For each indexed unknown that is normal around a number or a single unknown, with a single unknown as its sd."""
    from bayescli.render.explanations.shrinkage import by_draws

    steps = []
    for name, statement in program.unknowns.items():
        if not statement.index or statement.law.family != "normal" or name not in program.informed:
            continue
        centre, spread = statement.law.parameters
        if spread.text in solution.names and (centre.kind == "number" or centre.text in solution.names):
            draws = dict(zip(solution.names, solution.draws()))
            labels = [label for label in solution.names if label.startswith(f"{name}[")]
            effects, spreads = np.array([draws[label] for label in labels]), draws[spread.text]
            steps.append(by_draws(labels, effects, draws.get(centre.text, 0 * spreads), spread.text, spreads))
    return steps


def _names(names: list[str]) -> str:
    return listing([name.strip() for name in names], _MOST_NAMES)


def _steps(route: Route) -> list[str]:
    steps = ["The posterior is prior times likelihood, scaled to a total of 1."]
    if route.collapsed:
        steps.append(f"{_names(route.collapsed)} is conjugate to its rows, so it was integrated out and drawn last.")
    if route.summed:
        steps.append(f"It was summed over {counted(route.states, 'value')} of {_names(route.summed)}.")
    if route.integrated:
        steps.append(f"It was integrated over {_names(route.integrated)} on a grid, refined until nothing changed.")
    if route.sampled:
        steps.append(f"Draws of {_names(route.sampled)} were made until R-hat and the effective sizes were met.")
    if route.standardised:
        steps.append(
            f"{_names(route.standardised)} moved in steps of the spread that prior and data leave together, "
            "which takes any funnel away."
        )
    if route.humps > 1:
        steps.append(f"It has {route.humps} humps, which were weighed against each other.")
    if route.simulated:
        steps.append(f"No data bear on {_names(route.simulated)}, whose draws come straight from the statements.")
    return steps
