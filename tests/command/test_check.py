"""How check judges."""

import json

import models
import numpy as np
import pytest
from builder import F32, INT8, Graph, Kind
from models import node, noise


def test_what_the_parser_drops_draws_a_warning_and_fails_against_expected(clfuse, armnn):
    graph = Graph()
    resized = graph.op(
        "RESIZE_BILINEAR", graph.input([1, 4, 4, 2]), [8, 8], ResizeBilinear={"halfPixelCenters": True}
    )
    models.save_tflite("resize.tflite", graph, {resized: [1, 8, 8, 2]})
    assert clfuse.json("run resize.tflite -o right")["host"] == "litert"

    done = clfuse("check resize.tflite --host armnn")
    assert "half_pixel_centers" in done.stdout and "half_pixel_centers" in done.stderr
    result = clfuse.json("check resize.tflite --host armnn --expected right/output_0.npy", status=1)
    assert result["outputs"][0]["relative_error"] > 0.1 and len(result["warnings"]) == 1


def test_expected_files_go_by_name_or_by_position(clfuse):
    models.save_onnx("two.onnx", [node("Neg", "x", "a"), node("Abs", "x", "b")], {"x": [4]}, "a b")
    np.save("x.npy", x := noise(4))
    np.save("a.npy", -x)
    abs(x).tofile("b.bin")
    assert len(clfuse.json("check two.onnx -i x.npy --expected a.npy --expected b.bin")["outputs"]) == 2
    (output,) = clfuse.json("check two.onnx -i x.npy --expected b=a.npy", status=1)["outputs"]
    assert (output["name"], output["matches"]) == ("b", False)
    assert "'a', 'b'" in clfuse.refusal("check two.onnx --expected a.npy")


def quantized_product(graph):
    weights = graph.weights([256, 32], Kind("int8", 0.01))
    bias = graph.constant([0] * 256, Kind("int32", INT8.scale * 0.01))
    return graph.op(
        "FULLY_CONNECTED",
        graph.input([16, 32], INT8),
        weights,
        bias,
        out=Kind("int8", 0.0917),
        FullyConnected={},
    )


def test_a_quantized_output_is_judged_in_steps(clfuse):
    graph = Graph()
    quantized_product(graph)
    models.save_tflite("int8.tflite", graph)
    clfuse("run int8.tflite --host litert -o out")
    wanted = np.load("out/output_0.npy")
    wanted.flat[np.abs(wanted).argmin()] += 3 * 0.0917
    np.save("wanted.npy", wanted)
    (output,) = clfuse.json("check int8.tflite --host litert --expected wanted.npy", status=1)["outputs"]
    assert output["largest_difference"] == 3 and output["relative_error"] < 0.01
    clfuse("check int8.tflite --host litert --expected wanted.npy --steps 3")


@pytest.mark.parametrize("host", ["litert", "armnn"])
def test_roundings_that_spread_are_judged_layer_by_layer(clfuse, host, request):
    # Every other sum lies halfway between two steps, and in these layers the CPU's arithmetic tips it.
    graph, kind = Graph(), Kind("int8", 0.1)
    if host == "armnn":
        request.getfixturevalue("armnn")
        inputs = graph.input([64, 2], kind), graph.weights([64, 2], kind, -1, 1), -1
        sums = graph.op("FULLY_CONNECTED", *inputs, out=Kind("int8", 0.02), FullyConnected={})
    else:
        inputs = graph.input([64, 64], kind), graph.input([64, 64], kind)
        sums = graph.op("ADD", *inputs, out=Kind("int8", 0.2), Add={})
    finer = graph.op("QUANTIZE", sums, out=Kind("int8", graph.kinds[sums].scale / 5))
    models.save_tflite("int8.tflite", graph, dict.fromkeys([sums, finer], [64, 64]))
    result = clfuse.json(f"check int8.tflite --host {host}")
    assert result["layer_by_layer"] and result["outputs"][0]["largest_difference"] == 5
    assert (
        clfuse.json(f"check int8.tflite --host {host} --steps 0", status=1)["first_divergence"]["position"]
        == 0
    )


def test_a_quantized_layer_that_is_steps_off_is_named(clfuse):
    # With halves as operands, the product misses steps this fine, by far less than a percent.
    nodes = [
        node("MatMul", "x w", "product"),
        node("QuantizeLinear", "product step zero", "codes", name="fine"),
        node("DequantizeLinear", "codes step zero", "y"),
    ]
    constants = {"w": noise(64, 64), "step": np.float32(3e-4), "zero": np.int16(0)}
    models.save_onnx("qdq.onnx", nodes, {"x": [64, 64]}, "y", **constants)
    assert clfuse.json("check qdq.onnx")["matches"]
    result = clfuse.json("check qdq.onnx --fp16", status=1)
    assert result["first_divergence"]["name"] == "fine" and result["outputs"][0]["relative_error"] < 0.01


def test_a_model_with_only_quantized_weights_is_judged_as_floats(clfuse):
    graph = Graph()
    weights = graph.weights([16, 64], Kind("int8", 0.01))
    graph.op("FULLY_CONNECTED", graph.input([4, 64]), weights, -1, out=F32, FullyConnected={})
    models.save_tflite("hybrid.tflite", graph)
    codes = (noise(64, 16) * 127).astype(np.int8)
    nodes = [node("DequantizeLinear", "codes step", "w"), node("MatMul", "x w", "y")]
    models.save_onnx("hybrid.onnx", nodes, {"x": [4, 64]}, "y", codes=codes, step=np.float32(0.01))
    for arguments in "hybrid.tflite --host litert", "hybrid.onnx":
        result = clfuse.json(f"check {arguments}")
        assert (result["tolerance"], result["steps"]) == (1e-4, None)
        assert result["outputs"][0]["relative_error"] < 1e-5


def test_the_first_float_layer_that_diverges_is_named(clfuse):
    nodes = [node("Relu", "x", "a"), node("MatMul", "a w", "b", name="product"), node("Neg", "b", "y")]
    models.save_onnx("chain.onnx", nodes[::-1], {"x": [64, 64]}, "y", w=noise(64, 64))
    np.save("x.npy", np.round(noise(64, 64) * 9))  # Halves hold these exactly.
    done = clfuse("check chain.onnx -i x.npy --fp16 --tolerance 1e-6 --json", status=1)
    assert json.loads(done.stdout)["first_divergence"]["name"] == "product"
