"""What is said about a model's columns."""

MODEL_COLUMNS = "columns in the model (is an identifier read as a factor?)"
