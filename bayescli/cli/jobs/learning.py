"""The one path through --prior FILE, --state, --batch-id and forgetting, for every kind of fit."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import nullcontext
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from bayescli.cli.jobs.agreement import agreed, difference, superseded, without
from bayescli.cli.jobs.memory import Memory, choices_in
from bayescli.cli.options import Learning
from bayescli.cli.priors import load_results
from bayescli.cli.terminal import input_is_offered
from bayescli.core.fit import Fit, Measurement
from bayescli.core.spec import KNOWN, Priors, Spec
from bayescli.core.statistics import UNGROUPED
from bayescli.errors import BayesError
from bayescli.read.arguments.numbers import positive, probability
from bayescli.result import Result
from bayescli.saved.document import Saved
from bayescli.saved.kinds import DISTRIBUTIONS, Kind
from bayescli.text import quoted

if TYPE_CHECKING:
    from bayescli.cli.state import StateFile

AnyFit = TypeVar("AnyFit", bound=Fit[Any, Any, Any])
Report = Callable[[AnyFit, AnyFit | None], Result]
"""From the fit after the new data, and the one that they were added to; None if nothing was added."""


class Learner(Generic[AnyFit]):
    """Finds the fit that a call continues, adds the new data, and keeps or saves what comes of it."""

    def __init__(self, kind: Kind[AnyFit], options: Learning, texts: list[str], keywords: Mapping[str, Spec]) -> None:
        """`texts` are the values of --prior, among which `keywords` name no file."""
        self._kind, self._batch_id, self.texts = kind, options.batch_id or "", texts
        self._discount = None if options.discount is None else probability(options.discount, "--discount")
        self.half_life = None if options.half_life is None else positive(options.half_life, "--half-life")
        self.loaded = load_results(texts, keywords)
        files = [self.loaded[text] for text in texts if text in self.loaded]
        self._seeds = [file for file in files if not DISTRIBUTIONS.is_of(file)]
        self.seed = self._merged_seeds(choices_in(options)) if self._seeds else None
        """The results given as --prior, as one."""
        self._file: StateFile | None = None
        if options.state:
            from bayescli.cli import state

            self._file = state.StateFile(options.state)
        self._following: bool = getattr(options, "follow", False)
        self._refuse_pointless(options)
        self._peeked = self._file.read() if self._file else None
        self.template = kind.read(self._peeked) if self._peeked else self.seed
        """An earlier fit, to tell how new data must be read. A state's data are added to only once it is locked."""
        self._holder = next((saved.name for saved in (self._peeked, *self._seeds) if saved), "")
        self._is_related = self._discount is not None and not self._peeked
        """A result that is discounted into a prior may be of another experiment, with columns of its own."""
        earlier = self.template.measured if self.template else Measurement.none()
        self.memory = Memory(options, earlier, self._holder, self._is_related)
        self._latest: AnyFit | None = None

    def _refuse_pointless(self, options: Learning) -> None:
        if self.continues():
            return
        if self._discount is not None:
            raise BayesError("--discount weighs an earlier result; give one as --prior, or give --state")
        if self.half_life and not (self._following or getattr(options, "steps", False)):
            raise BayesError("--half-life weighs earlier data; give an earlier result as --prior, or give --state")
        prints_state = getattr(options, "json", False) or getattr(options, "format", "") == "json"
        if self._batch_id and not prints_state:
            raise BayesError("--batch-id is kept in a saved result, and this call saves none; give --state or --json")

    def _merged_seeds(self, chosen: list[str]) -> AnyFit:
        """They are only read, so the call may choose anew how to look at their data."""
        first, *others = map(self._kind.read, self._seeds)
        merged, measured = first.merged(others), without(first.measured, chosen)
        for other in others:
            later = without(other.measured, chosen)
            earlier = measured if self._discount is None else superseded(measured, later)
            measured = agreed(self._seeds[0].name, earlier, later)
        if not measured.settings.get("by"):
            measured = without(measured, ["by"])  # a result without groups may become the prior of any
        return replace(merged, measured=measured, history=merged.history._replace(seed=""))

    @cached_property
    def _seed_digest(self) -> str:
        from bayescli.saved.past import seed_of

        return seed_of(self._seeds)

    def continues(self) -> bool:
        """Whether the call takes up an earlier result, or leaves one for the next."""
        return bool(self._seeds or self._file)

    def only_shows(self) -> bool:
        """For a call that names no data. An empty pipe into a state is more likely a failed job than a wish to look."""
        return self.template is not None and ("-" in self.texts or not input_is_offered())

    def begin(self, asked: AnyFit, stated: Priors) -> None:
        """`asked` is the call's own model, without data. What does not suit it is refused before data are read."""
        self._asked, self._stated = asked, stated
        self._seeded()
        if self._peeked:
            self._resumed(self._peeked)

    def reports(
        self, data: Any | None, measured: Measurement, report: Report[AnyFit], elapsed: Any | None = None
    ) -> Iterator[Result]:
        """One report. Where `data` have faded among themselves, `elapsed` is the same at full weight."""
        if data is None and self.template:
            self.memory.waive_layout(is_grouped=self.template.group_keys() != [UNGROUPED])
        only_reads = data is None and self._peeked
        file = None if only_reads else self._file
        with file.locked() if file else nullcontext(self._peeked) as stored:
            fit = self._resumed(stored) if stored else self._latest or self._seeded()
            fit, warnings = self._measuring(fit, measured, stored)
            is_retry = data is not None and self._batch_id and fit.history.has_batch(self._batch_id)
            is_unchanged = is_retry or (data is None and stored)
            if is_unchanged:
                result = report(fit, None)
            else:
                earlier = self._discounted(fit)
                self._latest = earlier if data is None else self._added(earlier, data, elapsed)
                result = report(self._latest, None if data is None else earlier)
            result.warnings += warnings
            if is_retry:
                result.warnings.append(f"the batch {quoted(self._batch_id)} was counted already, so nothing is added")
            elif is_unchanged and self._discount is not None:
                result.notes.append("There are no new data, so nothing was discounted.")
            is_saved_already = stored and is_unchanged
            # A call that did not converge can be repeated, but the lines of a stream cannot.
            if file and not is_saved_already and (result.converged or self._following):
                yield from file.saving(result)
            else:
                yield result

    def _measuring(self, fit: AnyFit, measured: Measurement, stored: Saved | None) -> tuple[AnyFit, list[str]]:
        """The fit, once it has agreed to what this call measured; and a warning if it had to yield."""
        holder, earlier, warnings = stored.name if stored else self._holder, fit.measured, []
        if self._is_related and not stored:
            if differs := difference(holder, earlier, measured):
                warnings.append(f"{differs}; with --discount it is taken as a related measurement")
            earlier = superseded(earlier, measured)
        return replace(fit, measured=agreed(holder, earlier, measured)), warnings

    def _discounted(self, fit: AnyFit) -> AnyFit:
        """Once in a call, however many reports it makes."""
        share, self._discount = self._discount, None
        return fit if share is None or share == 1 else _marked_faded(fit.discounted(share))

    def _added(self, fit: AnyFit, data: Any, elapsed: Any | None) -> AnyFit:
        if self.half_life:
            fit = _marked_faded(fit.faded(data if elapsed is None else elapsed, self.half_life), elapsed is not None)
        return fit.updated(data, self._batch_id)

    def _seeded(self) -> AnyFit:
        if self.seed is None:
            return self._asked
        _check_model(self._seeds[0].name, self.seed, self._asked)
        if not self._has_stated_priors(self.seed):
            raise BayesError(f"{self._seeds[0].name} has its own first prior, so give no other")
        if self._file is None:
            return self.seed
        return replace(self.seed, history=self.seed.history._replace(seed=self._seed_digest))

    def _resumed(self, stored: Saved) -> AnyFit:
        fit = self.template if stored is self._peeked else self._kind.read(stored)
        assert fit is not None
        _check_model(stored.name, fit, self._asked)
        if not self._began_from_seed(fit):
            raise BayesError(f"{stored.name} did not begin from that result, and --prior only seeds a missing file")
        if not self._has_stated_priors(fit):
            first = " ".join(f"{row}={spec}".lstrip("=") for row, spec in fit.priors.items())
            prior = f"the prior {first}" if first else "the default prior"
            noise = self._stated.get("sigma")
            flag = "--sigma" if noise and noise.name == KNOWN and noise != fit.priors.get("sigma") else "--prior"
            raise BayesError(f"{stored.name} began from {prior}, and {flag} only seeds a missing file")
        return fit

    def _began_from_seed(self, fit: AnyFit) -> bool:
        """A state that was copied from a result, or written by the first release, has no record of its seed."""
        if self.seed is None:
            return True
        return fit.history.seed == self._seed_digest if fit.history.seed else fit.descends_from(self.seed)

    def _has_stated_priors(self, fit: AnyFit) -> bool:
        return fit.has_priors(fit.priors | self._stated)


def _marked_faded(fit: AnyFit, new_data_fade: bool = False) -> AnyFit:
    """A fit that is left with nothing starts afresh."""
    return replace(fit, history=fit.history._replace(has_faded=fit.has_observations() or new_data_fade))


def _check_model(name: str, earlier: AnyFit, asked: AnyFit) -> None:
    if difference := earlier.difference_from(asked):
        raise BayesError(f"{name} holds {difference}")
