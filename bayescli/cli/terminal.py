"""Standard output and error: what they can show, and what to do when they close or fill."""

import _thread
import io
import os
import stat
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import TextIO

from bayescli import progress
from bayescli.errors import BayesError
from bayescli.render.style import Style
from bayescli.text import printable

_screen = _thread.allocate_lock()
_ERASE_LINE = "\r\033[K"
_USUAL_WIDTH = 100
_QUIET_SECONDS, _TICK_SECONDS = 1, 0.25
_progress_is_shown = False


def replace_closed_streams() -> None:
    """After `2>&-` messages go nowhere; after `>&-` printing fails like any other write."""
    sys.stdout = sys.stdout or os.fdopen(os.open(os.devnull, os.O_RDONLY), "w")
    sys.stderr = sys.stderr or os.fdopen(os.open(os.devnull, os.O_WRONLY), "w")


def keep_labels_whole(stream: TextIO) -> None:
    """A program must get labels as they were read, even under cron's ASCII locale."""
    if isinstance(stream, io.TextIOWrapper) and stream.encoding.lower() in ("ascii", "ansi_x3.4-1968", "us-ascii"):
        stream.reconfigure(encoding="utf-8")


def style_of(stream: TextIO) -> Style:
    width = os.environ.get("COLUMNS", "")
    try:
        # A pipe gets the terminal's width too, so that `| less` shows the same table.
        columns = int(width) if width.isdecimal() else os.get_terminal_size(2).columns
    except OSError:
        columns = 0
    colour = stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    return Style(width=columns or _USUAL_WIDTH, colour=colour, encoding=stream.encoding or "utf-8")


def write(stream: TextIO, pieces: Iterable[str]) -> bool:
    """Write and flush. False means that the reader has gone, which is no error."""
    global _progress_is_shown
    if isinstance(stream, io.TextIOWrapper):
        stream.reconfigure(errors="backslashreplace")
    try:
        with _screen:
            if _progress_is_shown:
                _progress_is_shown = False
                print(end=_ERASE_LINE, file=sys.stderr, flush=True)
            stream.writelines(pieces)
            stream.flush()
    except OSError as error:
        # Later writes, and the flush at exit, must not fail again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        if isinstance(error, BrokenPipeError):
            return False
        raise BayesError(f"cannot write the output: {error.strerror}") from error
    return True


def tell(kind: str, message: str, quoted: Iterable[str] = ()) -> None:
    with suppress(BayesError):
        write(sys.stderr, [f"{kind}: {printable(message)}\n", *(f"  {printable(line)}\n" for line in quoted)])


@contextmanager
def showing_progress(wanted: bool) -> Iterator[None]:
    """After a second, keep one line on a terminal's standard error that says what is going on."""
    if not (wanted and sys.stderr.isatty() and os.environ.get("TERM") != "dumb"):
        yield
        return
    import threading

    done, start = threading.Event(), time.monotonic()

    def tick() -> None:
        global _progress_is_shown
        while not done.wait(_TICK_SECONDS if _progress_is_shown else _QUIET_SECONDS):
            line = f"{time.monotonic() - start:.0f}s  {printable(progress.activity)}"
            with _screen:
                print(end=_ERASE_LINE + line[: style_of(sys.stderr).width - 1], file=sys.stderr, flush=True)
                _progress_is_shown = True

    ticker = threading.Thread(target=tick, daemon=True)
    ticker.start()
    try:
        yield
    finally:
        done.set()
        ticker.join()
        write(sys.stderr, [])


def input_is_offered() -> bool:
    """Whether standard input is a pipe or a file, as against a terminal or /dev/null."""
    import select

    try:
        mode = os.fstat(sys.stdin.fileno()).st_mode
    except (OSError, AttributeError, ValueError):
        return False
    return stat.S_ISFIFO(mode) or stat.S_ISREG(mode) or (stat.S_ISSOCK(mode) and bool(select.select([0], [], [], 0)[0]))
