"""Seeded graphs of common operators. CLFUSE_TEST_ONNX_GRAPHS sets how many."""

import os

import numpy as np
import pytest
from harness import Graph, check, on_cpu


def convolution(g, x, shape):
    groups, size = int(g.random.choice([1, shape[1]])), int(g.random.choice([1, 3]))
    channels = groups * int(g.random.integers(1, 4))
    weights = g.floats(channels, shape[1] // groups, size, size)
    strides = g.random.integers(1, 3, 2).tolist()
    return g("Conv", x, weights, g.floats(channels), group=groups, strides=strides, pads=[size // 2] * 4)


def pool(g, x, shape):
    return g(g.random.choice(["MaxPool", "AveragePool"]), x, kernel_shape=[3, 2], pads=[1, 0, 1, 1])


def product(g, x, shape):
    return g("MatMul", x, g.floats(shape[3], int(g.random.integers(2, 9))))


def activation(g, x, shape):
    return g(g.random.choice(["Relu", "Tanh", "Sigmoid", "HardSwish", "Erf", "Softplus", "Abs"]), x)


def broadcast(g, x, shape):
    other = g.floats(*(extent if g.random.integers(2) else 1 for extent in shape))
    return g(g.random.choice(["Add", "Sub", "Mul", "Max"]), x, g.input(other))


def gate(g, x, shape):
    means = g("ReduceMean", x, g.random.choice(4, 2, replace=False))
    return g("Add", x, g("Mul", x, g("Sigmoid", means)))


def normalization(g, x, shape):
    if g.random.integers(2):
        return g("Softmax", x, axis=int(g.random.integers(1, 4)))
    return g("LayerNormalization", x, g.floats(shape[3]), g.floats(shape[3]), epsilon=0.1)


def transpose(g, x, shape):
    return g("Transpose", x, perm=g.random.permutation(4).tolist())


def reshape(g, x, shape):
    return g("Reshape", x, g.random.permutation(shape))


def join(g, x, shape):
    return g("Concat", x, activation(g, x, shape), axis=int(g.random.integers(4)))


def reverse_and_pad(g, x, shape):
    part = g("Slice", x, np.array([-1]), np.array([-99]), g.random.integers(4, size=1), np.array([-2]))
    return g("Pad", part, g.random.integers(0, 2, 8), mode=str(g.random.choice(["constant", "edge"])))


def resize(g, x, shape):
    scales = np.array([1, 1, 2, 1.5], np.float32)
    return g("Resize", x, None, scales, mode=str(g.random.choice(["nearest", "linear"])))


STEPS = [convolution, pool, product, activation, broadcast, gate, normalization]
STEPS += [transpose, reshape, join, reverse_and_pad, resize]


@pytest.mark.parametrize("seed", range(int(os.environ.get("CLFUSE_TEST_ONNX_GRAPHS", 4))))
def test_random_graph(seed):
    g = Graph(seed)
    tensors = [g.input(g.floats(*g.random.integers([1, 2, 3, 3], [3, 6, 9, 9])))]
    for step in g.random.choice(STEPS, 6, replace=False):
        shape = on_cpu(g.model(tensors[-1])).run(None, g.feeds)[0].shape if g.nodes else None
        tensors.append(step(g, tensors[-1], shape or g.feeds[tensors[0]].shape))
    check(g, tensors[-1], tensors[g.random.integers(1, 6)], tolerance=1e-4, poison=1)
