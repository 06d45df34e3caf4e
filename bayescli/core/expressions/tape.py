"""The values of a graph's nodes at many points, and a gradient by one pass backwards (Griewank and Walther 2008)."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from bayescli.core.expressions.graph import Node, Pull, in_order
from bayescli.core.numerics.arrays import Array


class _Backward(NamedTuple):
    place: int
    pull: Pull
    parts: list[int]
    which: list[int]
    """The parts that a gradient flows to; then, for each, its place and the axes over which its share is summed."""
    targets: list[tuple[int, int, bool]]


class Tape:
    def __init__(self, outputs: Sequence[Node], varying: Collection[str] = ()) -> None:
        """A gradient is of the first output, in the inputs that are named as `varying`."""
        nodes = in_order(outputs)
        places = {node: place for place, node in enumerate(nodes)}
        self._outputs = [places[node] for node in outputs]
        self._constants: list[Any] = [node.constant for node in nodes]
        self._inputs = [(places[node], node.name) for node in nodes if not node.rule and node.constant is None]
        self._forward = [(places[n], n.rule.value, [places[part] for part in n.parts]) for n in nodes if n.rule]
        self.computed = [node for node in nodes if node.rule]

        self._backward: list[_Backward] = []
        flowing, read = {node for node in nodes if not node.rule and node.name in varying}, set[Node]()
        for node in in_order(outputs[:1]):
            which = [index for index, part in enumerate(node.parts) if part in flowing]
            if node.rule and node.rule.pull and which:
                flowing.add(node)
                read.update(node.parts if node.rule.reads_parts else (), [node] if node.rule.reads_value else ())
                targets = [(places[node.parts[index]], *_summed_axes(node, node.parts[index])) for index in which]
                parts = [places[part] for part in node.parts]
                self._backward.append(_Backward(places[node], node.rule.pull, parts, which, targets))
        self._backward.reverse()
        needed = {places[node] for node in in_order(read)}
        self._forward_for_gradient = [step for step in self._forward if step[0] in needed]

    def values(self, inputs: Mapping[str, Array]) -> list[Array]:
        values = self._run(self._forward, inputs)
        return [values[place] for place in self._outputs]

    def gradient(self, inputs: Mapping[str, Array], carefully: bool = False) -> dict[str, Any]:
        """By name, for the inputs that matter. `carefully` keeps a NaN in an unused branch from spreading."""
        values = self._run(self._forward_for_gradient, inputs)
        adjoints: list[Any] = [None] * len(values)
        adjoints[self._outputs[0]] = 1.0
        for place, pull, parts, which, targets in self._backward:
            if (adjoint := adjoints[place]) is None:
                continue
            shares = pull(adjoint, values[place], [values[part] for part in parts], which)
            for share, (target, width, over_states) in zip(shares, targets):
                if carefully:
                    share = np.where(np.isnan(share), 0.0, share)
                if width > 1:
                    is_wide = np.ndim(share) and share.shape[-1] > 1
                    share = np.add.reduce(share, axis=-1, keepdims=True) if is_wide else share * width
                if over_states:
                    share = share.sum(axis=0)
                adjoints[target] = share if adjoints[target] is None else adjoints[target] + share
        return {name: adjoints[place] for place, name in self._inputs if adjoints[place] is not None}

    def _run(self, steps: Sequence[tuple[int, Any, list[int]]], inputs: Mapping[str, Array]) -> list[Any]:
        values = self._constants.copy()
        for place, name in self._inputs:
            values[place] = inputs[name]
        for place, function, parts in steps:
            values[place] = function(*[values[part] for part in parts])
        return values


def _summed_axes(node: Node, part: Node) -> tuple[int, bool]:
    """The width that the part was broadcast to, or 1; and whether it was broadcast over the states."""
    is_broadcast = node.rule is not None and node.rule.is_elementwise and part.width == 1
    return node.width if is_broadcast else 1, node.has_states and not part.has_states
