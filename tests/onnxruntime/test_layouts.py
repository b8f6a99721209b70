"""ONNX keeps channels first, and kernels want them last."""

from harness import Graph, check


def test_a_depthwise_convolution_reads_whole_vectors(report):
    g = Graph()
    x = g("Conv", g.input(g.floats(1, 3, 24, 24)), g.floats(16, 3, 1, 1))
    x = g("Conv", x, g.floats(16, 1, 3, 3), group=16, pads=[1, 1, 1, 1])
    check(g, g("Conv", x, g.floats(128, 16, 1, 1)))
    (plan,) = report()["subgraphs"]
    (depthwise,) = (launch for launch in plan["run"] if launch["schedule"].startswith("map"))
    assert ".s3]" not in plan["kernels"][depthwise["kernel"]]
