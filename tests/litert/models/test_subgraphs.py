"""Signatures, control flow and composites."""

import numpy as np
from builder import ABSENT, BOOL, F32, I32, Graph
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
    main.op("IF", choice, x, out=F32, If={"thenSubgraphIndex": 1, "elseSubgraphIndex": 2})
    then.op("SIN", then.input([4]))
    otherwise.op("COS", otherwise.input([4]))
    pair = Pair(main, then, otherwise)
    for flag in (True, False):
        pair.check({choice: np.array([flag]), x: main.samples[x]}, declined=["IF"])
    assert len(pair.report["subgraphs"]) == 2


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


def test_a_composite_whose_inputs_are_uncertain_runs_its_decomposition():
    composite(inputs_first=False).check(declined=["STABLEHLO_COMPOSITE"] * 2)
