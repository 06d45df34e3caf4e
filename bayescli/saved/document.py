"""Reading the document that --json and --state write. kinds.py makes sense of its `state`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

import orjson

from bayescli import limits
from bayescli.errors import BayesError
from bayescli.read.settings import is_input
from bayescli.result import FORMAT

if TYPE_CHECKING:
    from bayescli.read.tables.source import Source

State = dict[str, Any]


class Saved(NamedTuple):
    name: str
    command: str
    state: State
    rows: list[dict[str, Any]]
    """As the result showed them."""
    facts: dict[str, Any]

    @property
    def kind(self) -> str:
        return str(self.state.get("kind", ""))


def names_a_file(text: str) -> bool:
    return is_input(text) or text.lower().endswith((".json", ".gz")) or text.startswith(("/", "./"))


def load(path: str | Source) -> Saved:
    from bayescli.read.tables.source import Source

    source = Source(path) if isinstance(path, str) else path
    not_ours = BayesError(f"{source.name} is not a result saved by `bayes --json` or --state")
    if not source.start().startswith(b"{"):
        raise not_ours
    text = source.everything(limits.SAVED_BYTES, f"bytes in the saved result {source.name}")
    try:
        document = orjson.loads(text)
    except orjson.JSONDecodeError as error:
        if source.is_saved_result():
            raise BayesError(f"{source.name} is damaged, or holds more than one result: {error}") from error
        raise not_ours from error
    if not (
        isinstance(document.get("state"), dict) and isinstance(document.get("format"), int) and "command" in document
    ):
        raise not_ours
    if document["format"] > FORMAT:
        raise BayesError(f"{source.name} has format {document['format']}, from a newer release; upgrade bayescli")
    shown = document.get("rows", []), document.get("facts", {})
    return Saved(source.name, str(document["command"]), document["state"], *shown)
