"""A regression, as it is weighed against other models."""

import numpy as np

from bayescli.core.after.weighing import Rival
from bayescli.core.regression.fit import Regression
from bayescli.core.regression.model import RegressionFit
from bayescli.core.regression.priors.written import WrittenPriors
from bayescli.core.spec import KNOWN


def regression_rival(fit: RegressionFit, key: str, regression: Regression) -> Rival:
    plan, facts, observations = regression.plan, regression.posterior.facts, fit.sums[key].fingerprint
    assert observations
    written = WrittenPriors(fit.priors)
    specs = {name: spec for name, spec, is_default in zip(plan.design.names, plan.specs, plan.is_default) if is_default}
    specs |= {name: prior.spec for name, prior in plan.scale_priors.items() if not written.has_prior(name)}
    defaults = frozenset((name, spec.described()) for name, spec in specs.items() if spec.name != KNOWN)
    evidence, error = np.array([facts.get("log_evidence"), facts.get("log_evidence_se", 0)], dtype=float).tolist()
    column = next(iter(fit.formula.response.column_names()), "")
    return Rival(observations, evidence, error, fit.left_out.get(key), defaults, regression.posterior.converged, column)
