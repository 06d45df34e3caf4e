"""Where a family's fit starts: a stated prior, earlier results, or a state file."""

import os
import select
import stat
import sys
from collections.abc import Callable, Iterator

from bayescli.cli.jobs.settings import discount_of
from bayescli.cli.options import Learning
from bayescli.core.conjugate.family import Family
from bayescli.core.conjugate.fit import Fit
from bayescli.core.spec import Spec
from bayescli.errors import BayesError, suggestion
from bayescli.read.arguments.numbers import positive
from bayescli.read.arguments.priors import load_results, read_priors
from bayescli.result import Result
from bayescli.saved import document as saved

NEEDS_EARLIER = "--discount weighs an earlier result; give one as --prior, or give --state"


class Start:
    def __init__(self, family: Family | None, options: Learning, texts: list[str], sigma: str | None = None) -> None:
        """Without a family, it is that of the earlier result."""
        loaded = load_results(texts, family.keywords if family else {})
        family = family or saved.fit_from(next(iter(loaded.values()), None) or saved.load(options.state or "")).family

        def row_of(name: str) -> str:
            if name.lower() not in family.named_rows:
                raise BayesError(f"there is no row '{name}' to give a prior; {suggestion(name, family.named_rows)}")
            return name.lower() * (name.lower() != family.named_rows[0])

        self.family, self.state, self.discount = family, options.state, discount_of(options)
        priors, results = read_priors(
            texts, loaded, family.keywords, family.prior_form, row_of if family.named_rows else None
        )
        if sigma is not None:
            if "sigma" in priors or "sigma" not in family.named_rows:
                raise BayesError("--sigma fixes the noise of a normal model, which then has no prior")
            priors["sigma"] = Spec("known", (positive(sigma, "--sigma"),))
        self.stated, self.continues = priors, bool(results)
        self.seed = Fit.merged([self._own(result) for result in results]) if results else Fit.start(family, priors)
        if results and not self._agrees(self.seed):
            raise BayesError(f"{results[0].name} has its own first prior, so give no other")
        if self.discount is not None and not (results or self.state):
            raise BayesError(NEEDS_EARLIER)

    def has_earlier(self) -> bool:
        return self.continues or bool(self.state and os.path.isfile(self.state) and os.path.getsize(self.state))

    def _own(self, result: saved.Saved) -> Fit:
        fit = saved.fit_from(result)
        if fit.family is not self.family:
            raise BayesError(f"{result.name} holds a {fit.family.name} model, not a {self.family.name} one")
        return fit

    def _agrees(self, fit: Fit) -> bool:
        return fit.has_priors(fit.priors | self.stated)

    def fit(self, earlier: saved.Saved | None = None) -> Fit:
        fit = self.seed
        if earlier:
            fit = self._own(earlier)
            seeded = not self.continues or (fit.has_priors(self.seed.priors) and self.seed.history <= fit.history)
            if not (seeded and self._agrees(fit)):
                first = " ".join(f"{row}={spec}".lstrip("=") for row, spec in fit.priors.items())
                raise BayesError(f"{earlier.name} began from the prior {first}, and --prior only seeds a missing file")
        discount, self.discount = self.discount, None
        return fit if discount is None else fit.discounted(discount)

    def reports(self, advance: Callable[[Fit], tuple[Fit, Result]]) -> Iterator[Result]:
        """One report. `advance` adds the new data to the latest fit."""
        if not self.state:
            self.seed, result = advance(self.fit())
            yield result
            return
        from bayescli.cli.state import StateFile

        file = StateFile(self.state)
        with file.locked() as earlier:
            yield from file.saving(advance(self.fit(earlier))[1])


def input_is_offered() -> bool:
    """Whether standard input is a pipe or a file, as against a terminal or /dev/null."""
    try:
        mode = os.fstat(sys.stdin.fileno()).st_mode
    except (OSError, AttributeError, ValueError):
        return False
    return stat.S_ISFIFO(mode) or stat.S_ISREG(mode) or (stat.S_ISSOCK(mode) and bool(select.select([0], [], [], 0)[0]))
