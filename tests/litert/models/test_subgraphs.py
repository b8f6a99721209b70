"""Signatures, control flow and composites."""

import numpy as np
import pytest
from builder import ABSENT, BOOL, F32, I32, Graph, Kind
from judge import Pair, distance


def test_signatures_resize_by_themselves_and_share_weights(driver):
    graphs = Graph(), Graph()
    for g, activation in zip(graphs, ["TANH", "RELU"], strict=True):
        weights = g.weights([512, 512], low=-0.05, high=0.05)
        g.op(activation, g.op("FULLY_CONNECTED", g.input([1, 512]), weights, ABSENT, FullyConnected={}))
    pair = Pair(*graphs, signatures=["first", "second"])
    for key, batch in [("first", 1), ("second", 1), ("second", 3), ("first", 1)]:
        x = graphs[0].noise([batch, 512])
        got, want = (host.get_signature_runner(key)(x0=x)["y0"] for host in (pair.ours, pair.theirs))
        assert distance(got, want) <= 1
        if len(pair.report["subgraphs"]) == 2:
            assert driver.AllocatedBytes() < 1.5 * 512 * 512 * 4
    assert len(pair.report["subgraphs"]) == 3 and not pair.declined


def test_while_with_a_growing_tensor():
    main, condition, body = Graph(), Graph(), Graph()
    options = {"condSubgraphIndex": 1, "bodySubgraphIndex": 2}
    counter, rows = main.op("WHILE", np.array(0), main.input([1, 4]), out=[I32, F32], While=options)
    main.op("NEG", rows)
    condition.op("LESS", condition.input([], I32), np.array(2), out=BOOL)
    condition.input([1, 4])
    counter, rows = body.input([], I32), body.input([1, 4])
    body.op("ADD", counter, np.array(1), Add={})
    last = body.op("EXPAND_DIMS", body.op("GATHER", rows, counter, Gather={}), [0])
    body.op("CONCATENATION", rows, body.op("SIN", last), Concatenation={})
    pair = Pair(main, condition, body)
    for _ in range(2):
        pair.check(declined=["WHILE"])
    assert any("SIN" in layer for plan in pair.report["subgraphs"] for layer in plan["layers"])


def test_if():
    main, then, otherwise = Graph(), Graph(), Graph()
    choice, x = main.input([1], BOOL), main.input([4])
    main.op("NEG", main.op("IF", choice, x, out=F32, If={"thenSubgraphIndex": 1, "elseSubgraphIndex": 2}))
    then.op("SIN", then.input([4]))
    otherwise.op("COS", otherwise.input([4]))
    pair = Pair(main, then, otherwise)
    for flag in (True, False):
        pair.check({choice: np.array([flag]), x: main.samples[x]}, declined=["IF"])
    assert len(pair.report["subgraphs"]) == 3


def composite(inputs_first):
    main, parts = Graph(), Graph()
    offset = None if inputs_first else parts.weights([4])
    difference = parts.op("SUB", parts.input([4]), parts.input([4]), Sub={})
    parts.op("MUL", difference, parts.weights([4]) if inputs_first else offset, Mul={})
    call = {"name": "test.scaled_difference", "decompositionSubgraphIndex": 1, "compositeAttributes": [0]}
    a, b = main.input([4]), main.input([4])
    first = main.op("STABLEHLO_COMPOSITE", b, a, StableHLOComposite=call)
    main.tensors[first].shape = parts.tensors[parts.results()[0]].shape = [4]
    second = main.op("STABLEHLO_COMPOSITE", first, a, StableHLOComposite=call)
    main.tensors[second].shape = [4]
    main.op("EXP", second)
    return Pair(main, parts)


def test_composites_are_inlined():
    pair = composite(inputs_first=True)
    pair.check()
    assert [len(plan["run"]) for plan in pair.report["subgraphs"]] == [1]


@pytest.mark.parametrize(("length", "declined"), [(8, []), (4, ["STABLEHLO_COMPOSITE"])])
def test_a_composite_is_inlined_if_its_outputs_can_be_told_apart(length, declined):
    main, parts = Graph(), Graph()
    x = parts.input([4])
    parts.outputs = [parts.op("SIN", x), parts.op("TILE", x, [length // 4])][::-1]
    call = {"name": "test.two", "decompositionSubgraphIndex": 1, "compositeAttributes": [0]}
    results = main.op("STABLEHLO_COMPOSITE", main.input([4]), out=[F32] * 2, StableHLOComposite=call)
    for g, outputs in ((main, results), (parts, parts.outputs)):
        g.tensors[outputs[0]].shape, g.tensors[outputs[1]].shape = [length], [4]
    main.op("NEG", results[0])
    Pair(main, parts).check(declined=declined)


def combiner(name):
    g = Graph()
    old, new = g.input([]), g.input([])
    g.outputs = [g.op(name, old, new) if name else new]
    return g


def scatter(g, x, subgraph):
    axes = {"updateWindowDims": [1, 2], "insertedWindowDims": [0], "scatterDimsToOperandDims": [0, 1]}
    options = {**axes, "indexVectorDim": 1, "updateComputationSubgraphIndex": subgraph}
    starts = g.constant([[0, 1], [2, 0], [0, 2], [3, 0]], I32)
    return g.op("STABLEHLO_SCATTER", x, starts, g.weights([4, 2, 2], g.kinds[x]), StablehloScatter=options)


def test_operators_with_a_combiner():
    g = Graph()
    x = g.input([3, 4, 2])
    scatter(g, x, 1)
    scatter(g, x, 2)
    window = {"windowDimensions": [2, 3, 1], "windowStrides": [1, 2, 1], "windowDilations": [2, 1, 1]}
    window |= {"baseDilations": [1, 2, 1], "padding": [1, 0, 0, 2, 0, 0], "bodySubgraphIndex": 1}
    g.op("STABLEHLO_REDUCE_WINDOW", x, g.constant(0), StablehloReduceWindow=window)
    Pair(g, combiner("STABLEHLO_ADD"), combiner(None)).check()


def test_the_combiner_of_a_scatter_on_the_host_stays():
    g = Graph()
    g.op("NEG", g.input([4]))
    scatter(g, g.input([3, 4, 2], Kind("float64")), 1)
    Pair(g, combiner("STABLEHLO_ADD")).check(declined=["STABLEHLO_SCATTER"])


def test_a_composite_whose_inputs_are_uncertain_runs_its_decomposition():
    composite(inputs_first=False).check(declined=["STABLEHLO_COMPOSITE"] * 2)
