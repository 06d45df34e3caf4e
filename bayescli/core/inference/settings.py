"""What the user asks of every sampler."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np


class SamplerSettings(NamedTuple):
    seed: int = 0
    ess: int = 2000

    def random(self) -> np.random.Generator:
        return np.random.default_rng(self.seed)
