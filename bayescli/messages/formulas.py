"""What is said about a model's columns."""

MODEL_COLUMNS = "columns in the model (is an identifier read as a factor?)"


def read_otherwise(text: str) -> str:
    return (
        f"an earlier release read '{text}' otherwise than R does, and this is still the model that it fitted; "
        "for R's reading, fit again from the data"
    )
