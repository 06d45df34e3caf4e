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


def explain_contrast(column: str, values: list[str], means: list[float], median: float) -> list[str]:
    """`means` are the medians of the average response at each of the two values."""
    steps = [
        f"Set {column} to {value} in every row, keep the other columns as they are, and average the rows' expected "
        f"responses. Do so for each draw of the posterior.\nmedian of these averages = {show(mean)}"
        for value, mean in zip(values, means)
    ]
    return [
        *steps,
        "Subtract them draw by draw, so that the doubt which they share cancels.\n"
        f"{show(means[1])} - {show(means[0])} = {show(means[1] - means[0])}; their median is {show(median)}",
    ]
