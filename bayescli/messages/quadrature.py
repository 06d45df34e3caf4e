"""What numerical integration could not do."""

UNSETTLED = (
    "the posterior could not be integrated accurately; the likely cause is a prior that is extremely narrow, "
    "extremely wide or far from the data, so try a milder one"
)
