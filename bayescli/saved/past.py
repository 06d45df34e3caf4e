"""What the state of every fit holds beside its model and its sums: whose data they are, and what was measured."""

import binascii
from typing import Any

import orjson

from bayescli.core.fit import Fit, Measurement
from bayescli.core.history import NAME_BYTES, History, digest
from bayescli.saved.document import Saved, State
from bayescli.saved.fields import flag, texts

_KEYS = ("history", "batches", "seed", "faded", "measured")


def past_state(fit: Fit[Any, Any, Any]) -> State:
    lines, batches, seed, has_faded = fit.history
    encoded = binascii.b2a_base64(batches, newline=False).decode()
    return dict(zip(_KEYS, (sorted(lines), encoded, seed, has_faded, fit.measured._asdict()), strict=True))


def history_from(state: State) -> History:
    """The first release saved only the lines."""
    batches = binascii.a2b_base64(state.get("batches", ""), strict_mode=True)
    if len(batches) % NAME_BYTES:
        raise ValueError("its batch ids are cut short")
    (seed,) = texts([state.get("seed", "")])
    return History(frozenset(texts(state["history"])), batches, seed, flag(state.get("faded", False)))


def measurement_from(state: State) -> Measurement:
    parts = state.get("measured", Measurement.none()._asdict()).items()
    return Measurement(**{part: {flag: texts(words) for flag, words in flags.items()} for part, flags in parts})


def seed_of(results: list[Saved]) -> str:
    """A digest of what the results say, whichever run computed them and in whatever order they are given."""
    contents = [{key: value for key, value in result.state.items() if key not in _KEYS} for result in results]
    return digest(b"".join(sorted(orjson.dumps(content, option=orjson.OPT_SORT_KEYS) for content in contents))).hex()
