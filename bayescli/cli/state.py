"""A --state file: locked while in use, and replaced whole or not at all."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from bayescli import limits
from bayescli.errors import BayesError
from bayescli.render.formats.json import render_json
from bayescli.render.style import Style
from bayescli.result import Result
from bayescli.saved.document import Saved, load


class StateFile:
    def __init__(self, path: str) -> None:
        self.name, self.path = path, os.path.realpath(path)
        self.folder, base = os.path.split(self.path)
        self._lock, self._draft = (os.path.join(self.folder, f".{base}.{end}") for end in ("lock", "new"))
        self._peeked: tuple[bytes, Saved] | None = None

    def holds_result(self) -> bool:
        """An empty file, as mktemp leaves, has nothing to lose."""
        return os.path.isfile(self.path) and os.path.getsize(self.path) > 0

    def peek(self) -> Saved | None:
        """What the file holds now, without the lock. If it is still the same then, `locked` gives this object."""
        if not self.holds_result():
            return None
        content = self._content()
        self._peeked = content, load(self.name)
        return self._peeked[1]

    def _content(self) -> bytes:
        with self._named_errors(), open(self.path, "rb") as file:
            return file.read(min(os.fstat(file.fileno()).st_size, limits.SAVED_BYTES))

    def _current(self) -> Saved | None:
        if not self.holds_result():
            return None
        peeked, self._peeked = self._peeked, None
        return peeked[1] if peeked and peeked[0] == self._content() else load(self.name)

    @contextmanager
    def _named_errors(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise BayesError(f"cannot save the state in {self.name}: {error.strerror}; it is unchanged") from error

    @contextmanager
    def locked(self) -> Iterator[Saved | None]:
        """Gives what the file holds. The kernel frees the lock if we are killed."""
        import fcntl

        if self.name == "-" or (os.path.exists(self.path) and not os.path.isfile(self.path)):
            raise BayesError(f"--state needs an ordinary file, and {self.name} is not one")
        with self._named_errors():
            while True:
                lock = os.open(self._lock, os.O_RDONLY | os.O_CREAT, 0o666)
                fcntl.flock(lock, fcntl.LOCK_EX)
                # The holder before us removed its lock file, so ours counts only if it is still there.
                with suppress(FileNotFoundError):
                    if os.path.samestat(os.fstat(lock), os.stat(self._lock)):
                        break
                os.close(lock)
        try:
            yield self._current()
        finally:
            for path in (self._draft, self._lock):
                with suppress(OSError):
                    os.unlink(path)
            os.close(lock)

    def saving(self, result: Result) -> Iterator[Result]:
        """Write a draft, hand the result over to be reported, and only then put the draft in place."""
        if not result.converged:
            yield result
            return
        with self._named_errors():
            with suppress(FileNotFoundError):
                os.unlink(self._draft)
            with open(self._draft, "x", encoding="utf-8") as draft:
                with suppress(FileNotFoundError):
                    os.fchmod(draft.fileno(), stat.S_IMODE(os.stat(self.path).st_mode))
                draft.writelines(render_json(result, Style()))
                draft.flush()
                os.fsync(draft.fileno())
        yield result
        with self._named_errors():
            os.replace(self._draft, self.path)
        with suppress(OSError):
            folder = os.open(self.folder, os.O_RDONLY)
            os.fsync(folder)
            os.close(folder)
