"""Small models for the command. As a program, it writes model.onnx and model.tflite into a folder."""

import sys
from pathlib import Path

import numpy as np
import onnx
from builder import F32, SAME, Graph, serialize
from onnx import helper, numpy_helper


def noise(*shape):
    return np.random.default_rng(1).uniform(-1, 1, shape).astype(np.float32)


def node(op_type, inputs, output, **attributes):
    return helper.make_node(op_type, inputs.split(), output.split(), **attributes)


def save_onnx(path, nodes, inputs, outputs, external=False, **constants):
    """`inputs` are the shapes of float tensors by name, and `outputs` names."""
    graph = helper.make_graph(
        nodes,
        "test",
        [
            helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape)
            for name, shape in inputs.items()
        ],
        [onnx.ValueInfoProto(name=name) for name in outputs.split()],
        [numpy_helper.from_array(np.asarray(array), name) for name, array in constants.items()],
    )
    domains = [helper.make_opsetid(domain, 1) for domain in {item.domain for item in nodes} - {""}]
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 21), *domains], ir_version=10)
    onnx.save(model, path, save_as_external_data=external)


def save_tflite(path, graph, shapes=None):
    """Arm NN's parser needs the `shapes` of the computed tensors."""
    for index, shape in (shapes or {}).items():
        graph.tensors[index].shape = shape
    Path(path).write_bytes(serialize(graph))


def convolutions_onnx(path, shape=(1, 8, 24, 24), **options):
    nodes = [
        node("Conv", "x w", "a", pads=[1] * 4),
        node("Relu", "a", "b"),
        node("Conv", "b w", "y", pads=[1] * 4),
    ]
    save_onnx(path, nodes, {"x": shape}, "y", w=noise(8, 8, 3, 3), **options)


def convolutions_tflite(path, free=None):
    """`free` is the input's signature."""
    graph, shape = Graph(), [1, 6, 6, 8]
    options = {"padding": SAME, "strideW": 1, "strideH": 1}
    tensors = [graph.input(shape)]
    for _ in range(2):
        weights, bias = graph.weights([8, 3, 3, 8], F32, -1, 1), graph.weights([8])
        tensors.append(graph.op("CONV_2D", tensors[-1], weights, bias, Conv2D=options))
    if free:
        shape = [1 if extent < 0 else extent for extent in free]
        for index in tensors:
            graph.tensors[index].shapeSignature = free
    save_tflite(path, graph, dict.fromkeys(tensors, shape))


if __name__ == "__main__":
    convolutions_onnx(Path(sys.argv[1], "model.onnx"))
    convolutions_tflite(Path(sys.argv[1], "model.tflite"))
