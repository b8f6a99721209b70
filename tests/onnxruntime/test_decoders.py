"""Grouped attention over a cache, and weights of a few bits."""

import ml_dtypes
import numpy as np
import pytest
from harness import Graph, assert_close, check, on_cpu, on_provider
from onnx import TensorProto

HEADS, KEY_HEADS, FEATURES = 4, 2, 16


def group_query_attention(tokens, past, totals, packed=False, **attributes):
    g = Graph()
    widths = [HEADS + 2 * KEY_HEADS] if packed else [HEADS, KEY_HEADS, KEY_HEADS]
    new = [g.input(g.floats(len(totals), tokens, width * FEATURES)) for width in widths] + [None] * 2 * packed
    cache = [g.input(g.floats(len(totals), KEY_HEADS, past, FEATURES)) for _ in range(2)]
    lengths = g.input(np.array(totals, np.int32) - 1), np.int32(max(totals))
    tables = [g.floats(12, FEATURES // 2) for _ in range(2 * attributes.get("do_rotary", 0))]
    attributes |= {"num_heads": HEADS, "kv_num_heads": KEY_HEADS}
    return g, g("com.microsoft.GroupQueryAttention", *new, *cache, *lengths, *tables, outputs=3, **attributes)


@pytest.mark.parametrize(
    "case",
    [
        {"tokens": 5, "past": 0, "totals": [5], "packed": True, "do_rotary": 1, "local_window_size": 2},
        {"tokens": 1, "past": 8, "totals": [6, 3], "do_rotary": 1, "rotary_interleaved": 1, "softcap": 0.5},
        {"tokens": 2, "past": 4, "totals": [6], "scale": 0.4},
    ],
    ids=["prompt", "one token in a longer buffer", "growing cache"],
)
def test_group_query_attention(case):
    g, outputs = group_query_attention(**case)
    check(g, *outputs)


def test_a_length_past_the_cache_is_an_error():
    g, outputs = group_query_attention(tokens=2, past=4, totals=[6], scale=0.4)
    session = on_provider(g.model(*outputs))
    with pytest.raises(Exception, match="out of range"):
        session.run(None, g.feeds | {g.inputs[-1].name: np.array([6], np.int32)})


@pytest.mark.parametrize(
    "rows, depth, bits, zero_points",
    [
        (1, 256, 4, None),
        (5, 224, 4, "packed"),
        (1, 200, 4, "floats"),
        (2, 256, 8, "packed"),
        (1, 256, 2, None),
    ],
)
def test_matmul_nbits(report, rows, depth, bits, zero_points):
    g, columns, blocks = Graph(), 256, -(-depth // 32)
    weights, scales = g.integers(0, 256, columns, blocks, 4 * bits, dtype=np.uint8), g.floats(columns, blocks)
    zeros = {
        "packed": g.integers(0, 256, columns, -(-blocks * bits // 8), dtype=np.uint8),
        "floats": 8 + g.floats(columns, blocks),
    }.get(zero_points)
    inputs = g.input(g.floats(1, rows, depth)), weights, scales, zeros, None, g.floats(columns)
    check(g, g("com.microsoft.MatMulNBits", *inputs, K=depth, N=columns, bits=bits, block_size=32))
    assert report()["weight_bytes"] < columns * depth * 2  # Not even as halves.


@pytest.mark.parametrize("element, bits", [(np.uint8, 4), (np.uint8, 8), (ml_dtypes.int4, 4)])
def test_gather_block_quantized(report, element, bits):
    g, per_element = Graph(), 8 // bits if element is np.uint8 else 1
    low, high = ml_dtypes.iinfo(element).min, ml_dtypes.iinfo(element).max + 1
    table = g.integers(low, high, 512, 128 // per_element, dtype=element)
    zeros = g.integers(low, high, 512, 4 // per_element, dtype=element)
    inputs = table, g.input(np.array([[3, -1, 200]])), g.floats(512, 4), zeros
    check(g, g("com.microsoft.GatherBlockQuantized", *inputs, bits=bits, block_size=32))
    assert report()["weight_bytes"] < 512 * 128 * (bits + 2) / 8


@pytest.mark.parametrize("reader", ["MatMul", "Gather"])
@pytest.mark.parametrize("element, block", [(ml_dtypes.int4, 32), (np.int8, 0)])
def test_dequantized_weights_stay_narrow(report, reader, element, block):
    g = Graph()
    codes, scales = g.integers(-8, 8, 256, 256, dtype=element), g.floats(8, 256) if block else g.floats(256)
    weights = g("DequantizeLinear", codes, scales, axis=0 if block else 1, block_size=block)
    inputs = (
        (g.input(g.floats(1, 256)), weights) if reader == "MatMul" else (weights, g.input(np.array([5, 9])))
    )
    check(g, g(reader, *inputs))
    assert report()["weight_bytes"] < codes.size * (ml_dtypes.iinfo(element).bits + 2) / 8


def test_decoding_with_a_length_from_the_mask_needs_no_kernel_for_each_token(driver):
    g = Graph()
    new = g.input(g.floats(1, 1, (HEADS + 2 * KEY_HEADS) * FEATURES))
    cache = [g.input(g.floats(1, KEY_HEADS, 9, FEATURES), [1, KEY_HEADS, "past", FEATURES]) for _ in range(2)]
    mask = g.input(np.ones((1, 10), np.int32), [1, "total"])
    last = g("Sub", g("ReduceSum", mask, np.array([1])), np.int32(1))
    total = g("Cast", g("Gather", g("Shape", mask), np.int64(1)), to=TensorProto.INT32)
    inputs = new, None, None, *cache, last, total
    model = g.model(
        *g("com.microsoft.GroupQueryAttention", *inputs, outputs=3, num_heads=HEADS, kv_num_heads=KEY_HEADS)
    )
    ours, theirs, feeds = on_provider(model), on_cpu(model), g.feeds
    for length in range(11, 16):
        if length == 13:
            driver.reset_counts()
        got = ours.run(None, feeds)
        assert_close(got, theirs.run(None, feeds))
        feeds = dict(zip(cache, got[1:], strict=True))
        feeds |= {new: g.floats(*g.feeds[new].shape), mask: np.ones((1, length), np.int32)}
    assert driver.calls(b"clCreateKernel") == 0
