"""A model in LiteRT, with the delegate or on the CPU. Only its main subgraph is run."""

import contextlib
import copy
import os
import time
from pathlib import Path
from typing import Any

import ai_edge_litert
import flatbuffers
import numpy as np
from ai_edge_litert import interpreter as litert
from ai_edge_litert import schema_py_generated as schema
from outline import Array, Fields, Node, Outline, describe, to_array, to_tensor

VERSION = ai_edge_litert.__version__
OPERATOR_NAMES = {code: name for name, code in vars(schema.BuiltinOperator).items() if name.isupper()}
TYPES = schema.TensorType
# XNNPACK seldom gains from more.
THREADS = min(4, len(os.sched_getaffinity(0)))


def listed(numbers: Any) -> list[int]:
    """Without the -1 that stands for an absent tensor."""
    return [] if numbers is None else [int(number) for number in numbers if number >= 0]


def has_scales(tensor: Any) -> bool:
    scales = tensor.quantization and tensor.quantization.scale
    return scales is not None and len(scales) > 0


def describe_input(details: Fields) -> Fields:
    fields = describe(
        details["name"], np.dtype(details["dtype"]).name, details["shape"], *details["quantization"]
    )
    free_axes = [(axis, "") for axis, extent in enumerate(details["shape_signature"]) if extent < 0]
    return {**fields, "free_axes": free_axes}


def dequantized(tensor: Any, data: Array) -> Array:
    if tensor.type == TYPES.INT4:  # The low half of a byte comes first.
        codes = np.stack([(data << 4).view(np.int8) >> 4, data.view(np.int8) >> 4], axis=-1)
    else:
        codes = data.view(np.int8)  # LiteRT reads the uint8 weights of old hybrid models so too.
    codes = codes.ravel()[: np.prod(tensor.shape)].reshape(tensor.shape)
    along = [-1 if axis == tensor.quantization.quantizedDimension else 1 for axis in range(codes.ndim)]
    return np.asarray(codes * np.reshape(tensor.quantization.scale, along), np.float32)


def dequantize_weights(model: Any) -> None:
    """LiteRT's kernels quantize the data that meets quantized weights. With floats they are exact."""
    for graph in model.subgraphs:
        for operator in graph.operators or ():
            reads = listed(operator.inputs)
            if not reads or not any(graph.tensors[index].type == TYPES.FLOAT32 for index in reads):
                continue
            for index in reads:
                tensor = graph.tensors[index]
                data = model.buffers[tensor.buffer].data
                is_narrow = tensor.type in (TYPES.INT4, TYPES.INT8, TYPES.UINT8) and has_scales(tensor)
                if not is_narrow or data is None or len(data) == 0 or tensor.sparsity:
                    continue
                floats, buffer = copy.copy(tensor), schema.BufferT()
                buffer.data = dequantized(tensor, data).ravel().view(np.uint8)
                floats.type, floats.quantization, floats.buffer = TYPES.FLOAT32, None, len(model.buffers)
                operator.inputs = [len(graph.tensors) if read == index else read for read in operator.inputs]
                model.buffers.append(buffer)
                graph.tensors.append(floats)


def add_taps(graph: Any, exposed: list[int], feeds: bool) -> None:
    """If the tensors are fed, they become inputs, and their producers write new ones."""
    computed = {index: len(graph.tensors) + place if feeds else index for place, index in enumerate(exposed)}
    if feeds:
        graph.tensors += [copy.copy(graph.tensors[index]) for index in exposed]
        graph.inputs = listed(graph.inputs) + exposed
        for operator in graph.operators:
            operator.outputs = [computed.get(index, index) for index in operator.outputs]
    graph.outputs = listed(graph.outputs) + list(computed.values())


