"""Parse the next blocks on other threads while this one is used."""

from collections import deque
from collections.abc import Callable, Iterator
from itertools import islice
from typing import TypeVar

from bayescli.core.numerics.arrays import THREADS

_Block = TypeVar("_Block")
_Parsed = TypeVar("_Parsed")


def parsed_ahead(blocks: Iterator[_Block], parse: Callable[[_Block], _Parsed]) -> Iterator[tuple[_Block, _Parsed]]:
    """In order, with only a few blocks in memory. The first goes alone, since it shows how to read the others."""
    from concurrent.futures import Future, ThreadPoolExecutor

    for block in islice(blocks, 1):
        yield block, parse(block)
    waiting: deque[tuple[_Block, Future[_Parsed]]] = deque()
    with ThreadPoolExecutor(THREADS) as pool:
        for block in blocks:
            waiting.append((block, pool.submit(parse, block)))
            if len(waiting) > THREADS:
                block, future = waiting.popleft()
                yield block, future.result()
        for block, future in waiting:
            yield block, future.result()
