"""Writes .tflite files. The shapes of computed tensors are left empty, so the delegate must infer them."""

from dataclasses import dataclass

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema

SAME, VALID = schema.Padding.SAME, schema.Padding.VALID
ABSENT = -1


@dataclass(frozen=True)
class Kind:
    """A tensor's type. A tuple of scales runs along `axis`."""

    name: str
    scale: float | tuple = ()
    zero: int = 0
    axis: int = 0

    @property
    def dtype(self):
        return np.dtype("int8" if self.name == "int4" else self.name)


F32, F16, I32, I64, BOOL = map(Kind, ["float32", "float16", "int32", "int64", "bool"])
INT8, UINT8, INT16 = Kind("int8", 0.02, -5), Kind("uint8", 0.02, 120), Kind("int16", 1 / 8192)


class Graph:
    """One subgraph. Tensors are numbers; lists among an operator's inputs become int32 constants."""

    def __init__(self, seed=0):
        self.random = np.random.default_rng(seed)
        self.tensors, self.kinds, self.contents, self.operators = [], [], [], []
        self.samples = {}  # By input.
        self.outputs = None  # Without it, what no operator reads.
        self.steps = {}  # How far an output may be from the host's, where that is not the usual distance.

    def tensor(self, kind, shape=(), contents=None, **fields):
        tensor = schema.TensorT()
        tensor.name = f"t{len(self.tensors)}"
        tensor.shape, tensor.type = list(shape), getattr(schema.TensorType, kind.name.upper())
        if kind.scale:
            scales = np.atleast_1d(kind.scale).tolist()
            tensor.quantization = filled(
                "QuantizationParameters",
                scale=scales,
                zeroPoint=[kind.zero] * len(scales),
                quantizedDimension=kind.axis,
            )
        vars(tensor).update(fields)
        self.tensors.append(tensor)
        self.kinds.append(kind)
        self.contents.append(contents)
        return len(self.tensors) - 1

    def noise(self, shape, kind=F32, low=None, high=None):
        """Stored elements from `low` to `high`."""
        if kind.dtype.kind == "f":
            return self.random.uniform(-2 if low is None else low, high or 2, shape).astype(kind.dtype)
        usual = {
            "bool": (0, 1),
            "int4": (-7, 7),
            "int8": (-127, 127),
            "uint8": (0, 255),
            "int16": (-(2**14), 2**14),
        }
        least, most = usual.get(kind.name, (-50, 50))
        least, most = least if low is None else low, most if high is None else high
        return self.random.integers(least, most, shape, endpoint=True).astype(kind.dtype)

    def input(self, shape, kind=F32, low=None, high=None, **fields):
        index = self.tensor(kind, shape, **fields)
        self.samples[index] = self.noise(shape, kind, low, high)
        return index

    def constant(self, elements, kind=F32, **fields):
        elements = np.asarray(elements, kind.dtype)
        stored = elements.ravel()
        if kind.name == "int4":
            nibbles = np.append(stored, [0] * (stored.size % 2)).astype(np.uint8) & 15
            stored = nibbles[0::2] | nibbles[1::2] << 4
        return self.tensor(kind, elements.shape, stored.tobytes(), **fields)

    def weights(self, shape, kind=F32, low=None, high=None):
        return self.constant(self.noise(shape, kind, low, high), kind)

    def variable(self, shape, kind=F32):
        return self.tensor(kind, shape, isVariable=True)

    def op(self, name, *inputs, out=None, steps=None, custom=None, intermediates=(), **options):
        """`out` is a kind or a list of them, by default the first input's. Options go by table."""
        operator = filled("Operator", intermediates=list(intermediates), customOptions=custom)
        operator.inputs = [self.constant(x, I32) if isinstance(x, list | np.ndarray) else x for x in inputs]
        kinds = out if isinstance(out, list) else [out or self.kinds[operator.inputs[0]]]
        operator.outputs = [
            self.tensor(kind, name=f"{name} {len(self.tensors)} {kind.name}") for kind in kinds
        ]
        for table, fields in options.items():
            table = f"{table}Options"
            union = "" if hasattr(schema.BuiltinOptions, table) else "2"
            setattr(
                operator, f"builtinOptions{union}Type", getattr(vars(schema)[f"BuiltinOptions{union}"], table)
            )
            setattr(operator, f"builtinOptions{union}", filled(table, **fields))
        if steps is not None:
            self.steps.update(dict.fromkeys(operator.outputs, steps))
        self.operators.append((name, operator))
        return operator.outputs if isinstance(out, list) else operator.outputs[0]

    def on_host(self, x, shape):
        """The same floats, through two nodes that the delegate cannot take."""
        result = self.op("CAST", self.op("CAST", x, out=Kind("float64")), out=F32)
        self.tensors[result].shape = shape
        return result

    def results(self):
        read = {tensor for _, operator in self.operators for tensor in operator.inputs}
        return self.outputs or [
            t for _, operator in self.operators for t in operator.outputs if t not in read
        ]


def filled(table, **fields):
    made = getattr(schema, f"{table}T")()
    assert fields.keys() <= vars(made).keys(), f"{table} has only {list(vars(made))}"
    vars(made).update(fields)
    return made


def operator_code(name):
    code = getattr(schema.BuiltinOperator, name, schema.BuiltinOperator.CUSTOM)
    custom = name if code == schema.BuiltinOperator.CUSTOM else None
    version = 2 if name == "BROADCAST_TO" else 1  # The host has no older one.
    return filled(
        "OperatorCode",
        builtinCode=code,
        deprecatedBuiltinCode=min(code, 127),
        customCode=custom,
        version=version,
    )


def serialize(*graphs, signatures=()):
    """`signatures` name the first graphs. Their inputs are x0, x1, ... and their outputs y0, y1, ..."""
    names = sorted({name for graph in graphs for name, _ in graph.operators})
    model = filled(
        "Model", version=3, operatorCodes=list(map(operator_code, names)), buffers=[filled("Buffer")]
    )
    model.subgraphs, model.signatureDefs = [], []
    for graph in graphs:
        for tensor, contents in zip(graph.tensors, graph.contents, strict=True):
            if contents is not None:
                tensor.buffer = len(model.buffers)
                model.buffers.append(filled("Buffer", data=np.frombuffer(contents, np.uint8)))
        for name, operator in graph.operators:
            operator.opcodeIndex = names.index(name)
        operators = [operator for _, operator in graph.operators]
        ends = {"inputs": list(graph.samples), "outputs": graph.results()}
        model.subgraphs.append(filled("SubGraph", tensors=graph.tensors, operators=operators, **ends))
    for index, key in enumerate(signatures):
        subgraph = model.subgraphs[index]
        inputs, outputs = (
            [filled("TensorMap", name=f"{letter}{i}", tensorIndex=tensor) for i, tensor in enumerate(tensors)]
            for letter, tensors in (("x", subgraph.inputs), ("y", subgraph.outputs))
        )
        model.signatureDefs.append(
            filled("SignatureDef", signatureKey=key, subgraphIndex=index, inputs=inputs, outputs=outputs)
        )
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), b"TFL3")
    return bytes(builder.Output())
