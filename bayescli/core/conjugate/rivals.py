"""An update's groups, as they are weighed against other models. Evidence for counts is that of their totals."""

import zlib

import numpy as np

from bayescli.core.after.fingerprint import Fingerprint, digest_of
from bayescli.core.after.weighing import Rival
from bayescli.core.conjugate.fit import ConjugateFit
from bayescli.core.inference.settings import SamplerSettings
from bayescli.core.spec import AUTO


def update_rivals(fit: ConjugateFit, sampling: SamplerSettings) -> dict[str, Rival]:
    updated = fit.solved(sampling)
    posterior, statistics = updated.posterior(), updated.statistics
    groups = len(statistics.keys)
    evidence, errors = (
        posterior.group_values("log_evidence", groups),
        posterior.group_values("log_evidence_se", groups, 0),
    )
    if fit.learns_prior():
        # A prior that was fitted to the data would be judged by them twice.
        evidence, errors = np.full(groups, np.nan), np.zeros(groups)
    defaults = updated.implied_priors()
    if fit.has_default_prior() or fit.priors[""] == AUTO:
        defaults[posterior.names[0]] = str(fit.priors[""])
    return {
        key: Rival(
            _observations(fit.family.name, dict(zip(statistics.columns, row.tolist()))),
            float(own),
            float(error),
            defaults=frozenset(defaults.items()),
            converged=posterior.converged,
        )
        for key, row, own, error in zip(statistics.keys, statistics.values, evidence, errors)
    }


def _observations(family: str, sums: dict[str, float]) -> Fingerprint:
    if family == "normal":
        return Fingerprint(sums["count"], sums["count"], sums["mean"], sums["squares"], digest=None)
    if family == "beta":
        successes = np.array([sums["successes"]])
        return Fingerprint.of(successes, None, False, successes + sums["failures"])
    if family == "gamma":
        return Fingerprint.of(np.array([sums["events"]]), None, False)
    seen = {zlib.crc32(name.encode(errors="surrogatepass")): count for name, count in sums.items() if count}
    return Fingerprint(sum(seen.values()), digest=digest_of(np.array(list(seen.values())), None, list(seen)))
