"""Every operator against LiteRT's kernels. Each function fills one model, since kernels are slow to build."""

import struct

import numpy as np
import pytest
from builder import ABSENT, BOOL, F16, F32, I32, I64, INT8, INT16, SAME, UINT8, VALID, Graph, Kind
from flatbuffers import flexbuffers
from judge import WITH_XNNPACK, Pair

RELU, RELU_N1_TO_1, RELU6 = ({"fusedActivationFunction": code} for code in (1, 2, 3))
COMPARISONS = ["EQUAL", "NOT_EQUAL", "LESS", "LESS_EQUAL", "GREATER", "GREATER_EQUAL"]


def float_elementwise(g):
    x, y, positive = g.input([3, 8]), g.input([8]), g.input([3, 8], low=0.1)
    for name in "ABS CEIL COS ELU EXP FLOOR HARD_SWISH LOGISTIC NEG RELU RELU_0_TO_1 RELU_N1_TO_1".split():
        g.op(name, x)
    for name in "SIGN SIN SQUARE TANH ZEROS_LIKE".split():
        g.op(name, x)
    for name in ["LOG", "RSQRT", "SQRT"]:
        g.op(name, positive)
    g.op("ROUND", g.op("MUL", g.op("FLOOR", x), g.constant(2.5), Mul={}))
    g.op("RELU6", g.input([8], low=-9, high=9))
    g.op("LEAKY_RELU", x, LeakyRelu={"alpha": 0.3})
    for approximate in (False, True):
        g.op("GELU", x, Gelu={"approximate": approximate})
    for name, activation in {"Add": RELU, "Sub": RELU_N1_TO_1, "Mul": {}, "Div": RELU6}.items():
        g.op(name.upper(), x, y, **{name: activation})
    for name in "FLOOR_DIV FLOOR_MOD MAXIMUM MINIMUM PRELU SQUARED_DIFFERENCE".split():
        g.op(name, x, y)
    for name in "ADD_N STABLEHLO_ADD STABLEHLO_MAXIMUM STABLEHLO_MINIMUM STABLEHLO_MULTIPLY".split():
        g.op(name, x, positive)
    g.op("POW", positive, y)
    g.op("ATAN2", g.op("ROUND", x), g.op("FLOOR", g.input([3, 8])))
    g.op("POW", x, g.constant(3))
    g.op("FAKE_QUANT", x, FakeQuant={"min": -0.7, "max": 1.2, "numBits": 4})
    g.op("BUCKETIZE", x, out=I32, Bucketize={"boundaries": [-1, 0, 0.5]})


def integers_and_booleans(g):
    a, b, divisor = g.input([3, 8], I32, -3, 3), g.input([8], I32, -3, 3), g.constant([-7, 3] * 4, I32)
    p, q, wide = g.input([3, 8], BOOL), g.input([8], BOOL), g.input([8], I64, -(2**40), 2**40)
    for name in COMPARISONS:
        g.op(name, a, b, out=BOOL)
    g.op("LOGICAL_NOT", g.op("LOGICAL_AND", p, q))
    g.op("LOGICAL_OR", p, q)
    for name in ["FLOOR_DIV", "FLOOR_MOD", "BITWISE_XOR"]:
        g.op(name, g.input([8], I32), divisor)
    g.op("DIV", g.input([8], I32), divisor, Div={})
    g.op("RIGHT_SHIFT", a, g.input([8], I32, 0, 4))
    g.op("ADD", a, b, Add=RELU)
    g.op("SUB", wide, g.input([8], I64), Sub={})
    g.op("SELECT", g.input([3], BOOL), a, g.input([3, 8], I32), out=I32)
    g.op("SELECT_V2", q, g.input([3, 1]), g.constant(7), out=F32)
    for source, target in [(g.input([8], low=-90, high=90), I32), (wide, I32), (a, BOOL), (p, F32), (a, F16)]:
        g.op("CAST", source, out=target)
    g.op("BITCAST", g.input([8]), out=Kind("uint8"))
    g.op("BITCAST", g.input([4, 2], Kind("int16")), out=I32)
    for name in ["REDUCE_ALL", "REDUCE_ANY"]:
        g.op(name, p, [0], Reducer={})
    g.op("MEAN", a, [1], Reducer={})


