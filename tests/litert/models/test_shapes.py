"""Shapes that change, or that only a run reveals."""

import numpy as np
import pytest
from builder import BOOL, F32, I32, I64, VALID, Graph
from judge import WITH_XNNPACK, Pair, run


def convolution(shape):
    g = Graph()
    x = g.input(shape, shapeSignature=[-1, -1, -1, 2])
    g.op(
        "CONV_2D",
        x,
        g.weights([4, 3, 3, 2]),
        g.weights([4]),
        Conv2D={"padding": VALID, "strideH": 1, "strideW": 1},
    )
    return g, x


def test_resizing_builds_each_shape_once(driver):
    g, x = convolution([1, 4, 4, 2])
    pair = Pair(g)
    samples = [{x: g.noise(shape)} for shape in ([1, 4, 4, 2], [2, 5, 3, 2])]
    for sample in samples:
        pair.check(sample)
    kernels = driver.Calls(b"clCreateKernel")
    for sample in samples:
        pair.check(sample)
    assert driver.Calls(b"clCreateKernel") == kernels > 0


def test_an_input_resized_within_its_class_needs_no_build(driver):
    g, x = convolution([1, 4, 4, 2])
    pair = Pair(g)
    for shape in ([1, 4, 4, 2], [1, 20, 13, 2]):
        pair.check({x: g.noise(shape)})
    kernels = driver.Calls(b"clCreateKernel")
    for shape in ([1, 32, 5, 2], [1, 7, 31, 2], [1, 16, 16, 2]):
        pair.check({x: g.noise(shape)})
    assert driver.Calls(b"clCreateKernel") == kernels


def test_shapes_prepared_at_load(driver, monkeypatch):
    g, x = convolution([1, 4, 4, 2])
    monkeypatch.setenv("CLFUSE_SHAPES", f"t{x}.1=4..32,t{x}.2=4..32")
    pair = Pair(g)
    pair.check()
    kernels = driver.Calls(b"clCreateKernel")
    pair.check({x: g.noise([1, 20, 13, 2])})
    assert driver.Calls(b"clCreateKernel") == kernels


def test_a_placeholder_shape_that_no_window_fits():
    g, x = convolution([1, 1, 1, 2])
    Pair(g).check({x: g.noise([1, 4, 4, 2])})


def test_a_placeholder_for_a_sound():
    g = Graph()
    x = g.input([1], shapeSignature=[-1])
    window = {"padding": VALID, "strideH": 1, "strideW": 160}
    row = g.op("RESHAPE", x, [1, 1, -1, 1])
    g.op("CONV_2D", row, g.weights([2, 1, 512, 1]), g.weights([2]), Conv2D=window)
    Pair(g).check({x: g.noise([800])})


def test_a_shape_that_cannot_run_is_an_error_and_not_the_end():
    g, x = convolution([1, 4, 4, 2])
    pair = Pair(g)
    with pytest.raises(
        RuntimeError, match=r"clfuse: node 0 \(CONV_2D\) cannot run with these shapes: a window"
    ):
        run(pair.ours, {x: g.noise([1, 2, 4, 2])})
    pair.check()


def test_shape_arithmetic_across_partitions():
    g = Graph()
    x = g.input([2, 3])
    flipped = g.op("REVERSE_V2", g.op("SHAPE", x, out=I32, Shape={"outType": 2}), [0])
    y = g.op("RESHAPE", g.on_host(g.op("NEG", x), [2, 3]), flipped)
    pair = Pair(g)
    pair.check(declined=["CAST", "CAST"])
    # The host's own RESHAPE keeps the first shape, so it is no judge of the second.
    sample = g.noise([4, 1])
    np.testing.assert_array_equal(run(pair.ours, {x: sample})[y], -sample.reshape(1, 4), strict=True)


def test_behind_a_dynamic_tensor():
    g = Graph()
    x = g.input([6])
    positions = g.op("WHERE", g.op("GREATER", x, g.constant(0), out=BOOL), out=I64)
    g.op("EXP", g.op("GATHER", x, positions, Gather={}))
    pair = Pair(g, resolver=WITH_XNNPACK)
    for signs in ([1, -1, 1, 1, -1, -1], [-1] * 6, [1] * 6):
        pair.check({x: np.float32(signs)}, declined=["WHERE"])


def test_a_shape_from_data_is_left_to_the_host():
    g = Graph()
    g.op("EXP", g.op("FILL", g.input([2], I32, 2, 3), g.constant(0.5), out=F32))
    pair = Pair(g)
    pair.check(declined=["FILL"])
    assert "known only when the model runs" in pair.report["declined"][0]["reason"]
