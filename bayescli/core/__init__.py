"""The mathematics: no options, files or printing."""
