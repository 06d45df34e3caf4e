"""The words of the core's notes, warnings and refusals. The core passes values; only these modules name flags."""
