"""A model's draws: its sites are fitted and its humps found here, and the engine does the rest."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from bayescli.core.inference.engine import MOST_PROPOSED_DIMENSIONS, Inference, infer
from bayescli.core.inference.frame import Frame
from bayescli.core.inference.humps import Hump, blend_of, is_negligible, weighty
from bayescli.core.inference.independence import IndependenceSampler
from bayescli.core.inference.proposals import Padded
from bayescli.core.inference.settings import SamplerSettings
from bayescli.core.inference.slim_frame import SlimFrame
from bayescli.core.model.compiled.density import Budget, ModelDensity
from bayescli.core.model.solving.carried import carried_images
from bayescli.core.model.solving.hops import Hops, needed_hops
from bayescli.core.model.solving.mirrors import mirror_images
from bayescli.core.model.solving.redraws import needed_redraws
from bayescli.core.model.solving.search import Search
from bayescli.core.model.solving.sites import first_guess, with_conjugate_site, with_fixed_sites, with_sites
from bayescli.core.model.solving.state_humps import unreached_parts
from bayescli.core.numerics.arrays import Array
from bayescli.errors import BayesError
from bayescli.messages import model as messages

_MOST_DENSE = 250
_MOST_SEARCHES = 3
_MOST_WITH_HOPS = 4
_NOTABLE_FALL = 30.0
"""In the log density, to a far point that has yet to be climbed."""
_CARRIED_STOPS = Budget(4e5, 24, 400)
_SAME_PEAK = 3.0
"""In sds."""
_WORK_TO_PROPOSE, _WORK_TO_JUDGE = 30, 150
"""For each coordinate, in the units of a density's `work`."""
_STEPS_PER_REPORT = 0.5, 2.0
_AMPLE_PILOT = 300
_CHEAP_WORK = 2_000
"""With no more for each point, a proposal is fitted with more care, and the evidence refined unasked."""
_COSTLY_WORK = 20_000
_ROUGH_EVIDENCE = 0.03
_BAR_WHERE_STEPS_ARE_CHEAP = 2.2


class Prepared(NamedTuple):
    density: ModelDensity
    humps: list[Hump]
    """Over the single unknowns, heaviest first."""
    shoulders: Sequence[Hump] = ()
    """Parts of the posterior that have no peak of their own."""
    far_points: Sequence[Array] = ()
    """In other humps, where the sites do not hold."""


def prepared(density: ModelDensity, random: np.random.Generator) -> Prepared:
    layout = density.layout
    if not density.size:
        if not np.isfinite(density.value(np.zeros((1, 0)))).all():
            raise BayesError(messages.NOWHERE_POSSIBLE)
        return Prepared(density, [])
    search = Search(density, layout.singles, random)
    if not layout.sites:
        humps = search.humps()
        parts = unreached_parts(density, humps, search.units, random)
        return Prepared(density, humps, [*search.shoulders(humps), *parts])
    singles, sds = first_guess(density, search)
    for _ in range(_MOST_SEARCHES):
        density, fitted_at = with_sites(density, singles, sds, random)
        if not layout.singles:
            return Prepared(density, [Hump(Frame(singles, np.eye(0)), 0.0)])
        humps = Search(density, layout.singles, random).humps(fitted_at)
        singles, sds = humps[0].frame.centre, humps[0].frame.sds
        if not density.layout.conjugate and (exact := with_conjugate_site(density, humps[0].frame, random)):
            density, humps = exact, Search(exact, layout.singles, random).humps(singles)
        elif np.linalg.norm(humps[0].frame.standardise(fitted_at)) < _SAME_PEAK:
            break
    return Prepared(
        density, humps, far_points=list(carried_images(density, humps[0], search.stops(_CARRIED_STOPS), random))
    )


