"""Builds small ONNX models, and runs them on the provider and on ONNX Runtime's own."""

import os
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("CLFUSE_TEST_BUILD_DIR", ROOT / "build"))
LIBRARY = BUILD / "libonnxruntime_ep_clfuse.so"
NAME = "ClFuseExecutionProvider"

# Both are read when their library starts.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["OCL_ICD_VENDORS"] = str(BUILD / "tests/driver/vendors")

import numpy as np  # noqa: E402
import onnxruntime as ort  # noqa: E402
from onnx import helper, numpy_helper  # noqa: E402

MICROSOFT = "com.microsoft"


class Graph:
    """Tensors are their names. An array in a node's inputs is a constant, and None is an absent input."""

    def __init__(self, seed=0, opset=21, prefix="t"):
        self.random, self.opset, self.prefix = np.random.default_rng(seed), opset, prefix
        self.nodes, self.inputs, self.constants, self.feeds, self.names = [], [], [], {}, 0

    def name(self):
        self.names += 1
        return f"{self.prefix}{self.names}"

    def floats(self, *shape, dtype=np.float32):
        return self.random.uniform(-1, 1, shape).astype(dtype)

    def integers(self, low, high, *shape, dtype=np.int32):
        return self.random.integers(low, high, shape).astype(dtype)

    def input(self, value, declared=None):
        name, element = self.name(), helper.np_dtype_to_tensor_dtype(value.dtype)
        self.inputs.append(helper.make_tensor_value_info(name, element, declared or value.shape))
        self.feeds[name] = value
        return name

    def tensor(self, value):
        if value is None or isinstance(value, str):
            return value or ""
        self.constants.append(numpy_helper.from_array(np.asarray(value), self.name()))
        return self.constants[-1].name

    def __call__(self, operator, *inputs, outputs=1, **attributes):
        domain, _, kind = operator.rpartition(".")
        names = [self.name() for _ in range(outputs)]
        inputs = [self.tensor(value) for value in inputs]
        self.nodes.append(helper.make_node(kind, inputs, names, names[0], domain=domain, **attributes))
        return names[0] if outputs == 1 else names

    def body(self, *outputs):
        results = [helper.make_empty_tensor_value_info(name) for name in outputs]
        return helper.make_graph(self.nodes, self.prefix, self.inputs, results, self.constants)

    def model(self, *outputs):
        opsets = [helper.make_opsetid("", self.opset), helper.make_opsetid(MICROSOFT, 1)]
        return helper.make_model(self.body(*outputs), opset_imports=opsets, ir_version=10)


def devices():
    return [device for device in ort.get_ep_devices() if device.ep_name == NAME]


def loadable(model):
    return model if isinstance(model, Path) else model.SerializeToString()


def on_provider(model, fallback=False, entries=None, **options):
    """Python's retry on the CPU is always off; `fallback` lets the CPU provider take nodes."""
    settings = ort.SessionOptions()
    settings.log_severity_level = 4
    # Saving a program makes PoCL compile it a second time.
    options.setdefault("cache", "cache_dir" in options or "CacheDir" in options)
    settings.add_provider_for_devices(devices()[:1], {key: str(value) for key, value in options.items()})
    key = "record_ep_graph_assignment_info" if fallback else "disable_cpu_ep_fallback"
    for entry in {f"session.{key}": "1", **(entries or {})}.items():
        settings.add_session_config_entry(*entry)
    return ort.InferenceSession(loadable(model), settings, enable_fallback=False)


def on_cpu(model):
    """Without optimizations, some of which round differently on purpose."""
    settings = ort.SessionOptions()
    settings.log_severity_level, settings.intra_op_num_threads = 4, 1
    settings.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    return ort.InferenceSession(loadable(model), settings, providers=["CPUExecutionProvider"])


def assert_close(got, want, tolerance=1e-5):
    """Floats may differ by `tolerance` times the largest magnitude."""
    for ours, theirs in zip(got, want, strict=True):
        assert (ours.dtype, ours.shape) == (theirs.dtype, theirs.shape)
        if theirs.dtype.kind == "f":
            assert np.isfinite(theirs).all()
            np.testing.assert_allclose(ours, theirs, rtol=0, atol=tolerance * np.abs(theirs).max(initial=0))
        else:
            np.testing.assert_array_equal(ours, theirs)


def check(graph, *outputs, tolerance=1e-5, **options):
    """Compares the two providers on the graph's feeds, and returns our session."""
    model = graph.model(*outputs)
    session = on_provider(model, **options)
    assert_close(session.run(None, graph.feeds), on_cpu(model).run(None, graph.feeds), tolerance)
    return session


def operators_on_cpu(session):
    parts = session.get_provider_graph_assignment_info()
    return sorted(node.op_type for part in parts if part.ep_name != NAME for node in part.get_nodes())


def dense_layer(rows=4, declared=None):
    """One launch, whose kernel the tests share that are not about arithmetic."""
    g = Graph()
    return g, g("Relu", g("MatMul", g.input(g.floats(rows, 256), declared), g.floats(256, 256)))
