"""Times .tflite models on LiteRT's own GPU accelerator, or on a delegate, from host memory to host memory.

The accelerator is WebGPU on Vulkan. Its log names the adapter that it chose, which may be a software one.
"""

import argparse
import math
from collections.abc import Callable
from pathlib import Path

import numpy as np
from ai_edge_litert.compiled_model import CompiledModel, GpuOptions, HardwareAccelerator, Options
from ai_edge_litert.interpreter import Interpreter, OpResolverType, load_delegate
from measuring import Array, median_ms, options_of, relative_error, run_count, seeded

# One inference, and whether all of it runs where it was asked to.
Loaded = tuple[Callable[[], list[Array]], bool]


def compiled(path: Path, options: Options) -> Loaded:
    model = CompiledModel.from_file(str(path), options=options)
    sources, sinks = model.create_input_buffers(0), model.create_output_buffers(0)
    inputs = [
        seeded(one["shape"], one["dtype"]) for one in (source.get_tensor_details() for source in sources)
    ]
    details = [sink.get_tensor_details() for sink in sinks]
    layouts = [(math.prod(one["shape"]), np.dtype(one["dtype"]).type) for one in details]

    def run() -> list[Array]:
        for source, data in zip(sources, inputs, strict=True):
            source.write(data)
        model.run_by_index(0, sources, sinks)
        return [sink.read(*layout) for sink, layout in zip(sinks, layouts, strict=True)]

    return run, model.is_fully_accelerated()


def delegated(path: Path, library: Path, options: dict[str, str]) -> Loaded:
    interpreter = Interpreter(
        str(path),
        experimental_delegates=[load_delegate(str(library.resolve()), options)],
        experimental_op_resolver_type=OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES,
    )
    interpreter.allocate_tensors()
    inputs = {one["index"]: seeded(one["shape"], one["dtype"]) for one in interpreter.get_input_details()}
    outputs = [one["index"] for one in interpreter.get_output_details()]

    def run() -> list[Array]:
        for index, data in inputs.items():
            interpreter.set_tensor(index, data)
        interpreter.invoke()
        return [interpreter.get_tensor(index) for index in outputs]

    parts = [node for node in interpreter._get_ops_details() if node["op_name"] == "DELEGATE"]
    return run, len(parts) == 1 and spans(parts[0], set(inputs), set(outputs))


def spans(node: dict[str, Array], inputs: set[int], outputs: set[int]) -> bool:
    return inputs <= set(node["inputs"]) and outputs <= set(node["outputs"])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", type=Path, nargs="+")
    parser.add_argument(
        "--fp16", action="store_true", help="the accelerator's default precision, not float32"
    )
    parser.add_argument("--delegate", type=Path, metavar="LIBRARY", help="in place of the accelerator")
    parser.add_argument("--option", action="append", default=[], metavar="KEY=VALUE", help="for the delegate")
    parser.add_argument("--runs", type=run_count, default=50)
    arguments = parser.parse_args()
    gpu = Options(
        hardware_accelerators=HardwareAccelerator.GPU, gpu_options=GpuOptions(enforce_f32=not arguments.fp16)
    )
    for model in arguments.models:
        if arguments.delegate:
            run, whole = delegated(model, arguments.delegate, options_of(arguments.option))
        else:
            run, whole = compiled(model, gpu)
        ms = median_ms(run, arguments.runs)
        error = relative_error(
            run(), compiled(model, Options(hardware_accelerators=HardwareAccelerator.CPU))[0]()
        )
        print(model.stem, f"median_ms={ms:.3f} whole_model={whole} error={error:.2g}", flush=True)
