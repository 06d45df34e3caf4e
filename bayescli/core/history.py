"""Whose data a fit holds, so that none are counted twice.

The first observations of a fit get a random name, which every fit that continues it inherits, at whatever weight.
So fits that share a name share data, while two shards whose sums happen to be equal are still distinct. The same
data that enter two such lines apart are known only if the user names their batch.
"""

from __future__ import annotations

import os
from typing import NamedTuple

import numpy as np

from bayescli import limits
from bayescli.core.numerics.arrays import Array
from bayescli.errors import BayesError
from bayescli.messages import fits as messages

NAME_BYTES = 8
"""Among a million names, two are the same by chance once in forty million times."""


class History(NamedTuple):
    lines: frozenset[str] = frozenset()
    batches: bytes = b""
    """The digests of the named batches, end to end. None is ever dropped, since a late retry would then count."""
    seed: str = ""
    """The digest of the results that a state file began from."""
    has_faded: bool = False
    """Some data count for less than they did, so the fit is no longer of any set of observations."""

    def begun(self) -> History:
        return self._replace(lines=frozenset([os.urandom(NAME_BYTES).hex()]))

    def has_batch(self, name: str) -> bool:
        return bool((_listed(self.batches) == _listed(digest(name.encode(errors="surrogatepass")))).any())

    def with_batch(self, name: str) -> History:
        return self._with_batches(digest(name.encode(errors="surrogatepass")))

    def joined(self, other: History) -> History:
        if self.lines & other.lines:
            raise BayesError(messages.SHARED_HISTORY)
        both = np.sort(_listed(self.batches + other.batches))
        if (both[1:] == both[:-1]).any():
            raise BayesError(messages.SHARED_BATCH)
        has_faded = self.has_faded or other.has_faded
        return self._replace(lines=self.lines | other.lines, has_faded=has_faded)._with_batches(other.batches)

    def _with_batches(self, digests: bytes) -> History:
        if len(self.batches) + len(digests) > limits.BATCH_IDS * NAME_BYTES:
            raise BayesError(messages.too_many_batches(limits.BATCH_IDS))
        return self._replace(batches=self.batches + digests)


def digest(content: bytes) -> bytes:
    from hashlib import blake2b

    return blake2b(content, digest_size=NAME_BYTES).digest()


def _listed(digests: bytes) -> Array:
    return np.frombuffer(digests, f"u{NAME_BYTES}")
