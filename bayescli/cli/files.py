"""Output files: never one of the call's inputs, and replaced whole or not at all."""

import os
import stat
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO

from bayescli.errors import BayesError

Identity = tuple[int, int] | str
"""A file's device and inode, which its links share; or the place where a missing one would be."""
_STANDARD_OUTPUT = "/dev/stdout"
_LONGEST_STEM = 50
"""In characters, so that a draft's name fits wherever the file's does."""


def check_outputs(outputs: dict[str, str], inputs: list[str], prints: bool) -> None:
    """`outputs` are paths by their flags. `inputs` are the words that may name files or folders to be read."""
    taken = {_identity(word): f"the input {word}" for word in inputs if os.path.exists(word)}
    streams = _redirected_streams()
    for flag, path in outputs.items():
        if path == "-":
            raise BayesError(f"{flag} needs the name of a file, and - is not one")
        if os.path.isdir(path) or not os.path.isdir(os.path.dirname(os.path.realpath(path))):
            raise BayesError(f"cannot write {path} for {flag}: it is a folder, or lies in none that exists")
        identity = _identity(path)
        replaces_the_report = path == _STANDARD_OUTPUT and not prints and identity not in taken
        if replaces_the_report or not _is_ordinary(path):
            continue
        if use := taken.get(identity) or streams.get(identity) or _folder_holding(path, inputs):
            raise BayesError(f"{flag} {path} would overwrite {use}; name another file")
        taken[identity] = f"the file of {flag}"


def _identity(path: str) -> Identity:
    try:
        found = os.stat(path)
    except OSError:
        return os.path.realpath(path)
    return found.st_dev, found.st_ino


def _redirected_streams() -> dict[Identity, str]:
    streams: dict[Identity, str] = {}
    for name, stream in {"error": sys.stderr, "output": sys.stdout, "input": sys.stdin}.items():
        with suppress(OSError, AttributeError, ValueError):
            found = os.fstat(stream.fileno())
            streams[found.st_dev, found.st_ino] = f"the file that standard {name} is redirected to"
    return streams


def _folder_holding(path: str, inputs: list[str]) -> str | None:
    for folder in filter(os.path.isdir, inputs):
        real = os.path.realpath(folder)
        members = (os.path.join(parent, name) for parent, _, names in os.walk(folder) for name in names)
        if os.path.commonpath([real, os.path.realpath(path)]) == real or _identity(path) in map(_identity, members):
            return f"part of the input {folder}"
    return None


def _is_ordinary(path: str) -> bool:
    """As against a pipe or a device, which holds nothing to lose and cannot be replaced."""
    return os.path.isfile(path) or not os.path.exists(path)


def beside(path: str, ending: str) -> str:
    """The name of a hidden file in the same folder."""
    folder, name = os.path.split(os.path.realpath(path))
    return os.path.join(folder, f".{name}.{ending}")


@contextmanager
def naming_errors(path: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise BayesError(f"cannot write {path}: {error.strerror}; it is unchanged") from error


@contextmanager
def replacing(path: str, write: Callable[[BinaryIO], object], locked: bool = False) -> Iterator[None]:
    """Write a draft on entry, and put it in place if the block ends well.

    Whoever has the file `locked` has one name for the draft, and so clears away that of a killed writer.
    """
    if path == _STANDARD_OUTPUT or not _is_ordinary(path):
        with naming_errors(path), suppress(BrokenPipeError), open(path, "ab") as stream:
            write(stream)
        yield
        return
    if not locked and os.path.exists(path) and not os.access(path, os.W_OK):
        raise BayesError(f"cannot write {path}: it is read-only")
    target = os.path.realpath(path)
    folder, name = os.path.split(target)
    draft = beside(path, "new") if locked else os.path.join(folder, f".{name[:_LONGEST_STEM]}.{os.urandom(4).hex()}")
    try:
        with naming_errors(path):
            _write_draft(draft, target, write)
        yield
        with naming_errors(path):
            os.replace(draft, target)
    except BaseException:
        with suppress(OSError):
            os.unlink(draft)
        raise
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        os.fsync(descriptor)
        os.close(descriptor)


def _write_draft(draft: str, target: str, write: Callable[[BinaryIO], object]) -> None:
    with suppress(FileNotFoundError):
        os.unlink(draft)
    with open(draft, "xb") as file:
        with suppress(FileNotFoundError):
            os.fchmod(file.fileno(), stat.S_IMODE(os.stat(target).st_mode))
        write(file)
        file.flush()
        os.fsync(file.fileno())
