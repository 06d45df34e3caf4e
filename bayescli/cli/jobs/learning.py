"""The one path through --prior FILE, --state and --discount, for every kind of fit."""

import os
import select
import stat
import sys
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from bayescli.cli.jobs.settings import discount_of
from bayescli.cli.options import Learning
from bayescli.core.fit import Fit
from bayescli.core.spec import Priors
from bayescli.errors import BayesError
from bayescli.result import Result
from bayescli.saved.document import Saved
from bayescli.saved.kinds import Kind

if TYPE_CHECKING:
    from bayescli.cli.state import StateFile

AnyFit = TypeVar("AnyFit", bound=Fit[Any, Any, Any])


class Learner(Generic[AnyFit]):
    """Finds the fit that a call continues, and keeps or saves the one that it makes."""

    def __init__(self, kind: Kind[AnyFit], options: Learning, results: list[Saved], stated: Priors) -> None:
        """`results` and `stated` are the files and the priors that --prior gave."""
        self._kind, self._stated, self._discount = kind, stated, discount_of(options)
        self._file: StateFile | None = None
        if options.state:
            from bayescli.cli import state

            self._file = state.StateFile(options.state)
        if self._discount is not None and not (results or self._file):
            raise BayesError("--discount weighs an earlier result; give one as --prior, or give --state")
        self.seed: AnyFit | None = None
        """The results given as --prior, merged."""
        if results:
            first, *others = map(kind.read, results)
            self.seed, self._seed_name = first.merged(others), results[0].name
        self._latest: AnyFit | None = None
        self._peeked: Saved | None = None

    def has_earlier(self) -> bool:
        return self.seed is not None or bool(self._file and self._file.holds_result())

    @cached_property
    def template(self) -> AnyFit | None:
        """An earlier fit, to tell how new data must be read. A state's data count only once it is locked."""
        self._peeked = self._file.peek() if self._file else None
        return self._kind.read(self._peeked) if self._peeked else self.seed

    def reports(self, asked: AnyFit, advance: Callable[[AnyFit], tuple[AnyFit, Result]]) -> Iterator[Result]:
        """One report. `asked` is the call's own model, without data; `advance` adds the new data to a fit."""
        if self._file is None:
            self._latest, result = advance(self._latest or self._discounted(self._seeded(asked)))
            yield result
            return
        with self._file.locked() as stored:
            fit = self._resumed(stored, asked) if stored else self._seeded(asked)
            _, result = advance(self._discounted(fit))
            yield from self._file.saving(result)

    def check(self, asked: AnyFit) -> None:
        """Refuse a --prior that does not suit the model now, before any data are read."""
        self._seeded(asked)

    def _seeded(self, asked: AnyFit) -> AnyFit:
        if self.seed is None:
            return asked
        _check_model(self._seed_name, self.seed, asked)
        if not self._has_stated_priors(self.seed):
            raise BayesError(f"{self._seed_name} has its own first prior, so give no other")
        return self.seed

    def _resumed(self, stored: Saved, asked: AnyFit) -> AnyFit:
        fit = self.template if stored is self._peeked else self._kind.read(stored)
        assert fit is not None
        _check_model(stored.name, fit, asked)
        if self.seed is not None and not fit.descends_from(self.seed):
            raise BayesError(f"{stored.name} did not begin from that result, and --prior only seeds a missing file")
        if not self._has_stated_priors(fit):
            first = " ".join(f"{row}={spec}".lstrip("=") for row, spec in fit.priors.items())
            prior = f"the prior {first}" if first else "the default prior"
            raise BayesError(f"{stored.name} began from {prior}, and --prior only seeds a missing file")
        return fit

    def _has_stated_priors(self, fit: AnyFit) -> bool:
        return fit.has_priors(fit.priors | self._stated)

    def _discounted(self, fit: AnyFit) -> AnyFit:
        """Once in a call, however many reports it makes."""
        share, self._discount = self._discount, None
        return fit if share is None else fit.discounted(share)


def _check_model(name: str, earlier: AnyFit, asked: AnyFit) -> None:
    if difference := earlier.difference_from(asked):
        raise BayesError(f"{name} holds {difference}")


def input_is_offered() -> bool:
    """Whether standard input is a pipe or a file, as against a terminal or /dev/null."""
    try:
        mode = os.fstat(sys.stdin.fileno()).st_mode
    except (OSError, AttributeError, ValueError):
        return False
    return stat.S_ISFIFO(mode) or stat.S_ISREG(mode) or (stat.S_ISSOCK(mode) and bool(select.select([0], [], [], 0)[0]))
