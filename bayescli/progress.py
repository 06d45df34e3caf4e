"""What long work is doing now. Any layer may say; only the command line shows it."""

activity = "working"


def report(text: str) -> None:
    global activity
    activity = text
