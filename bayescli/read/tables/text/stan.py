"""What the comments above CmdStan's output say of its rows."""

import math
import re
from collections.abc import Iterator
from itertools import chain

from bayescli.errors import BayesError
from bayescli.read.tables.blocks import TextBlock, blocks_from, line_ends

_END_OF_WARM_UP = b"# Adaptation terminated"


def stan_draws(blocks: Iterator[TextBlock], comments: str, first_line: int, source: str) -> Iterator[TextBlock]:
    """The blocks past any warm-up that was saved. `first_line` is the one below the header."""
    settings = dict(re.findall(r"#\s*(\w+)\s*=\s*(\w+)", comments))
    if settings.get("method") == "optimize":
        raise BayesError(
            f"{source} holds the steps of CmdStan's optimiser, which are no draws; run the method sample or laplace"
        )
    if settings.get("save_warmup") not in ("1", "true"):
        return blocks
    held = []
    for block in blocks:
        held.append(block)
        if (end := block.data.find(_END_OF_WARM_UP)) >= 0:
            return blocks_from(chain([block], blocks), block.line + line_ends(block.data[:end]))
    saved = math.ceil(int(settings.get("num_warmup", 0)) / int(settings.get("thin", 1)))
    return blocks_from(iter(held), first_line + saved)
