"""From the options of `update` and `compare` to the model that they ask for."""

from functools import partial

from bayescli.cli.jobs.learning import Learner
from bayescli.cli.options import Learning
from bayescli.cli.priors import load_results, read_priors
from bayescli.core.conjugate.family import Family
from bayescli.core.conjugate.fit import ConjugateFit
from bayescli.core.spec import Spec
from bayescli.errors import BayesError, suggestion
from bayescli.read.arguments.numbers import positive
from bayescli.saved.document import load
from bayescli.saved.kinds import UPDATE


def start(
    family: Family | None, options: Learning, texts: list[str], sigma: str | None
) -> tuple[Learner[ConjugateFit], ConjugateFit]:
    """The learner, and the call's own model. Without a family, it is that of the earlier result."""
    loaded = load_results(texts, family.keywords if family else {})
    if family is None:
        earlier = next(filter(UPDATE.is_of, loaded.values()), None)
        if earlier is None:
            earlier = load(options.state) if options.state else next(iter(loaded.values()))
        family = UPDATE.read(earlier).family
    row_of = partial(_row_of, family) if family.named_rows else None
    priors, results = read_priors(texts, loaded, family.keywords, family.prior_form, row_of)
    if sigma is not None:
        if "sigma" in priors or "sigma" not in family.named_rows:
            raise BayesError("--sigma fixes the noise of a normal model, which then has no prior")
        priors["sigma"] = Spec("known", (positive(sigma, "--sigma"),))
    asked, learner = ConjugateFit.start(family, priors), Learner(UPDATE, options, results, priors)
    learner.check(asked)
    return learner, asked


def _row_of(family: Family, name: str) -> str:
    """The family's first row takes the prior that has no name."""
    row = name.lower()
    if row not in family.named_rows:
        raise BayesError(f"there is no row '{name}' to give a prior; {suggestion(name, family.named_rows)}")
    return "" if row == family.named_rows[0] else row
