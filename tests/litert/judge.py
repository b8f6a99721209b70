"""Runs a model with the delegate and on LiteRT's own kernels, and compares them."""

import json
import os
import tempfile
from pathlib import Path

import numpy as np
from ai_edge_litert import interpreter as litert
from builder import serialize

LIBRARY = os.environ["CLFUSE_TEST_DELEGATE"]
WITH_XNNPACK = litert.OpResolverType.BUILTIN
WITHOUT_XNNPACK = litert.OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES


def load(model, delegate=None, resolver=WITHOUT_XNNPACK):
    delegates = [delegate] if delegate else []
    return litert.Interpreter(
        model_content=model,
        experimental_delegates=delegates,
        experimental_op_resolver_type=resolver,
        num_threads=1,
    )


def run(interpreter, samples):
    """The outputs by tensor. Inputs are resized to the samples."""
    shapes = {details["index"]: tuple(details["shape"]) for details in interpreter.get_input_details()}
    for index, sample in samples.items():
        if sample.shape != shapes[index]:
            interpreter.resize_tensor_input(index, sample.shape)
    interpreter.allocate_tensors()
    for index, sample in samples.items():
        interpreter.set_tensor(index, sample)
    interpreter.invoke()
    return {
        output["index"]: interpreter.get_tensor(output["index"])
        for output in interpreter.get_output_details()
    }


def distance(got, want):
    """In steps: units for integers, and for floats 1e-5 of the largest element, or a half's last place."""
    if got.shape != want.shape or got.dtype != want.dtype:
        return np.inf
    gap = np.abs(got.astype(np.float64) - want).max(initial=0)
    if want.dtype.kind != "f":
        return gap
    return gap / float(np.abs(want).max(initial=1e-3)) / max(1e-5, float(np.finfo(want.dtype).eps))


class Pair:
    """One model in two interpreters. The first graph is the main one."""

    def __init__(self, *graphs, signatures=(), options=None, resolver=WITHOUT_XNNPACK):
        self.graph = graphs[0]
        self.model = serialize(*graphs, signatures=signatures)
        self._folder = tempfile.TemporaryDirectory()
        self._report = Path(self._folder.name) / "report.json"
        options = {"report_file": self._report, "poison": True, **(options or {})}
        self.delegate = litert.load_delegate(LIBRARY, options)
        self.ours, self.theirs = load(self.model, self.delegate, resolver), load(self.model, None, resolver)

    @property
    def report(self):
        return json.loads(self._report.read_text())

    @property
    def declined(self):
        return sorted(node["type"] for node in self.report["declined"])

    def check(self, samples=None, declined=()):
        """Also checks that the delegate took all other nodes, and that the host has kept it."""
        samples = samples or self.graph.samples
        want, got = run(self.theirs, samples), run(self.ours, samples)
        assert self.declined == sorted(declined), self.report["declined"]
        assert self.report["subgraphs"] and "DELEGATE" in [
            node["op_name"] for node in self.ours._get_ops_details()
        ]
        misses = {}
        for tensor, expected in want.items():
            usual = 1 if self.graph.kinds[tensor].scale or expected.dtype.kind == "f" else 0
            steps = distance(got[tensor], expected)
            if not steps <= self.graph.steps.get(tensor, usual):
                misses[self.graph.tensors[tensor].name] = float(steps)
        assert not misses, f"steps from LiteRT's kernels: {misses}"
        return got
