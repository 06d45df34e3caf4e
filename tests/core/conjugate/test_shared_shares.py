import numpy as np
import pytest
from scipy import stats

from bayescli.core.conjugate.shared_shares import _merged


@pytest.mark.parametrize("counts", [(0, 0), (0, 500), (40, 10)])
@pytest.mark.parametrize(("first", "second"), [(0.003, 20), (5, 18), (3e5, 1e6)])
def test_merged_priors_give_the_tails_of_all_the_draws(first, second, counts):
    draws = np.random.default_rng(0).lognormal(np.log([first, second]), [0.5, 0.03], (2000, 2))
    shapes, weights = _merged(draws)
    each = stats.beta(*(draws + counts).T)
    points = np.quantile(each.rvs(random_state=1), [0.2, 0.5, 0.9, 0.99])[:, None]
    assert stats.beta(*(shapes + counts).T).cdf(points) @ weights == pytest.approx(each.cdf(points).mean(1), abs=3e-4)
