"""Files of any format, as batches of columns."""
