#!/usr/bin/python3
"""Prints the best class of a TFLite classifier for a file of raw input. Needs Debian's python3-pyarmnn."""

import argparse
import os
import sys

import numpy as np
import pyarmnn as ann


def classify(model: str, data: bytes, backends: str) -> tuple[int, float]:
    parser = ann.ITfLiteParser()
    network = parser.CreateNetworkFromBinaryFile(model)
    source = parser.GetNetworkInputBindingInfo(0, parser.GetSubgraphInputTensorNames(0)[0])
    result = parser.GetNetworkOutputBindingInfo(0, parser.GetSubgraphOutputTensorNames(0)[0])
    if len(data) != source[1].GetNumBytes():
        raise ValueError(f"the input has {len(data)} bytes, and the model takes {source[1].GetNumBytes()}")

    options = ann.CreationOptions()
    options.m_DynamicBackendsPath = backends
    runtime = ann.IRuntime(options)
    preferences = [ann.BackendId("GpuAcc"), ann.BackendId("CpuRef")]
    optimized, _ = ann.Optimize(network, preferences, runtime.GetDeviceSpec(), ann.OptimizerOptions())
    network_id, _ = runtime.LoadNetwork(optimized)

    dtypes = {ann.DataType_Float32: "float32", ann.DataType_QAsymmU8: "uint8", ann.DataType_QAsymmS8: "int8"}
    if source[1].GetDataType() not in dtypes:
        raise ValueError("the model's input is not float32, uint8 or int8")
    inputs = ann.make_input_tensors([source], [np.frombuffer(data, dtypes[source[1].GetDataType()])])
    outputs = ann.make_output_tensors([result])
    runtime.EnqueueWorkload(network_id, inputs, outputs)
    scores = ann.workload_tensors_to_ndarray(outputs)[0]
    score = float(scores.max())
    if result[1].IsQuantized():
        score = (score - result[1].GetQuantizationOffset()) * result[1].GetQuantizationScale()
    return int(scores.argmax()), score


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="a .tflite file")
    parser.add_argument("input", type=argparse.FileType("rb"), help="the input tensor's bytes")
    parser.add_argument("--backends", help="the plugin's folder, if the .deb is not installed")
    parser.add_argument("--device", help="an index from `clfuse devices`, gpu, cpu, or part of a name")
    arguments = parser.parse_args()

    # PyArmNN cannot pass runtime options, so they go in the environment before the runtime is created.
    if arguments.device:
        os.environ["CLFUSE_DEVICE"] = arguments.device
    backends = os.path.abspath(arguments.backends) if arguments.backends else ""
    try:
        best, score = classify(arguments.model, arguments.input.read(), backends)
    except (RuntimeError, ValueError) as error:
        sys.exit(str(error))
    print(f"class {best}, score {score:.4f}")


if __name__ == "__main__":
    main()