def movement(g):
    x = g.input([2, 4, 6, 4])
    g.op("RESHAPE", x, [8, -1])
    g.op("RESHAPE", g.input([1, 1]), Reshape={"newShape": [0]})
    g.op("SQUEEZE", g.op("EXPAND_DIMS", g.input([3, 1, 2]), [-1]), Squeeze={})
    g.op("TRANSPOSE", x, [2, 0, -1, 1])
    g.op("BROADCAST_TO", g.input([3, 1]), [2, 3, 4])
    g.op("TILE", g.input([2, 3]), [2, 3])
    g.op("REVERSE_V2", x, [2])
    g.op("PAD", x, [[0, 0], [1, 2], [0, 1], [0, 0]])
    g.op("PADV2", g.input([3, 2]), [[1, 0], [2, 1]], g.weights([]))
    for mode in (0, 1):
        g.op("MIRROR_PAD", g.input([3, 4]), [[2, 1], [0, 3]], MirrorPad={"mode": mode})
    g.op("SPACE_TO_DEPTH", x, SpaceToDepth={"blockSize": 2})
    g.op("DEPTH_TO_SPACE", x, DepthToSpace={"blockSize": 2})
    g.op("SPACE_TO_BATCH_ND", x, [2, 3], [[1, 1], [0, 3]])
    g.op("BATCH_TO_SPACE_ND", g.input([4, 3, 2]), [2], [[1, 0]])
    g.op("CONCATENATION", x, g.input([2, 4, 1, 4]), Concatenation={"axis": -2})
    rows = g.op("UNPACK", g.input([3, 2]), out=[F32] * 2, Unpack={"num": 2, "axis": -1})
    g.op("PACK", *rows[::-1], Pack={"valuesCount": 2, "axis": 0})
    g.op("SPLIT", [1], x, out=[F32] * 2, Split={"numSplits": 2})
    g.op("SPLIT_V", x, [-1, 2], [2], out=[F32] * 2, SplitV={"numSplits": 2})
    g.op("SLICE", x, [1, 0, 2, 1], [1, -1, 3, 2])
    masks = {"beginMask": 2, "shrinkAxisMask": 1, "ellipsisMask": 4}
    g.op("STRIDED_SLICE", x, [-1, 0, 0, 3], [0, 3, 0, 0], [1, 2, 1, -1], StridedSlice=masks)
    g.op("STRIDED_SLICE", g.input([9]), [2], [3], [1], StridedSlice={"offset": True})
    g.op("DILATE", g.input([2, 3]), [2, 3], g.weights([]))


def indexing(g):
    x, ids = g.input([4, 5, 3]), g.input([4], I32, 0, 2)
    g.op("GATHER", x, g.input([4, 2], I64, 0, 4), Gather={"axis": 1, "batchDims": -1})
    g.op("GATHER_ND", x, g.input([3, 2], I32, 0, 3))
    g.op("EMBEDDING_LOOKUP", ids, g.weights([3, 4]), out=F32)
    g.op("EMBEDDING_LOOKUP", ids, g.weights([3, 4], Kind("int8", (0.1, 0.2, 0.3))), out=F32)
    g.op("SCATTER_ND", g.input([6, 1], I32, 0, 3), g.input([6, 2]), [4, 2], out=F32)
    g.op("SPARSE_TO_DENSE", [[0, 1], [2, 0]], [3, 2], g.input([2]), g.constant(7), out=F32, SparseToDense={})
    g.op("SEGMENT_SUM", x, [0, 0, 1, 1])
    for name in ["SUM", "PROD", "MIN", "MAX"]:
        g.op(f"UNSORTED_SEGMENT_{name}", g.input([6, 2]), g.input([6], I32, -1, 1), np.array(2))
    g.op("DYNAMIC_UPDATE_SLICE", x, g.input([2, 2, 3]), g.input([3], I32, 1, 4))
    g.op("SLICE", x, g.input([3], I32, 0, 1), [2, 3, 2])
    starts = g.input([2], I32, 1, 3)
    masks = {"beginMask": 1, "endMask": 1, "shrinkAxisMask": 2}
    g.op("STRIDED_SLICE", x, starts, g.op("ADD", starts, [1], Add={}), [1, 1], StridedSlice=masks)
    g.op(
        "ONE_HOT",
        g.input([2, 3], I32, -1, 4),
        np.array(4),
        g.constant(5),
        g.input([]),
        out=F32,
        OneHot={"axis": 1},
    )
    g.op("REVERSE_SEQUENCE", x, g.input([3], I32, 1, 5), ReverseSequence={"seqDim": 1, "batchDim": 2})
    g.op("MATRIX_DIAG", g.input([2, 3]))
    g.op("MATRIX_SET_DIAG", x, g.input([4, 3]))


