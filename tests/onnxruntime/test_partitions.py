"""What the provider takes of a model, and how it is given shapes and weights."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnx
import pytest
from harness import Graph, assert_close, check, dense_layer, on_cpu, on_provider, operators_on_cpu


def heavy_layer(g, x):
    """Of [64, 256], and worth its transfers."""
    return g("Relu", g("MatMul", x, g.floats(256, 256) / 8))


def test_a_path_through_the_cpu_splits_a_partition(report, capfd):
    g = Graph()
    first = heavy_layer(g, g.input(g.floats(64, 256)))
    doubles = g("Cast", g("Sqrt", g("Cast", first, to=onnx.TensorProto.DOUBLE)), to=onnx.TensorProto.FLOAT)
    y = heavy_layer(g, doubles), heavy_layer(g, first)
    session = check(g, *y, fallback=True, tolerance=1e-3, log_level="info")
    assert operators_on_cpu(session) == ["Cast", "Cast", "Sqrt"]
    assert len(report()["subgraphs"]) == 2
    assert all("has the type double" in node["reason"] for node in report()["declined"])
    assert "declined Sqrt" in capfd.readouterr().err


def test_a_small_partition_stays_on_the_cpu_if_it_may(report):
    g = Graph()
    y = g("Relu", g.input(g.floats(4)))
    assert operators_on_cpu(check(g, y, fallback=True)) == ["Relu"]
    assert "too small" in report()["declined"][0]["reason"]
    check(g, y)
    assert report()["launches"] == 1


def test_both_branches_of_an_if(report):
    g, branches = Graph(), {}
    x, condition = g.input(g.floats(64, 256)), g.input(np.array(True))
    for seed, name in enumerate(["then_branch", "else_branch"]):
        body = Graph(seed, prefix=name)
        branches[name] = body.body(heavy_layer(body, x))
    y = g("If", condition, **branches)
    session = check(g, y, fallback=True)
    feeds = g.feeds | {condition: np.array(False)}
    assert_close(session.run(None, feeds), on_cpu(g.model(y)).run(None, feeds))
    assert report()["launches"] == 2


def test_the_body_of_a_loop(report):
    g, body = Graph(), Graph(prefix="body")
    _, going, state = (body.input(value) for value in (np.array(0), np.array(True), g.floats(64, 256)))
    inputs = np.array(3), np.array(True), g.input(g.floats(64, 256))
    check(
        g,
        g("Loop", *inputs, body=body.body(body("Identity", going), heavy_layer(body, state))),
        fallback=True,
    )
    assert len(report()["subgraphs"]) == 1


def test_the_body_of_a_scan(report):
    g, body = Graph(), Graph(prefix="body")
    step = body.body(heavy_layer(body, body.input(g.floats(64, 256))))
    check(g, g("Scan", g.input(g.floats(3, 64, 256)), body=step, num_scan_inputs=1), fallback=True)
    assert report()["launches"] == 1


def test_shape_arithmetic_is_done_on_the_host(report):
    g = Graph()
    x = g.input(g.floats(2, 6), ["rows", 6])
    rows = g("Gather", g("Shape", x), np.array([0]))
    shape = g("Concat", g("Mul", rows, np.array([2])), np.array([3]), axis=0)
    model = g.model(g("Neg", g("Reshape", x, shape)), shape)
    session = on_provider(model)
    for count in (2, 0, 5):
        feeds = {x: g.floats(count, 6)}
        assert_close(session.run(None, feeds), on_cpu(model).run(None, feeds))


def test_the_value_of_a_shape_input_picks_the_plan():
    g = Graph()
    x, shape = g.input(g.floats(2, 6)), g.input(np.array([3, 4]))
    session = on_provider(g.model(g("Neg", g("Reshape", x, shape))))
    for wanted in ([3, 4], [4, 3], [3, 4]):
        (got,) = session.run(None, g.feeds | {shape: np.array(wanted)})
        np.testing.assert_array_equal(got, -g.feeds[x].reshape(wanted), strict=True)
    with pytest.raises(Exception, match="INVALID_ARGUMENT.*Reshape"):
        session.run(None, g.feeds | {shape: np.array([5, 5])})


def test_an_index_out_of_range_fails_only_its_own_run():
    g = Graph()
    ids = g.input(np.array([1, -2]))
    session = check(g, g("Gather", g.floats(4, 3), ids))
    for index in (4, -5, 2**40):
        with pytest.raises(Exception, match="INVALID_ARGUMENT.*out of range"):
            session.run(None, {ids: np.array([0, index])})
    session.run(None, g.feeds)


def test_external_weights_may_go_once_the_session_is_made(tmp_path):
    g, y = dense_layer(declared=["rows", 256])
    want = on_cpu(g.model(y)).run(None, g.feeds)
    onnx.save(g.model(y), tmp_path / "model.onnx", save_as_external_data=True, location="weights")
    session = on_provider(tmp_path / "model.onnx")
    (tmp_path / "weights").unlink()
    assert_close(session.run(None, g.feeds), want)


def test_an_initializer_that_is_an_input_can_be_overridden():
    g = Graph()
    x, weights = g.input(g.floats(4)), g.input(g.floats(4))
    g.constants.append(onnx.numpy_helper.from_array(np.ones(4, np.float32), weights))
    session = check(g, g("Mul", x, weights))
    assert_close(session.run(None, {x: g.feeds[x]}), [g.feeds[x]])


def test_threads_share_a_session_while_shapes_change():
    g, y = dense_layer(declared=["rows", 256])
    session, cpu = on_provider(g.model(y)), on_cpu(g.model(y))
    feeds = [{g.inputs[0].name: g.floats(rows, 256)} for rows in [4, 64] * 40]
    with ThreadPoolExecutor(4) as threads:
        for got, feed in zip(threads.map(lambda feed: session.run(None, feed), feeds), feeds, strict=True):
            assert_close(got, cpu.run(None, feed))


def test_attention_as_pytorch_exports_it_is_one_launch(report):
    g = Graph()
    q, k, v = (g.input(g.floats(1, 2, 32, 16)) for _ in range(3))
    scores = g("Add", g("MatMul", q, g("Transpose", k, perm=[0, 1, 3, 2])), g.floats(1, 1, 32, 32))
    weights = g("Softmax", scores)
    check(g, g("MatMul", g("Where", g("IsNaN", weights), np.float32(0), weights), v))
    assert report()["launches"] == 1


def test_a_convolution_between_quantizers_is_one_integer_launch(report):
    g = Graph()
    x = g(
        "DequantizeLinear",
        g.input(g.integers(0, 256, 1, 32, 6, 6, dtype=np.uint8)),
        np.float32(1 / 64),
        np.uint8(128),
    )
    codes = g.integers(-127, 128, 32, 32, 3, 3, dtype=np.int8)
    weights = g("DequantizeLinear", codes, 2 ** g.integers(-8, -5, 32, dtype=np.float32), axis=0)
    check(g, g("QuantizeLinear", g("Conv", x, weights), np.float32(0.25), np.uint8(100)))
    assert report()["launches"] == 1
    assert report()["weight_bytes"] < 4 * codes.size
