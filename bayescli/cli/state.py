"""A --state file: read freely, and locked while it is added to."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from bayescli import limits
from bayescli.cli.files import beside, naming_errors, replacing
from bayescli.errors import BayesError
from bayescli.render.formats.json import render_json
from bayescli.render.style import Style
from bayescli.result import Result
from bayescli.saved.document import Saved, load


class StateFile:
    def __init__(self, path: str) -> None:
        if os.path.exists(path) and not os.path.isfile(path):
            raise BayesError(f"--state needs an ordinary file, and {path} is not one")
        self.path = path
        self._last: tuple[bytes, Saved] | None = None

    def read(self) -> Saved | None:
        """The same object for as long as the file is the same. An empty one, as mktemp leaves, has nothing to lose."""
        try:
            with open(self.path, "rb") as file:
                content = file.read(min(os.fstat(file.fileno()).st_size, limits.SAVED_BYTES))
        except FileNotFoundError:
            return None
        except OSError as error:
            raise BayesError(f"cannot read {self.path}: {error.strerror}") from error
        if not content:
            return None
        if self._last is None or self._last[0] != content:
            self._last = content, load(self.path)
        return self._last[1]

    @contextmanager
    def locked(self) -> Iterator[Saved | None]:
        """Gives what the file holds. The kernel frees the lock if we are killed."""
        import fcntl

        name = beside(self.path, "lock")
        with naming_errors(self.path):
            while True:
                lock = os.open(name, os.O_RDONLY | os.O_CREAT, 0o666)
                fcntl.flock(lock, fcntl.LOCK_EX)
                # The holder before us removed its lock file, so ours counts only if it is still there.
                with suppress(FileNotFoundError):
                    if os.path.samestat(os.fstat(lock), os.stat(name)):
                        break
                os.close(lock)
        try:
            yield self.read()
        finally:
            with suppress(OSError):
                os.unlink(name)
            os.close(lock)

    def saving(self, result: Result) -> Iterator[Result]:
        """Write a draft, hand the result over to be reported, and only then put the draft in place."""
        pieces = map(str.encode, render_json(result, Style()))
        with replacing(self.path, lambda file: file.writelines(pieces), locked=True):
            yield result
