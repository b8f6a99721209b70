"""Axes that a model leaves free."""

import json

import models
import numpy as np
import pytest
from models import node


def shapes(result):
    return [tensor["shape"] for tensor in result["inputs"]]


@pytest.mark.parametrize("host", ["litert", "armnn"])
def test_free_height_width_and_batch_are_chosen(clfuse, host, request):
    if host == "armnn":
        request.getfixturevalue("armnn")
    models.convolutions_tflite("free.tflite", free=[-1, -1, -1, 8])
    result = clfuse.json(f"run free.tflite --host {host} --shape 2x6x5x8")
    assert result["outputs"][0]["shape"] == [2, 6, 5, 8]
    models.convolutions_tflite("batch.tflite", free=[-1, 6, 5, 8])
    assert shapes(clfuse.json(f"check batch.tflite --host {host} --batch 2")) == [[2, 6, 5, 8]]


def test_a_free_extent_that_nothing_settles_draws_a_warning(clfuse):
    models.save_onnx("free.onnx", [node("Relu", "x", "y")], {"x": ["batch", 3, "height", None]}, "y")
    done = clfuse("run free.onnx --json")
    assert shapes(json.loads(done.stdout)) == [[1, 3, 128, 128]]
    assert "[1, 3, height, ?]" in done.stderr and "--shape" in done.stderr
    assert "[batch, 3, height, ?]" in clfuse.refusal("run free.onnx --shape 1x4x8x8")
    assert "1x3x224x224" in clfuse.refusal("run free.onnx --shape 1x3xtallx8")
    assert "2^30" in clfuse.refusal("run free.onnx --shape 1x3x99999x99999")


def test_axes_of_one_name_have_one_extent(clfuse):
    inputs = {"a": ["batch", "tokens"], "b": ["batch", "tokens"]}
    models.save_onnx("sum.onnx", [node("Add", "a b", "y")], inputs, "y")
    np.save("x.npy", models.noise(2, 5))
    for arguments in "--shape b=2,5", "--shape tokens=5 --batch 2", "-i x.npy -i x.npy":
        done = clfuse(f"run sum.onnx {arguments} --json")
        assert shapes(json.loads(done.stdout)) == [[2, 5], [2, 5]] and not done.stderr