def shape_arithmetic(g):
    x = g.input([2, 3, 4])
    shape = g.op("SHAPE", x, out=I32, Shape={"outType": 2})
    last = g.op("STRIDED_SLICE", shape, [-1], [0], [1], StridedSlice={"shrinkAxisMask": 1})
    g.op("RESHAPE", x, g.op("PACK", last, np.array(-1), Pack={"valuesCount": 2}))
    g.op("FILL", g.op("BROADCAST_ARGS", shape, [2, 1, 1, 1]), g.input([]), out=F32)
    g.op("RANGE", g.op("RANK", x, out=I32), g.op("MUL", last, last, Mul={}), np.array(5))
    g.op("RANGE", g.constant(1), g.constant(0.05), g.constant(-0.2))


def reductions(g):
    x = g.input([2, 3, 8])
    for i, name in enumerate(["MEAN", "SUM", "REDUCE_MAX", "REDUCE_MIN", "REDUCE_PROD"]):
        g.op(name, x, [[0, -1], [1], [2, 2]][i % 3], Reducer={"keepDims": i % 2 == 0})
    g.op("ARG_MAX", x, [-1], out=I64, ArgMax={"outputType": 4})
    g.op("ARG_MIN", x, [1], out=I32, ArgMin={"outputType": 2})
    g.op("TOPK_V2", x, np.array(3), out=[F32, I32])
    g.op("CUMSUM", x, np.array(1), Cumsum={"exclusive": True, "reverse": True})
    g.op("SOFTMAX", x, Softmax={"beta": 0.7})
    g.op("LOG_SOFTMAX", x)
    g.op("L2_NORMALIZATION", x, L2Norm={})
    response = {"radius": 2, "bias": 1.5, "alpha": 0.3, "beta": 0.75}
    g.op("LOCAL_RESPONSE_NORMALIZATION", g.input([1, 2, 2, 8]), LocalResponseNormalization=response)


def images(g, kind=F32):
    x = g.input([2, 5, 7, 4], kind)
    window = {"strideH": 2, "strideW": 3, "filterHeight": 3, "filterWidth": 2}
    g.op("AVERAGE_POOL_2D", x, Pool2D={"padding": SAME, **window})
    g.op("MAX_POOL_2D", x, Pool2D={"padding": VALID, **window, **RELU_N1_TO_1})
    if kind == F32:
        g.op("L2_POOL_2D", x, Pool2D={"padding": SAME, **window})
    for options in [{}, {"alignCorners": True}, {"halfPixelCenters": True}]:
        g.op("RESIZE_BILINEAR", x, [10, 4], ResizeBilinear=options)
        g.op("RESIZE_NEAREST_NEIGHBOR", x, [9, 4], ResizeNearestNeighbor=options)


