"""The joint density's gradient against differences, and the whitened density against it, for every kind of model."""

import numpy as np
import pytest
from regressions import FAMILIES, planned

from bayescli.core.regression.samplers.general import joint_density
from bayescli.core.regression.samplers.search import stand_in_humps

MODELS = {
    "plain": ("x * z", "auto"),
    "groups": ("x + (x|g) + (1|h)", "auto"),
    "written for a group": ("x + (x|g)", "normal:0,1 sd_g=halfcauchy:1"),
    "spikes": ("x + z", "cauchy:0,0.001"),
    "bounded": ("x + z", "t:4,0,3 x=gamma:2,3 z=uniform:-1,2"),
    "hierarchical": ("x + z", "hierarchical prior_mean=laplace:0,1"),
    "lasso": ("x * z", "lasso"),
}


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("model", MODELS)
def test_gradient(family, model):
    joint, random = joint_density(*planned(family, *MODELS[model])), np.random.default_rng(0)
    points = joint.starts().points[0] + 0.1 * random.standard_normal((3, joint.size))
    steps = 1e-6 * np.eye(joint.size)
    differences = np.array([(joint.value(point + steps) - joint.value(point - steps)) / 2e-6 for point in points])
    assert joint.gradient(points) == pytest.approx(differences, rel=2e-3, abs=2e-3 * np.abs(differences).max())


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("model", ["groups", "written for a group", "hierarchical"])
def test_the_two_densities_differ_by_their_jacobian(family, model):
    """One is built on the normal system and the other from the priors, so a constant dropped from either shows."""
    plan, classical = planned(family, *MODELS[model])
    joint, random = joint_density(plan, classical), np.random.default_rng(0)
    hump = stand_in_humps(plan, classical, random)[0]
    point = hump.points(1, random)[1]

    def in_joint(points):
        return joint.points_of(plan.unknowns_of(hump.density.quantities(points, random)))

    steps = 1e-5 * np.eye(joint.size)
    jacobian = (in_joint(point + steps) - in_joint(point - steps)) / 2e-5
    expected = joint.value(in_joint(point)) + np.linalg.slogdet(jacobian)[1]
    assert hump.density.value(point) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("angle", [0, 6])
def test_normal_effects_are_standard_in_their_coordinates_at_any_correlation(angle):
    """Else a correlation near 1 is a funnel, in which chains stick."""
    plan, classical = planned("gaussian", "x + (x|g)", "auto")
    joint, effects = joint_density(plan, classical), plan.design.groups[0].size
    point = joint.starts().points[:1]
    point[0, len(plan.start) - 1] = angle
    pulls = joint.gradient(point) - joint.gradient(point + np.eye(joint.size)[-effects:])
    assert pulls[:, -effects:] == pytest.approx(np.eye(effects), abs=1e-6)