def sample(ready: Prepared, sampling: SamplerSettings, with_evidence: bool, needs_evidence: bool = False) -> Inference:
    (density, humps, shoulders, far_points), random = ready, sampling.random()
    singles = density.layout.singles
    whole = [hump._replace(frame=_widened(hump.frame, density.size)) for hump in humps]
    points = np.array([*(hump.frame.centre for hump in whole), *far_points])
    if far_points and density.value(points[len(whole) :]).max() > density.value(points[:1])[0] - _NOTABLE_FALL:
        density, points = with_fixed_sites(density, points)
        whole = [hump._replace(frame=replace(hump.frame, centre=centre)) for hump, centre in zip(whole, points)]
    if not needs_evidence:
        density.evidence_error = _ROUGH_EVIDENCE if density.work < _CHEAP_WORK else np.inf
    _set_effort(density)
    if singles == density.size:
        return infer(density, sampling, with_evidence, [*humps, *shoulders])

    centre = whole[0].frame.centre
    images = np.vstack([mirror_images(density, centre, density.size), points[len(whole) :]])
    hops = needed_hops(density, centre, random)
    density.leaps, density.folds = [*hops, *needed_redraws(density, centre, random)], [hop.folded for hop in hops]
    if not (len(images) or density.leaps) and len(weighty(humps)) == 1:
        proposal = Padded(blend_of(humps[:1]), singles, density.size - singles)
        sampler = IndependenceSampler(density, proposal, singles, random)
        if chains := sampler.sample(sampling):
            return Inference(chains, sampler.evidence())
    if density.leaps:
        # The leaps move labels, and reach no hump in which the single unknowns are elsewhere.
        distances = np.linalg.norm(humps[0].frame.standardise(images[:, :singles]), axis=1)
        if (distances > _SAME_PEAK).any():
            whole = _with_far_humps(density, whole, images[distances > _SAME_PEAK], hops, random)
        whole = [hump._replace(is_one_of_many=True) for hump in whole]
    elif density.size <= MOST_PROPOSED_DIMENSIONS:
        whole = Search(density, density.size, random).humps(images, *(hump.frame.centre for hump in whole))
    else:
        whole += _mirrored(density, whole[0], images)
    return infer(density, sampling, with_evidence, whole)


def _with_far_humps(
    density: ModelDensity, known: list[Hump], images: Array, hops: list[Hops], random: np.random.Generator
) -> list[Hump]:
    """Heaviest first. In each, the labels have other humps of their own, so it gets its own hops."""
    home = known[0]
    far = [
        hump
        for hump in _mirrored(density, home, images)
        if not is_negligible(hump.log_mass, home.log_mass, density.size)
    ]
    centres = np.array([hump.frame.centre for hump in [home, *far[:_MOST_WITH_HOPS]]])
    by_centre = [hops, *(needed_hops(density, centre, random) for centre in centres[1:])]
    density.leaps = [*density.leaps, *(hop for own in by_centre[1:] for hop in own)]
    singles, sds = density.layout.singles, home.frame.sds

    def folded(points: Array) -> Array:
        offsets = ((points[:, None] - centres) / sds)[..., :singles]
        nearest, points = np.linalg.norm(offsets, axis=-1).argmin(axis=1), points.copy()
        for index, own in enumerate(by_centre):
            for hop in own:
                points[nearest == index] = hop.folded(points[nearest == index])
        return points

    density.folds = [folded]
    return sorted([*known, *_mirrored(density, home, folded(images))], key=lambda hump: -hump.log_mass)


def _set_effort(density: ModelDensity) -> None:
    """Where a step costs less than judging a draw does, more steps are taken, and fewer draws judged."""
    step = density.work + _WORK_TO_PROPOSE * density.size
    density.steps_per_report = float(np.clip(_WORK_TO_JUDGE * density.size / step, *_STEPS_PER_REPORT))
    if density.work < _COSTLY_WORK and density.layout.singles < density.size:
        density.proposal_bar = _BAR_WHERE_STEPS_ARE_CHEAP
    if density.work < _CHEAP_WORK:
        density.least_refits, density.pilot_per_dimension = 2, _AMPLE_PILOT


def _widened(frame: Frame, size: int) -> Frame:
    """With standard normals for the indexed unknowns."""
    singles = len(frame.centre)
    centre = np.r_[frame.centre, np.zeros(size - singles)]
    if size > _MOST_DENSE:
        return SlimFrame(centre, frame.root, np.ones(size), np.eye(size, singles))
    root = np.eye(size)
    root[:singles, :singles] = frame.root
    return Frame(centre, root)


def _mirrored(density: ModelDensity, hump: Hump, images: Array) -> list[Hump]:
    """Each image is taken to have the hump's own shape, until the warm-up has fitted one."""
    falls = density.value(images) - density.value(hump.frame.centre[None])
    return [Hump(replace(hump.frame, centre=image), hump.log_mass + fall) for image, fall in zip(images, falls)]