def products(g, kind=F32, weights=F32, per_channel=False):
    def operands(shape, axis):
        scales = weights.scale * np.linspace(0.5, 1, shape[axis]) if per_channel else np.array(weights.scale)
        if not weights.scale:
            return g.weights(shape), g.weights([shape[axis]])
        filters = Kind(weights.name, tuple(scales.flat), weights.zero, axis)
        bias = Kind("int64" if kind == INT16 else "int32", tuple((scales * kind.scale).flat))
        return g.weights(shape, filters), g.weights([shape[axis]], bias, -3000, 3000)

    x = g.input([2, 6, 7, 4], kind)
    strides, dilated = {"strideH": 2, "strideW": 1}, {"dilationHFactor": 1, "dilationWFactor": 2}
    g.op("CONV_2D", x, *operands([6, 3, 2, 4], 0), Conv2D={"padding": SAME, **strides, **dilated, **RELU})
    g.op(
        "DEPTHWISE_CONV_2D",
        x,
        *operands([1, 2, 3, 8], 3),
        DepthwiseConv2D={"padding": VALID, **strides, **dilated},
    )
    g.op("FULLY_CONNECTED", x, *operands([6, 4], 0), FullyConnected={"keepNumDims": True, **RELU6})
    if weights.name != "int4":
        filters, bias = operands([3, 3, 2, 4], 0)
        g.op(
            "TRANSPOSE_CONV",
            [2, 11, 7, 3],
            filters,
            x,
            bias,
            out=kind,
            TransposeConv={"padding": SAME, **strides},
        )


def float_products(g):
    products(g)
    x, volume = g.input([1, 5, 4, 4]), g.input([1, 3, 4, 5, 2])
    strides = {"strideH": 1, "strideW": 2}
    g.op("CONV_2D", x, g.weights([6, 2, 2, 2]), g.weights([6]), Conv2D={"padding": VALID, **strides})
    g.op(
        "TRANSPOSE_CONV",
        [1, 6, 9, 3],
        g.weights([3, 2, 3, 4]),
        x,
        out=F32,
        TransposeConv={"padding": VALID, **strides, **RELU},
    )
    g.op("FULLY_CONNECTED", x, g.input([3, 16]), ABSENT, FullyConnected={})
    g.op("BATCH_MATMUL", x, g.input([3, 4]), BatchMatMul={"adjY": True})
    g.op("BATCH_MATMUL", g.input([2, 1, 4, 3]), x, BatchMatMul={"adjX": True})
    deep = {"padding": SAME, "strideD": 2, **strides}
    g.op("CONV_3D", volume, g.weights([2, 2, 3, 2, 3]), g.weights([3]), Conv3D={**deep, "dilationHFactor": 2})
    g.op("CONV_3D_TRANSPOSE", [1, 6, 4, 10, 3], g.weights([3, 1, 2, 3, 2]), volume, out=F32, Conv3D=deep)


def quantized_arithmetic(g, kind):
    wider, finer = (Kind(kind.name, kind.scale * factor, kind.zero) for factor in (2.3, 0.7))
    x, y = g.input([4, 16], kind), g.input([16], finer)
    for name in ["Add", "Sub", "Mul"]:
        g.op(name.upper(), x, y, out=wider, **{name: RELU_N1_TO_1 if name == "Sub" else {}})
    g.op("MAXIMUM", x, g.input([16], kind))
    g.op("RELU", x, out=finer)
    g.op("LEAKY_RELU", x, out=finer, LeakyRelu={"alpha": 0.2})
    g.op("MEAN", x, [1], out=finer, Reducer={})
    g.op("QUANTIZE", g.input([16]), out=kind)
    g.op("QUANTIZE", x, out=INT8)
    g.op("DEQUANTIZE", x, out=F32)
    # The host's 16-bit functions interpolate in tables.
    steps = 8 if kind == INT16 else 1
    unit = {"int8": (1 / 256, -128), "uint8": (1 / 256, 0), "int16": (1 / 32768, 0)}[kind.name]
    g.op("LOGISTIC", x, out=Kind(kind.name, *unit), steps=steps)
    g.op("SOFTMAX", x, out=Kind(kind.name, *unit), steps=steps, Softmax={"beta": 1})


