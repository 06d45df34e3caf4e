"""Which products of levels' indicators can be made from others, and how, whatever the data.

A base level's indicator is 1 less the other levels'. With that put in, different products are independent,
so a product is a sparse vector, and Gaussian elimination answers the question.
"""

import heapq
from collections.abc import Mapping, Sequence

Indicator = tuple[int, int]
"""A factor's number, and its level's. Level 0 is the base."""
Indicators = tuple[Indicator, ...]
"""A product, in sorted order. () is 1."""
Combination = dict[int, float]
"""The weights of columns, by their positions."""
_Vector = dict[Indicators, float]

_ROUNDING = 1e-9
"""The entries are small whole numbers or their ratios, so anything less is zero."""


class IndicatorSpan:
    def __init__(self, columns: Mapping[Indicators, int], level_counts: Sequence[int]) -> None:
        """`columns` gives each product's position, and `level_counts` each factor's number of levels."""
        self._level_counts = level_counts
        self._pivots: dict[Indicators, tuple[_Vector, Combination]] = {}
        """By its first product, each independent vector, and the combination of columns that it equals."""
        for product, position in columns.items():
            rest, removed = self._reduced(self._without_bases(product))
            if rest:
                combination = {column: -weight for column, weight in removed.items()}
                self._pivots[min(rest, key=_shortest_first)] = rest, combination | {position: 1.0}

    def combination(self, product: Indicators) -> Combination | None:
        """The columns that add up to the product, or None if it is outside their span."""
        rest, removed = self._reduced(self._without_bases(product))
        return None if rest else removed

    def _without_bases(self, product: Indicators) -> _Vector:
        vector: _Vector = {(): 1.0}
        for factor, level in product:
            if level:
                vector = {(*shorter, (factor, level)): weight for shorter, weight in vector.items()}
            else:
                others = [(factor, other) for other in range(1, self._level_counts[factor])]
                vector |= {(*shorter, other): -weight for shorter, weight in vector.items() for other in others}
        return vector

    def _reduced(self, vector: _Vector) -> tuple[_Vector, Combination]:
        """Remove pivots until the first product left is none. Returns what is left, and what was removed."""
        removed: Combination = {}
        waiting = sorted(map(_shortest_first, vector))
        while waiting:
            _, first = heapq.heappop(waiting)
            if abs(vector[first]) > _ROUNDING:
                if first not in self._pivots:
                    break
                pivot, combination = self._pivots[first]
                multiple = vector[first] / pivot[first]
                for product, weight in pivot.items():
                    if product not in vector:
                        heapq.heappush(waiting, _shortest_first(product))
                    vector[product] = vector.get(product, 0.0) - multiple * weight
                for column, weight in combination.items():
                    removed[column] = removed.get(column, 0.0) + multiple * weight
        return {product: weight for product, weight in vector.items() if abs(weight) > _ROUNDING}, removed


def _shortest_first(product: Indicators) -> tuple[int, Indicators]:
    return len(product), product
