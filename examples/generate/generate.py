#!/usr/bin/env python3
"""Continues a text with a decoder from export.py, whose cache stays on the device. Needs tokenizers."""

import argparse
import sys
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np
import onnxruntime as ort
from tokenizers import Tokenizer


def open_session(model: Path, library: Path | None) -> ort.InferenceSession:
    if library is None:
        import clfuse

        library = Path(clfuse.get_library_path())
    ort.register_execution_provider_library("clfuse", str(library.resolve()))
    devices = [device for device in ort.get_ep_devices() if device.ep_name == "ClFuseExecutionProvider"]
    if not devices:
        sys.exit("there is no OpenCL device")
    settings = ort.SessionOptions()
    settings.add_provider_for_devices(devices[:1], {})
    return ort.InferenceSession(model, settings, enable_fallback=False)


def generate(session: ort.InferenceSession, prompt: list[int], cache_device: str) -> Iterator[int]:
    """The likeliest token, again and again."""
    tokens, *past = session.get_inputs()
    logits, *present = session.get_outputs()
    binding = session.io_binding()
    binding.bind_cpu_input(tokens.name, np.array([prompt], np.int64))
    for part in past:
        binding.bind_cpu_input(part.name, np.zeros((1, part.shape[1], 0, part.shape[3]), np.float32))
    while True:
        binding.bind_output(logits.name, "cpu")
        for part in present:
            binding.bind_output(part.name, cache_device)
        session.run_with_iobinding(binding)
        scores, *cache = binding.get_outputs()
        token = int(scores.numpy()[0, -1].argmax())
        yield token
        binding.bind_cpu_input(tokens.name, np.array([[token]], np.int64))
        for part, value in zip(past, cache, strict=True):
            binding.bind_ortvalue_input(part.name, value)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="from export.py")
    parser.add_argument("prompt")
    parser.add_argument("--tokens", type=int, default=30, help="how many to add (default %(default)s)")
    parser.add_argument("--library", type=Path, help="the provider, if the clfuse wheel is not installed")
    parser.add_argument("--check", action="store_true", help="fails unless the CPU provider agrees")
    arguments = parser.parse_args()

    model = arguments.folder / "model.onnx"
    if not model.is_file():
        parser.error(f"there is no {model}: run export.py first")
    tokenizer = Tokenizer.from_file(str(arguments.folder / "tokenizer.json"))
    prompt = tokenizer.encode(arguments.prompt).ids
    if not prompt or arguments.tokens < 1:
        parser.error("it takes a prompt and at least one token")
    tokens = list(islice(generate(open_session(model, arguments.library), prompt, "gpu"), arguments.tokens))
    print(tokenizer.decode(prompt + tokens))
    if arguments.check:
        cpu = ort.InferenceSession(model, providers=["CPUExecutionProvider"])
        expected = list(islice(generate(cpu, prompt, "cpu"), arguments.tokens))
        if tokens != expected:
            sys.exit(f"the CPU provider writes: {tokenizer.decode(prompt + expected)}")
        print(f"The CPU provider gives the same {len(tokens)} tokens.")


if __name__ == "__main__":
    main()