def int8_extras(g):
    x, y = g.input([4, 16], INT8), g.input([16], Kind("int8", 0.01, 3))
    wide = Kind("int8", 0.2, -20)
    for name in ["ABS", "EXP", "HARD_SWISH"]:
        g.op(name, x, out=Kind("int8", 0.04, -9))
    g.op("TANH", x, out=Kind("int8", 1 / 128))
    g.op("RSQRT", g.input([16], INT8, low=9), out=INT8)
    g.op("PRELU", x, y)
    g.op("ARG_MAX", x, [1], out=I32, ArgMax={"outputType": 2})
    g.op("SQUARED_DIFFERENCE", x, y, out=wide)
    g.op("SUM", x, [0], out=wide, Reducer={})
    g.op("BATCH_MATMUL", x, g.input([16, 3], INT8), out=wide, BatchMatMul={})
    g.op("PAD", x, [[1, 0], [0, 2]])
    g.op("GATHER", x, [3, 1], Gather={})
    g.op("CONCATENATION", g.input([4], UINT8), g.input([4], Kind("uint8", 0.01, 7)), Concatenation={})
    g.op("DEQUANTIZE", g.input([2, 3], Kind("int8", (0.1, 0.2, 0.3), 2, 1)), out=F32)


def hybrid(g):
    # The host quantizes the data too. These data survive that, since the largest of a row is 127 steps.
    x = g.input([1, 3, 3, 32])
    g.samples[x] = (g.samples[x] * 60).round() / 64
    g.samples[x][..., 0] = 127 / 64
    scales = (0.01, 0.02, 0.03, 0.04)
    for kind in [Kind("int8", 0.01), Kind("int8", scales), Kind("int4", scales)]:
        g.op("FULLY_CONNECTED", x, g.weights([4, 32], kind), g.weights([4]), FullyConnected={})
    strides = {"strideH": 1, "strideW": 1}
    g.op("FULLY_CONNECTED", x, g.weights([4, 32], Kind("uint8", 0.01), 130), ABSENT, FullyConnected={})
    dead = g.constant(g.noise([2, 32], INT8) * [[0], [1]], Kind("int8", (0.0, 0.01)))
    g.op("FULLY_CONNECTED", x, dead, ABSENT, FullyConnected={})
    g.op("CONV_2D", x, g.weights([4, 2, 2, 32], Kind("int8", 0.01)), g.weights([4]), Conv2D=strides)
    halves = g.op("DEQUANTIZE", g.weights([4, 1, 1, 32], F16), out=F32)
    g.op("CONV_2D", x, halves, g.weights([4]), Conv2D=strides)


def halves(g):
    x = g.input([3, 8], F16)
    g.op("CAST", g.op("TRANSPOSE", x, [1, 0]), out=F32)
    g.op("ADD", x, g.weights([8], F16), Add=RELU)
    g.op("TANH", x)
    g.op("CONCATENATION", x, g.weights([1, 8], F16), Concatenation={})


def detection(g):
    options = {
        "num_classes": 3,
        "max_detections": 4,
        "max_classes_per_detection": 1,
        "nms_score_threshold": 0.3,
    }
    options |= {"nms_iou_threshold": 0.4, "y_scale": 10.0, "x_scale": 9.0, "h_scale": 5.0, "w_scale": 4.0}
    inputs = g.input([1, 20, 4]), g.input([1, 20, 4], low=0, high=1), g.weights([20, 4], low=0.2, high=0.8)
    for regular in (False, True):
        custom = list(flexbuffers.Dumps({**options, "use_regular_nms": regular}))
        g.op("TFLite_Detection_PostProcess", *inputs, out=[F32] * 4, custom=custom)


def suppression(g):
    inputs = g.input([20, 4]), g.input([20], low=0, high=1)
    g.op(
        "NON_MAX_SUPPRESSION_V4",
        *inputs,
        np.array(24),
        g.constant(0.2),
        g.input([], low=0.1, high=0.3),
        out=[I32] * 2,
    )
    thresholds = g.constant(0.5), g.constant(0.2)
    g.op("NON_MAX_SUPPRESSION_V5", *inputs, np.array(8), *thresholds, g.constant(0.1), out=[I32, F32, I32])