class Runner:
    def __init__(self, content: bytes, arrays: list[Array], resolver: Any, delegates: list[Any]) -> None:
        start = time.perf_counter()
        self._interpreter = litert.Interpreter(
            model_content=content,
            experimental_delegates=delegates,
            experimental_op_resolver_type=resolver,
            num_threads=THREADS,
        )
        was_delegated = self._is_delegated()
        self._feeds = []
        for details, array in zip(self._interpreter.get_input_details(), arrays, strict=True):
            if tuple(details["shape"]) != array.shape:
                self._interpreter.resize_tensor_input(details["index"], array.shape)
            self._feeds.append((details["index"], array))
        self._interpreter.allocate_tensors()
        self.load_seconds = time.perf_counter() - start
        if was_delegated and not self._is_delegated():
            raise RuntimeError("it dropped the delegate, as it does when XNNPACK fails on the other nodes")
        self._outputs = self._interpreter.get_output_details()
        self._results: list[Array] = []

    def _is_delegated(self) -> bool:
        native = self._interpreter._interpreter
        return bool(native.NumNodes()) and native.NodeName(native.NumNodes() - 1) == "DELEGATE"

    def run(self) -> None:
        for index, array in self._feeds:
            self._interpreter.set_tensor(index, array)
        self._interpreter.invoke()
        self._results = [self._interpreter.get_tensor(details["index"]) for details in self._outputs]

    def outputs(self) -> list[Fields]:
        pairs = zip(self._outputs, self._results, strict=True)
        return [to_tensor(details["name"], array, *details["quantization"]) for details, array in pairs]


class Model:
    def __init__(self, path: Path, library: str) -> None:
        self._content, self._library = path.read_bytes(), library
        interpreter = litert.Interpreter(model_content=self._content)  # It verifies the file.
        inputs = {details["index"]: describe_input(details) for details in interpreter.get_input_details()}
        self._input_count = len(inputs)
        model = self._read()
        graph = model.subgraphs[0]
        nodes = []
        for index, operator in enumerate(graph.operators or ()):
            code = model.operatorCodes[operator.opcodeIndex]
            name = OPERATOR_NAMES[max(code.builtinCode, code.deprecatedBuiltinCode)]
            name = code.customCode.decode(errors="replace") if name == "CUSTOM" else name
            nodes.append(Node(f"{name}:{index}", name, listed(operator.inputs), listed(operator.outputs)))
        computed = {index: graph.tensors[index] for node in nodes for index in node.writes}
        narrow = (TYPES.INT8, TYPES.UINT8, TYPES.INT16)
        quantized = {
            index for index, tensor in computed.items() if tensor.type in narrow and has_scales(tensor)
        }
        halves = any(
            graph.tensors[index].type == TYPES.FLOAT16
            for node in nodes
            if node.type != "DENSIFY"
            for index in node.writes
        )
        self.outline = Outline(nodes, inputs, listed(graph.outputs), quantized, halves)

    def load(
        self, on: str, options: dict[str, str], places: list[list[int]], tensors: list[Fields]
    ) -> Runner:
        arrays = [to_array(tensor) for tensor in tensors]
        content = self._content
        if places or on == "reference":
            content = self._changed(
                self.outline.keys(places), len(arrays) > self._input_count, on == "reference"
            )
        if on == "reference":
            with contextlib.suppress(RuntimeError):  # Some custom operators exist only in XNNPACK.
                return Runner(content, arrays, litert.OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES, [])
        delegates = [litert.load_delegate(self._library, options)] if on == "clfuse" else []
        return Runner(content, arrays, litert.OpResolverType.BUILTIN, delegates)

    def _read(self) -> Any:
        return schema.ModelT.InitFromPackedBuf(self._content)

    def _changed(self, exposed: list[int], feeds: bool, exact: bool) -> bytes:
        model = self._read()
        buffers = len(model.buffers)
        for buffer in model.buffers:
            if buffer.offset > 1:  # Its data follows the FlatBuffer.
                buffer.data = np.frombuffer(self._content, np.uint8, buffer.size, buffer.offset)
                buffer.offset = buffer.size = 0
        if exact:
            dequantize_weights(model)
        if not exposed and len(model.buffers) == buffers:
            return self._content
        add_taps(model.subgraphs[0], exposed, feeds)
        builder = flatbuffers.Builder(len(self._content))
        builder.Finish(model.Pack(builder), b"TFL3")
        return bytes(builder.Output())
