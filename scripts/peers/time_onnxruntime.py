"""Times .onnx models on a plugin provider and on the CPU provider, from host memory to host memory.

Free dimensions are 1. The arrays of MODEL.npz replace the seeded inputs of the same names.
"""

import argparse
import os
from collections.abc import Sequence
from pathlib import Path

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read at the import

import numpy as np
import onnx
import onnxruntime as ort
from measuring import Array, median_ms, options_of, relative_error, run_count, seeded


def inputs_of(session: ort.InferenceSession, model: Path, shape: Sequence[int] = ()) -> dict[str, Array]:
    """With `shape`, every input has it."""
    inputs = {}
    for spec in session.get_inputs():
        element = onnx.TensorProto.DataType.Value(spec.type.removeprefix("tensor(")[:-1].upper())
        declared = [size if isinstance(size, int) else 1 for size in spec.shape]
        inputs[spec.name] = seeded(shape or declared, onnx.helper.tensor_dtype_to_np_dtype(element))
    given = model.with_suffix(".npz")
    return inputs | (dict(np.load(given)) if given.exists() else {})


def on_cpu(model: Path, runs: int) -> tuple[dict[str, Array], list[Array], float]:
    """Its session ends here, since its idle threads spin and would disturb the other's times."""
    session = ort.InferenceSession(model, providers=["CPUExecutionProvider"])
    inputs = inputs_of(session, model)
    return inputs, session.run(None, inputs), median_ms(lambda: session.run(None, inputs), runs)


def open_session(model: Path, provider: str, options: dict[str, str]) -> ort.InferenceSession:
    settings = ort.SessionOptions()
    devices = [device for device in ort.get_ep_devices() if device.ep_name == provider]
    if not devices:
        raise SystemExit(f"{provider} offers no device")
    settings.add_provider_for_devices(devices[:1], options)
    settings.add_session_config_entry("session.record_ep_graph_assignment_info", "1")
    # Otherwise Python answers a provider's error by running on the CPU.
    return ort.InferenceSession(model, settings, enable_fallback=False)


def open_clfuse(model: Path, library: Path, options: dict[str, str]) -> ort.InferenceSession:
    provider = "ClFuseExecutionProvider"
    if all(device.ep_name != provider for device in ort.get_ep_devices()):
        ort.register_execution_provider_library(provider, str(library.resolve()))
    return open_session(model, provider, options)


def measure(model: Path, provider: str, options: dict[str, str], runs: int) -> str:
    inputs, expected, cpu_ms = on_cpu(model, runs)
    session = open_session(model, provider, options)
    error = relative_error(session.run(None, inputs), expected)
    parts = session.get_provider_graph_assignment_info()
    left = sum(len(part.get_nodes()) for part in parts if part.ep_name != provider)
    ms = median_ms(lambda: session.run(None, inputs), runs)
    return f"median_ms={ms:.3f} cpu_ms={cpu_ms:.3f} nodes_left_to_cpu={left} error={error:.2g}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("provider", help="ClFuseExecutionProvider or WebGpuExecutionProvider")
    parser.add_argument("library", type=Path)
    parser.add_argument("models", type=Path, nargs="+")
    parser.add_argument("--option", action="append", default=[], metavar="KEY=VALUE")
    parser.add_argument("--runs", type=run_count, default=50)
    arguments = parser.parse_args()
    ort.register_execution_provider_library(arguments.provider, str(arguments.library.resolve()))
    for path in arguments.models:
        print(
            path.stem,
            measure(path, arguments.provider, options_of(arguments.option), arguments.runs),
            flush=True,
        )
