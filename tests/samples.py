"""Inputs that the tests of several readers share."""

import random

BETA = "update beta --get alpha --get beta"
CLEAN = "g,successes,trials\na,3,10\nb,4,1200\n"
PIECES = [*"0123456789.,/%-+e:=() ", "1e308", "1e-400", "99999", "nan", "inf", "−", "٣", "²", "_", "\n"]


def jumbles(pieces, count, seed=1, longest=8):
    rng = random.Random(seed)
    return ["".join(rng.choices(pieces, k=rng.randint(0, longest))) for _ in range(count)]
