"""Times a token of a decoder from export_onnx.py, whose growing cache stays on the device."""

import argparse
from pathlib import Path

import numpy as np
from measuring import median_ms
from time_onnxruntime import open_clfuse

# So the timed tokens follow about 128.
PROMPT = 110
TOKENS = 35


def token_ms(model: Path, library: Path) -> float:
    session = open_clfuse(model, library, {})
    tokens, *past = session.get_inputs()
    logits, *present = session.get_outputs()
    binding = session.io_binding()
    binding.bind_cpu_input(tokens.name, np.arange(PROMPT, dtype=np.int64)[None])
    for part in past:
        binding.bind_cpu_input(part.name, np.zeros((1, part.shape[1], 0, part.shape[3]), np.float32))

    def step() -> None:
        binding.bind_output(logits.name, "cpu")
        for part in present:
            binding.bind_output(part.name, "gpu")
        session.run_with_iobinding(binding)
        scores, *cache = binding.get_outputs()
        binding.bind_cpu_input(tokens.name, scores.numpy()[:, -1:].argmax(-1))
        for part, value in zip(past, cache, strict=True):
            binding.bind_ortvalue_input(part.name, value)

    return median_ms(step, TOKENS)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", type=Path)
    parser.add_argument("model", type=Path)
    arguments = parser.parse_args()
    print(arguments.model.stem, f"median_ms={token_ms(arguments.model, arguments.library):.3f}")
