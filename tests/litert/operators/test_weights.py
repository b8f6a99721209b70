"""Constants that are stored in a special form."""

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema
from builder import ABSENT, F16, F32, I32, Graph, Kind, filled
from judge import Pair


def sparse_blocks(g, indices=(0, 2, 1)):
    """A [4, 6] matrix of halves with three blocks of 2 x 2."""
    int32 = schema.SparseIndexVector.Int32Vector
    compressed = filled(
        "DimensionMetadata",
        format=schema.DimensionType.SPARSE_CSR,
        arraySegmentsType=int32,
        arraySegments=filled("Int32Vector", values=[0, 2, 3]),
        arrayIndicesType=int32,
        arrayIndices=filled("Int32Vector", values=list(indices)),
    )
    dense = filled("DimensionMetadata", denseSize=2)
    levels = [dense, compressed, dense, dense]
    sparsity = filled("SparsityParameters", traversalOrder=[0, 1, 2, 3], blockMap=[0, 1], dimMetadata=levels)
    return g.tensor(F16, [4, 6], g.noise([12], F16).tobytes(), sparsity=sparsity)


def test_sparse_halves():
    g = Graph()
    weights = g.op("DEQUANTIZE", g.op("DENSIFY", sparse_blocks(g)), out=F32)
    g.op("FULLY_CONNECTED", g.input([3, 6]), weights, ABSENT, FullyConnected={})
    Pair(g).check()


def test_damaged_sparse_weights_are_declined():
    g = Graph()
    g.op("DENSIFY", sparse_blocks(g, indices=(0, 3, 1)))
    with pytest.raises(RuntimeError, match="input 0 is sparse, and its description is damaged"):
        Pair(g, options={"disable-tflite-runtime-fallback": 1})


ROWS, DEPTH, BLOCK = 128, 256, 32
ROW_SCALES = tuple(np.linspace(0.01, 0.02, ROWS))


def blockwise(g):
    scales = g.constant(g.noise([ROWS, DEPTH // BLOCK], F16, 0.01, 0.1), F16)
    blocks = filled("BlockwiseQuantization", scales=scales, zeroPoints=ABSENT, blockSize=BLOCK)
    kind = schema.QuantizationDetails.BlockwiseQuantization
    quantization = filled("QuantizationParameters", detailsType=kind, details=blocks)
    return g.constant(g.noise([ROWS, DEPTH], Kind("int4")), Kind("int4"), quantization=quantization)


NARROW = {
    "int8": lambda g: g.weights([ROWS, DEPTH], Kind("int8", 0.01)),
    "int8_by_row": lambda g: g.weights([ROWS, DEPTH], Kind("int8", ROW_SCALES)),
    "int4_by_row": lambda g: g.weights([ROWS, DEPTH], Kind("int4", ROW_SCALES)),
    "int4_by_block": blockwise,
}


@pytest.mark.parametrize("reader", ["FULLY_CONNECTED", "EMBEDDING_LOOKUP"])
@pytest.mark.parametrize("form", NARROW)
def test_narrow_weights_stay_narrow(form, reader):
    g = Graph()
    weights = NARROW[form](g)
    in_file = sum(map(len, filter(None, g.contents))) + 4 * ROWS
    if reader == "EMBEDDING_LOOKUP":
        g.op(reader, g.input([3], I32, 0, ROWS - 1), weights, out=F32)
    else:
        x = g.input([1, DEPTH])
        # The host quantizes the data too, which these survive. By block, it uses the whole range of int8.
        g.samples[x] = (g.samples[x] * 60).round() / 64
        g.samples[x][0, :2] = 127 / 64, -2 if form == "int4_by_block" else 0
        g.op(reader, x, weights, ABSENT, FullyConnected={})
    pair = Pair(g)
    pair.check()
    assert 0.9 * in_file < pair.report["weight_bytes"] < 1.15 * in_file


def test_complex_arithmetic_is_declined():
    g = Graph()
    spectrum = g.op("RFFT2D", g.input([1, 8]), [1, 8], out=Kind("complex64"))
    square = g.op("MUL", spectrum, spectrum, Mul={})
    g.tensors[square].shape = [1, 5]
    g.op("REAL", square, out=F32)
    Pair(g).check(declined=["MUL"])


def test_integer_weights_without_scales_are_declined():
    g = Graph()
    g.op("FULLY_CONNECTED", g.input([2, 8]), g.weights([4, 8], Kind("int8")), ABSENT, FullyConnected={})
    assert Pair(g).declined == ["FULLY_CONNECTED"]


def test_folded_weights_stay_out_of_the_transfers():
    """The host puts every DEQUANTIZE into the first partition, and would pass its result to the second."""
    g = Graph()
    weights = g.op("DEQUANTIZE", g.weights([64, 64], F16), out=F32)
    first = g.op("FULLY_CONNECTED", g.input([1, 64]), weights, ABSENT, FullyConnected={})
    g.op("FULLY_CONNECTED", g.on_host(first, [1, 64]), weights, ABSENT, FullyConnected={})
    pair = Pair(g)
    pair.check(declined=["CAST", "CAST"])
    assert len(pair.report["subgraphs"]) == 2
    assert list(pair.ours._get_tensor_details(weights, 0)["shape"]) == [0]


def test_folded_weights_that_the_host_or_the_application_reads():
    g = Graph()
    for_host, for_application = (g.op("DEQUANTIZE", g.weights([300], F16), out=F32) for _ in range(2))
    total = g.op("ADD_N", g.input([300]), for_host, g.on_host(for_host, [300]), for_application)
    g.outputs = [total, for_application]
    Pair(g).check(declined=["CAST", "CAST", "DEQUANTIZE"])
