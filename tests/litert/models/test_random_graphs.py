"""Seeded graphs of images, in which the compiler fuses across operators and the host cuts partitions."""

import os

import numpy as np
import pytest
from builder import F32, SAME, Graph
from judge import Pair

FIRST_SEED = int(os.environ.get("CLFUSE_TEST_FIRST_SEED", "0"))
SEEDS = range(FIRST_SEED, FIRST_SEED + int(os.environ.get("CLFUSE_TEST_SEEDS", "3")))


class RandomGraph(Graph):
    """Each step takes a tensor and its shape, and returns those of its result."""

    def between(self, least, most):
        return int(self.random.integers(least, most, endpoint=True))

    def window(self, shape):
        strides = self.between(1, 2), self.between(1, 2)
        options = {"padding": SAME, "strideH": strides[0], "strideW": strides[1]}
        options["fusedActivationFunction"] = int(self.random.choice([0, 0, 1, 3]))
        return options, [shape[0], -(-shape[1] // strides[0]), -(-shape[2] // strides[1]), shape[3]]

    def convolve(self, x, shape):
        options, result = self.window(shape)
        result[3] = self.between(1, 9)
        size = [result[3], self.between(1, 3), self.between(1, 3), shape[3]]
        bound = np.prod(size[1:]) ** -0.5
        weights = self.weights(size, low=-bound, high=bound)
        return self.op("CONV_2D", x, weights, self.weights([result[3]]), Conv2D=options), result

    def convolve_depthwise(self, x, shape):
        options, result = self.window(shape)
        weights = self.weights([1, 3, self.between(1, 3), shape[3]], low=-0.5, high=0.5)
        return self.op(
            "DEPTHWISE_CONV_2D", x, weights, self.weights([shape[3]]), DepthwiseConv2D=options
        ), result

    def pool(self, x, shape):
        options, result = self.window(shape)
        options |= {"filterHeight": self.between(1, 3), "filterWidth": self.between(1, 3)}
        return self.op(self.random.choice(["MAX_POOL_2D", "AVERAGE_POOL_2D"]), x, Pool2D=options), result

    def activate(self, x, shape):
        return self.op(self.random.choice(["TANH", "LOGISTIC", "HARD_SWISH", "ABS", "ELU"]), x), shape

    def combine(self, x, shape):
        other = self.op("MEAN", x, [self.between(1, 3)], Reducer={"keepDims": True})
        name = self.random.choice(["Add", "Mul"])
        return self.op(name.upper(), x, other, **{name: {}}), shape

    def transpose(self, x, shape):
        order = self.random.permutation(4)
        return self.op("TRANSPOSE", x, order), [shape[axis] for axis in order]

    def pad(self, x, shape):
        amounts = self.random.integers(0, 2, [4, 2])
        return self.op("PAD", x, amounts), (shape + amounts.sum(1)).tolist()

    def concatenate(self, x, shape):
        axis = self.between(0, 3)
        joined = self.op("CONCATENATION", x, self.activate(x, shape)[0], Concatenation={"axis": axis})
        return joined, [extent * (2 if i == axis else 1) for i, extent in enumerate(shape)]

    def resize(self, x, shape):
        size = [self.between(1, 9), self.between(1, 9)]
        options = {"halfPixelCenters": bool(self.between(0, 1))}
        return self.op("RESIZE_BILINEAR", x, size, ResizeBilinear=options), [shape[0], *size, shape[3]]

    def detour(self, x, shape):
        return self.on_host(x, shape), shape


@pytest.mark.parametrize("seed", SEEDS)
def test_random_graph(seed):
    g = RandomGraph(seed)
    shape = [g.between(1, 2), g.between(3, 12), g.between(3, 12), g.between(1, 8)]
    made = [g.activate(g.input(shape, F32), shape)]
    steps = [g.convolve, g.convolve_depthwise, g.pool, g.activate, g.combine, g.transpose, g.pad]
    steps += [g.concatenate, g.resize, g.detour]
    for _ in range(10):
        made.append(g.random.choice(steps)(*made[-g.between(1, min(len(made), 2))]))
    Pair(g).check(declined=[name for name, _ in g.operators if name == "CAST"])
