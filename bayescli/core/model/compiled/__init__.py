"""From statements and data to a log density with a gradient, and to the quantities that are reported."""
