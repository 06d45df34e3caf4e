"""How a prediction's mean and sd follow from the posterior."""

from bayescli.text import show


def explain_prediction(mean: float, doubt: float, sd: float | None) -> list[str]:
    """`doubt` is the sd of the expected value, and `sd` that of an observation, if one was predicted."""
    steps = [
        "The prediction averages the model over the posterior, so its mean is that of the expected value.\n"
        f"mean = {show(mean)}"
    ]
    if sd is not None:
        steps.append(
            "Its variance is the doubt about the expected value, plus the noise around it.\n"
            f"sd = sqrt({show(doubt * doubt)} + {show(max((sd - doubt) * (sd + doubt), 0))}) = {show(sd)}"
        )
    return steps
