"""The operators of com.microsoft that optimized models hold, against the CPU provider."""

import numpy as np
import pytest
from harness import Graph, check, on_cpu, on_provider


def test_gelu_forms():
    g = Graph()
    x, bias = g.input(3 * g.floats(2, 3, 8)), g.floats(8)
    forms = [
        g("com.microsoft.Gelu", x),
        g("com.microsoft.FastGelu", x, bias),
        g("com.microsoft.BiasGelu", x, bias),
        g("com.microsoft.QuickGelu", x, alpha=1.5),
    ]
    check(g, *forms)


def test_skip_layer_normalization():
    g = Graph()
    x, skip = g.input(g.floats(2, 3, 8)), g.input(g.floats(2, 3, 8))
    parameters = g.floats(8), g.floats(8), g.floats(8)
    y, _, _, total = g("com.microsoft.SkipLayerNormalization", x, skip, *parameters, outputs=4, epsilon=1e-3)
    check(g, y, total)


def test_simplified_layer_normalizations():
    g = Graph()
    x = g.input(g.floats(2, 3, 8))
    y = g("SimplifiedLayerNormalization", x, g.floats(8), epsilon=1e-3)
    check(g, g("com.microsoft.SkipSimplifiedLayerNormalization", y, x, g.floats(8), g.floats(8)))


def test_embed_layer_normalization():
    g = Graph()
    ids, segments = g.input(g.integers(0, 10, 2, 4)), g.input(g.integers(0, 2, 2, 4))
    mask = g.input(np.array([[1, 1, 1, 0], [1, 1, 0, 0]], np.int32))
    tables = g.floats(10, 8), g.floats(6, 8), g.floats(2, 8), g.floats(8), g.floats(8)
    check(g, *g("com.microsoft.EmbedLayerNormalization", ids, segments, *tables, mask, outputs=2))


@pytest.mark.parametrize("mask", [[4, 2], [[1, 1, 1, 0], [1, 0, 1, 0]]], ids=["lengths", "flags"])
def test_attention(mask):
    g = Graph()
    x, mask = g.input(g.floats(2, 4, 8)), g.input(np.array(mask, np.int32))
    check(g, g("com.microsoft.Attention", x, g.floats(8, 48), g.floats(48), mask, num_heads=2))


def test_multi_head_attention_with_a_past():
    g = Graph()
    q, k, v = (g.input(g.floats(2, 3, 16)) for _ in range(3))
    past = [g.input(g.floats(2, 2, 5, 8)) for _ in range(2)]
    inputs = q, k, v, g.floats(48), None, None, *past
    check(g, *g("com.microsoft.MultiHeadAttention", *inputs, outputs=3, num_heads=2, unidirectional=1))


def test_fused_conv():
    g = Graph()
    inputs = g.input(g.floats(1, 3, 6, 6)), g.floats(4, 3, 3, 3), g.floats(4)
    activation = {"activation": "HardSigmoid", "activation_params": [0.3, 0.4]}
    check(g, g("com.microsoft.FusedConv", *inputs, pads=[1, 1, 1, 1], **activation))


def test_fused_matmul():
    g = Graph()
    a, b = g.input(g.floats(2, 5, 3)), g.input(g.floats(4, 2, 5))
    check(g, g("com.microsoft.FusedMatMul", a, b, transA=1, transB=1, transBatchB=1, alpha=0.5))


def test_quantized_operators_are_within_a_step():
    g = Graph()
    x = g.input(g.integers(0, 256, 2, 3, 8, dtype=np.uint8)), np.float32(1 / 32), np.uint8(128)
    result = np.float32(1 / 256), np.uint8(0)
    model = g.model(
        g("com.microsoft.QLinearSoftmax", *x, *result, axis=1, opset=11),
        g("com.microsoft.QLinearSigmoid", *x, *result),
        g("com.microsoft.QLinearMul", *x, *x, np.float32(1 / 16), np.uint8(3)),
    )
    for got, want in zip(*(run(model).run(None, g.feeds) for run in (on_provider, on_cpu)), strict=True):
        np.testing.assert_allclose(got.astype(int), want.astype(int), rtol=0, atol=1)
