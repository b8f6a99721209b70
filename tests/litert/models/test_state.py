"""Operators whose variables carry state from run to run."""

from builder import ABSENT, F32, INT8, Graph, Kind
from judge import Pair

TANH = {"fusedActivationFunction": 4}
BATCH, STEPS, FEATURES, UNITS = 2, 3, 5, 4


def check_runs(g):
    """Each run must differ from the last, and a reset must bring back the first."""
    pair = Pair(g)
    first = pair.check()
    second = pair.check()
    assert all((first[tensor] != second[tensor]).any() for tensor in first)
    for interpreter in (pair.ours, pair.theirs):
        interpreter.reset_all_variables()
    again = pair.check()
    assert all((first[tensor] == again[tensor]).all() for tensor in first)


def cell(g, outputs=UNITS, coupled=False, peepholes=False):
    """The 17 inputs from the weights to the projection."""

    def gates(shape, count=4):
        return [
            ABSENT if coupled and gate == 0 else g.weights(shape, low=-0.6, high=0.6) for gate in range(count)
        ]

    projection = [g.weights([outputs, UNITS]), g.weights([outputs])] if outputs != UNITS else [ABSENT] * 2
    peeping = gates([UNITS], 3) if peepholes else [ABSENT] * 3
    return [*gates([UNITS, FEATURES]), *gates([UNITS, outputs]), *peeping, *gates([UNITS]), *projection]


def states(g, outputs=UNITS):
    return [g.variable([BATCH, outputs]), g.variable([BATCH, UNITS])]


def test_lstms():
    g = Graph()
    norms = [g.weights([UNITS]) for _ in range(4)]
    clips = {"cellClip": 0.7, "projClip": 1.5, **TANH}
    step = g.input([BATCH, FEATURES])
    g.op("LSTM", step, *cell(g, 3, peepholes=True), *states(g, 3), *norms, LSTM=clips, steps=3)
    by_time = g.input([STEPS, BATCH, FEATURES])
    options = {"timeMajor": True, **TANH}
    g.op(
        "UNIDIRECTIONAL_SEQUENCE_LSTM",
        by_time,
        *cell(g, coupled=True),
        *states(g),
        UnidirectionalSequenceLSTM=options,
    )
    both = [g.input([BATCH, STEPS, FEATURES]), *cell(g), *cell(g), *states(g), *states(g), *[ABSENT] * 9]
    options = {"timeMajor": False, **TANH}
    g.op("BIDIRECTIONAL_SEQUENCE_LSTM", *both, out=[F32] * 2, BidirectionalSequenceLSTM=options)
    check_runs(g)


def test_int8_lstm():
    g = Graph()
    weight, output = Kind("int8", 0.004), Kind("int8", 1 / 128, 2)
    weights = [g.weights([UNITS, depth], weight) for depth in [FEATURES] * 4 + [UNITS] * 4]
    biases = [g.weights([UNITS], Kind("int32", INT8.scale * weight.scale), -5000, 5000) for _ in range(4)]
    variables = [g.variable([BATCH, UNITS], output), g.variable([BATCH, UNITS], Kind("int16", 2**-11))]
    inputs = [
        g.input([BATCH, STEPS, FEATURES], INT8),
        *weights,
        *[ABSENT] * 3,
        *biases,
        ABSENT,
        ABSENT,
        *variables,
    ]
    inner = [g.tensor(kind, [0]) for kind in [Kind("int16", 2**-12)] * 4 + [output]]
    g.op(
        "UNIDIRECTIONAL_SEQUENCE_LSTM",
        *inputs,
        out=output,
        intermediates=inner,
        UnidirectionalSequenceLSTM=TANH,
    )
    check_runs(g)


def test_rnns_and_svdf():
    g = Graph()

    def layer():
        weights = [
            g.weights(shape, low=-0.6, high=0.6) for shape in ([UNITS, FEATURES], [UNITS, UNITS], [UNITS])
        ]
        return [*weights, g.variable([BATCH, UNITS])]

    step, sequence = g.input([BATCH, FEATURES]), g.input([BATCH, STEPS, FEATURES])
    g.op("RNN", step, *layer(), RNN=TANH)
    g.op("UNIDIRECTIONAL_SEQUENCE_RNN", sequence, *layer(), SequenceRNN={"fusedActivationFunction": 1})
    both = [g.input([STEPS, BATCH, FEATURES]), *layer(), *layer(), *[ABSENT] * 3]
    options = {"timeMajor": True, "mergeOutputs": True, **TANH}
    g.op("BIDIRECTIONAL_SEQUENCE_RNN", *both, BidirectionalSequenceRNN=options)
    filters = [g.weights([6, FEATURES]), g.weights([6, STEPS]), g.weights([3])]
    g.op("SVDF", step, *filters, g.variable([BATCH, 6 * STEPS]), SVDF={"rank": 2})
    check_runs(g)


def test_resource_variables_stay_with_the_host():
    def handle(graph):
        return graph.op(
            "VAR_HANDLE", out=Kind("resource"), VarHandle={"container": "", "sharedName": "total"}
        )

    g, start = Graph(), Graph()
    start.op("ASSIGN_VARIABLE", handle(start), start.weights([4]), out=[])
    g.op("CALL_ONCE", out=[], CallOnce={"initSubgraphIndex": 1})
    variable = handle(g)
    total = g.op("ADD", g.input([4]), g.op("READ_VARIABLE", variable, out=F32), Add={})
    g.op("ASSIGN_VARIABLE", variable, total, out=[])
    g.op("TANH", total)
    pair = Pair(g, start)
    left = ["CALL_ONCE", "READ_VARIABLE", *["VAR_HANDLE", "ASSIGN_VARIABLE"] * 2]
    first, second = (pair.check(declined=left) for _ in range(2))
    assert all((first[tensor] != second[tensor]).any() for tensor in first)