def spectra(g):
    complex64 = Kind("complex64")
    frames = g.op("RFFT2D", g.input([3, 1, 12]), [1, 16], out=complex64)
    g.op("COMPLEX_ABS", g.op("SQUEEZE", frames, Squeeze={}), out=F32)
    g.op("IMAG", g.op("RFFT2D", g.input([2, 1, 401]), [1, 512], out=complex64), out=F32)
    picture = g.op("RFFT2D", g.input([2, 5, 8]), [4, 8], out=complex64)
    g.op("REAL", picture, out=F32)
    g.op("CAST", frames, out=F32)
    g.op("IMAG", picture, out=F32)


def general_forms(g):
    x, whole = g.input([4, 5, 3]), g.input([8], I32)
    g.op("STABLEHLO_AND", whole, g.input([8], I32))
    g.op("STABLEHLO_SHIFT_LEFT", whole, g.input([8], I32, 0, 9))
    padding = {"edgePaddingLow": [1, -1, 0], "edgePaddingHigh": [0, 2, -1], "interiorPadding": [0, 1, 2]}
    g.op("STABLEHLO_PAD", x, g.input([]), StablehloPad=padding)
    axes = {"offsetDims": [0, 3], "collapsedSliceDims": [0], "startIndexMap": [1, 0], "indexVectorDim": 1}
    slices = g.op(
        "STABLEHLO_GATHER",
        x,
        g.input([3, 2, 2], I32, 0, 4),
        StablehloGather={**axes, "sliceSizes": [1, 2, 3]},
    )
    g.tensors[slices].shape = [2, 3, 2, 3]  # The host takes the rank from the file.
    lists = [g.constant(numbers, I64) for numbers in ([2, 2, 1], [1, 2, 1], [2, 1, 1])]
    g.op("REDUCE_WINDOW", x, g.constant(0.5), *lists, ReduceWindow={"reduceFunction": 4})


TABLE = {
    **{fill.__name__: fill for fill in (float_elementwise, integers_and_booleans, movement, indexing)},
    **{fill.__name__: fill for fill in (shape_arithmetic, reductions, images, float_products)},
    **{fill.__name__: fill for fill in (int8_extras, hybrid, halves, detection)},
    **{fill.__name__: fill for fill in (suppression, spectra, general_forms)},
    "int8_images": lambda g: images(g, INT8),
    "int8_products": lambda g: products(g, INT8, Kind("int8", 0.002), per_channel=True),
    "int4_products": lambda g: products(g, INT8, Kind("int4", 0.03), per_channel=True),
    "uint8_products": lambda g: products(g, UINT8, Kind("uint8", 0.002, 130)),
    "int16_products": lambda g: products(g, INT16, Kind("int8", 0.002), per_channel=True),
    "int8_arithmetic": lambda g: quantized_arithmetic(g, INT8),
    "uint8_arithmetic": lambda g: quantized_arithmetic(g, UINT8),
    "int16_arithmetic": lambda g: quantized_arithmetic(g, INT16),
}


@pytest.mark.parametrize("family", TABLE)
def test_operators(family):
    graph = Graph()
    TABLE[family](graph)
    Pair(graph, options={"cache": False}).check()  # Saving a program makes PoCL compile it again.


def test_transposed_convolution_of_mediapipe():
    """Only XNNPACK runs it, which takes the output's shape from the file."""
    g = Graph()
    options = list(struct.pack("3i", 1, 2, 2))
    y = g.op(
        "Convolution2DTransposeBias",
        g.input([1, 3, 4, 4]),
        g.weights([2, 2, 2, 4]),
        g.weights([2]),
        custom=options,
    )
    g.tensors[y].shape = [1, 6, 8, 2]
    Pair(g, resolver=WITH_XNNPACK).check()
