"""A model in ONNX Runtime, with the provider or on the CPU."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime as ort
from google.protobuf import descriptor_pb2, message_factory
from outline import Array, Fields, Node, Outline, describe, to_array, to_tensor

VERSION = ort.__version__
PROVIDER = "ClFuseExecutionProvider"

# The fields of ONNX's messages that are read or changed here, which saves installing the package onnx.
# Protocol Buffers keeps all others as they are. A star marks a repeated field.
SCHEMA = {
    "Model": {"graph": (7, "Graph")},
    "Graph": {
        "node": (1, "*Node"),
        "initializer": (5, "*Tensor"),
        "input": (11, "*Value"),
        "output": (12, "*Value"),
    },
    "Node": {
        "input": (1, "*string"),
        "output": (2, "*string"),
        "name": (3, "string"),
        "op_type": (4, "string"),
        "attribute": (5, "*Attribute"),
    },
    "Attribute": {"name": (1, "string"), "i": (3, "int64"), "g": (6, "Graph")},
    "Tensor": {"data_type": (2, "int32"), "name": (8, "string")},
    "Value": {"name": (1, "string"), "type": (2, "Type")},
    "Type": {"tensor_type": (1, "TensorType")},
    "TensorType": {"elem_type": (1, "int32"), "shape": (2, "Shape")},
    "Shape": {"dim": (1, "*Extent")},
    "Extent": {"dim_value": (1, "int64"), "dim_param": (2, "string")},
}
# By ONNX's numbers.
ELEMENT_TYPES = (
    "sequences float32 uint8 int8 uint16 int16 int32 int64 strings bool float16 float64 uint32 uint64 "
    "complex64 complex128 bfloat16"
).split()
QUANTIZERS = ("QuantizeLinear", "DynamicQuantizeLinear", "QLinear", "QGemm")


def model_message() -> Any:
    field = descriptor_pb2.FieldDescriptorProto
    file = descriptor_pb2.FileDescriptorProto(name="clfuse_onnx.proto", package="clfuse")
    for message_name, fields in SCHEMA.items():
        message = file.message_type.add(name=message_name)
        for name, (number, kind) in fields.items():
            label = field.LABEL_REPEATED if kind.startswith("*") else field.LABEL_OPTIONAL
            added = message.field.add(name=name, number=number, label=label)
            kind = kind.lstrip("*")
            added.type = field.TYPE_MESSAGE if kind in SCHEMA else field.Type.Value(f"TYPE_{kind.upper()}")
            if kind in SCHEMA:
                added.type_name = f".clfuse.{kind}"
    return message_factory.GetMessages([file])["clfuse.Model"]


ModelMessage = model_message()


def reads_of(node: Any) -> Iterator[str]:
    """The bodies of control flow read tensors of the graph around them."""
    yield from filter(None, node.input)
    for attribute in node.attribute:
        for inner in attribute.g.node:
            yield from reads_of(inner)


def producers_first(nodes: list[Node]) -> list[Node]:
    """ONNX demands this order, and ONNX Runtime does not."""
    producers = {key: index for index, node in enumerate(nodes) for key in node.writes}
    ordered: dict[int, Node] = {}
    entered = set()
    pending = list(reversed(range(len(nodes))))
    while pending:
        index = pending[-1]
        if index in entered:
            ordered.setdefault(pending.pop(), nodes[index])
            continue
        entered.add(index)
        pending += {producers[key] for key in nodes[index].reads if key in producers} - entered
    return list(ordered.values())


def describe_input(value: Any) -> Fields:
    tensor = value.type.tensor_type
    known = tensor.elem_type < len(ELEMENT_TYPES)
    dtype = ELEMENT_TYPES[tensor.elem_type] if known else f"the type {tensor.elem_type}"
    extents = list(enumerate(tensor.shape.dim))
    free = {
        axis: dim.dim_param for axis, dim in extents if not dim.HasField("dim_value") or dim.dim_value < 0
    }
    shape = [1 if axis in free else dim.dim_value for axis, dim in extents]
    # Some exporters call every free axis "?", and these are not equal.
    names = [(axis, name if any(map(str.isalnum, name)) else "") for axis, name in free.items()]
    return {**describe(value.name, dtype, shape), "free_axes": names}


@dataclass
class Runner:
    session: Any
    load_seconds: float
    feeds: dict[str, Array]
    # The name of each output, and whether it is quantized. ONNX keeps scales in nodes, so a step counts as 1.
    wanted: list[str]
    quantized: list[bool]
    results: Sequence[Any] = ()

    def run(self) -> None:
        self.results = self.session.run(self.wanted, self.feeds)

    def outputs(self) -> list[Fields]:
        described = zip(self.wanted, self.results, self.quantized, strict=True)
        return [to_tensor(name, np.asarray(result), int(quantized)) for name, result, quantized in described]


class Model:
    def __init__(self, path: Path, library: str) -> None:
        self._path, self._library, self._is_registered = path, library, False
        graph = self._read().graph
        if not graph.output:
            raise ValueError("it is damaged, or has no output")
        weights = {tensor.name for tensor in graph.initializer}
        inputs = {value.name: describe_input(value) for value in graph.input if value.name not in weights}
        self._inputs, self._outputs = list(inputs), [value.name for value in graph.output]
        self._has_all_names = all(node.name for node in graph.node)
        self._name_nodes(graph)
        nodes = [Node(n.name, n.op_type, list(reads_of(n)), list(filter(None, n.output))) for n in graph.node]
        self._quantized = {key for node in nodes if node.type.startswith(QUANTIZERS) for key in node.writes}
        types = {tensor.data_type for tensor in graph.initializer}
        types |= {value.type.tensor_type.elem_type for value in (*graph.input, *graph.output)}
        halves = ELEMENT_TYPES.index("float16") in types
        self.outline = Outline(producers_first(nodes), inputs, self._outputs, self._quantized, halves)

    def load(
        self, on: str, options: dict[str, str], places: list[list[int]], tensors: list[Fields]
    ) -> Runner:
        arrays = [to_array(tensor) for tensor in tensors]
        exposed = self.outline.keys(places)
        fed = dict(zip(exposed, arrays[len(self._inputs) :], strict=False))
        own = [f"{name}/computed" if name in fed else name for name in exposed]
        is_changed = exposed or on == "reference" or not self._has_all_names
        model = self._changed(own, fed, on == "reference") if is_changed else str(self._path)

        start = time.perf_counter()
        session = self._on_clfuse(model, options) if on == "clfuse" else self._on_cpu(model, on)
        seconds = time.perf_counter() - start
        feeds = dict(zip(self._inputs, arrays, strict=False)) | fed
        quantized = [name in self._quantized for name in self._outputs + exposed]
        return Runner(session, seconds, feeds, self._outputs + own, quantized)

    def _read(self) -> Any:
        return ModelMessage.FromString(self._path.read_bytes())

    @staticmethod
    def _name_nodes(graph: Any) -> None:
        for index, node in enumerate(graph.node):
            node.name = node.name or f"{node.op_type}:{index}"

    def _changed(self, exposed: list[str], fed: dict[str, Array], exact: bool) -> bytes:
        model = self._read()
        graph = model.graph
        self._name_nodes(graph)
        for node in graph.node:
            node.output[:] = [f"{name}/computed" if name in fed else name for name in node.output]
            for attribute in node.attribute:
                # It lets the CPU quantize the activations of a model that has only quantized weights.
                if exact and attribute.name == "accuracy_level":
                    attribute.i = 0
        for name, array in fed.items():
            tensor = graph.input.add(name=name).type.tensor_type
            tensor.elem_type = ELEMENT_TYPES.index(array.dtype.name)
            tensor.shape.SetInParent()
            for extent in array.shape:
                tensor.shape.dim.add(dim_value=extent)
        for name in exposed:
            if name not in self._outputs:
                graph.output.add(name=name)
        return bytes(model.SerializeToString())

    def _settings(self) -> Any:
        settings = ort.SessionOptions()
        settings.log_severity_level = 4  # Failures come back as exceptions.
        folder = str(self._path.absolute().parent)
        settings.add_session_config_entry("session.model_external_initializers_file_folder_path", folder)
        return settings

    def _on_cpu(self, model: str | bytes, on: str) -> Any:
        settings = self._settings()
        if on == "reference":
            # What a provider is given. The later passes fuse quantized layers into less exact ones.
            settings.graph_optimization_level = ort.GraphOptimizationLevel.ORT_ENABLE_BASIC
        return ort.InferenceSession(model, settings, providers=["CPUExecutionProvider"])

    def _on_clfuse(self, model: str | bytes, options: dict[str, str]) -> Any:
        if not self._is_registered:
            ort.register_execution_provider_library("clfuse", self._library)
            self._is_registered = True
        devices = [device for device in ort.get_ep_devices() if device.ep_name == PROVIDER]
        if not devices:
            raise RuntimeError("there is no OpenCL device. `clfuse devices` says why")

        def create(entry: str) -> Any:
            settings = self._settings()
            settings.add_session_config_entry(entry, "1")
            settings.add_provider_for_devices(devices[:1], options)
            return ort.InferenceSession(model, settings, enable_fallback=False)

        session = create("session.record_ep_graph_assignment_info")
        if any(part.ep_name == PROVIDER for part in session.get_provider_graph_assignment_info()):
            return session
        # The provider leaves a model to the CPU if it is too small to gain, unless it must take it.
        try:
            return create("session.disable_cpu_ep_fallback")
        except ort.capi.onnxruntime_pybind11_state.Fail:
            return create("session.record_ep_graph_assignment_info")
