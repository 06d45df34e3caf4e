"""The kinds of data that commands take, from arguments or tables."""
