"""Tensors and graphs, in the forms that the command takes from any host."""

from collections.abc import Collection, Hashable, Iterable, Sequence
from typing import Any, Generic, NamedTuple, TypeAlias, TypeVar

import numpy as np

Array: TypeAlias = np.ndarray[Any, Any]
Fields = dict[str, Any]
# What a host knows a tensor by.
Key = TypeVar("Key", bound=Hashable)

PLAIN_TYPES = {
    "Boolean": "bool",
    **{f"Float{bits}": f"float{bits}" for bits in (16, 32, 64)},
    **{f"Signed{bits}": f"int{bits}" for bits in (8, 16, 32, 64)},
    **{f"Unsigned{bits}": f"uint{bits}" for bits in (8, 16, 32, 64)},
}
QUANTIZED_TYPES = {"QAsymmU8": "uint8", "QAsymmS8": "int8", "QSymm16": "int16", "QAsymmU16": "uint16"}


def describe(name: str, dtype: str, shape: Iterable[int], scale: float = 0, zero_point: int = 0) -> Fields:
    """A scale of zero means that the tensor is not quantized."""
    types = [*(QUANTIZED_TYPES.items() if scale else ()), *PLAIN_TYPES.items()]
    type_name = next((ours for ours, theirs in types if theirs == dtype), None)
    if type_name is None:
        raise TypeError(f"'{name}' holds {dtype}, and the command handles only tensors of real numbers")
    extents = [int(extent) for extent in shape]
    return {"name": name, "type": type_name, "shape": extents, "scale": scale, "zero_point": zero_point}


def to_tensor(name: str, array: Array, scale: float = 0, zero_point: int = 0) -> Fields:
    return {**describe(name, array.dtype.name, array.shape, scale, zero_point), "bytes": array.tobytes()}


def to_array(tensor: Fields) -> Array:
    dtype = {**PLAIN_TYPES, **QUANTIZED_TYPES}[tensor["type"]]
    return np.frombuffer(tensor["bytes"], dtype).reshape(tensor["shape"]).copy()


class Node(NamedTuple):
    name: str
    type: str
    reads: Sequence[Any]
    writes: Sequence[Any]


class Outline(Generic[Key]):
    """The nodes that an output needs and that depend on an input. They must come producers first."""

    def __init__(
        self,
        nodes: list[Node],
        inputs: dict[Key, Fields],
        outputs: Collection[Key],
        quantized: Collection[Key],
        halves: bool,
    ) -> None:
        needed = set(outputs)
        for node in reversed(nodes):
            if not needed.isdisjoint(node.writes):
                needed.update(node.reads)
        self._nodes: list[Node] = []
        places: dict[Key, tuple[int, int]] = {}
        layers: list[Fields] = []
        for node in nodes:
            if needed.isdisjoint(node.writes) or not any(
                key in places or key in inputs for key in node.reads
            ):
                continue
            reads = [places[key] for key in node.reads if key in places]
            results = [{"quantized": key in quantized, "output": key in outputs} for key in node.writes]
            places.update({key: (len(layers), slot) for slot, key in enumerate(node.writes)})
            layers.append({"name": node.name, "type": node.type, "reads": reads, "results": results})
            self._nodes.append(node)
        self.fields = {"inputs": list(inputs.values()), "layers": layers, "halves": halves}

    def keys(self, places: list[list[int]]) -> list[Key]:
        return [self._nodes[layer].writes[slot] for layer, slot in places]
