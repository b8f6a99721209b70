#!/usr/bin/env python3
"""Exports a published decoder for generate.py. Needs torch, transformers, onnx and onnxscript."""

import argparse
from pathlib import Path
from typing import Any

import onnx
import torch
import transformers


class Step(torch.nn.Module):  # type: ignore[misc]
    """From new tokens and each layer's keys and values, to the next token's scores and the longer cache."""

    def __init__(self, model: torch.nn.Module) -> None:
        super().__init__()
        self.model = model

    def forward(self, tokens: torch.Tensor, past: list[torch.Tensor]) -> list[torch.Tensor]:
        cache = transformers.DynamicCache()
        for layer in range(len(past) // 2):
            cache.update(past[2 * layer], past[2 * layer + 1], layer)
        logits = self.model(tokens, past_key_values=cache, use_cache=True, logits_to_keep=1).logits
        return [logits, *(part for layer in cache.layers for part in (layer.keys, layer.values))]


def export(name: str, path: Path) -> None:
    model = transformers.AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)
    step, tokens = Step(model).eval(), torch.ones(1, 3, dtype=torch.long)
    past = step(tokens, [])[1:]
    parts = [f"{layer}.{kind}" for layer in range(len(past) // 2) for kind in ("key", "value")]
    free: Any = ({1: "tokens"}, [{2: "past"}] * len(past))
    torch.onnx.export(
        step,
        (tokens[:, :2], past),
        path,
        input_names=["input_ids", *(f"past.{part}" for part in parts)],
        output_names=["logits", *(f"present.{part}" for part in parts)],
        dynamic_shapes=free,
        external_data=False,
        verbose=False,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="gets model.onnx and tokenizer.json")
    parser.add_argument("--model", default="distilbert/distilgpt2", help="a Hugging Face name or a folder")
    parser.add_argument("--int4", action="store_true", help="gives each MatMul 4-bit weights")
    arguments = parser.parse_args()

    path = arguments.folder / "model.onnx"
    transformers.AutoTokenizer.from_pretrained(arguments.model).save_pretrained(arguments.folder)
    with torch.no_grad():
        export(arguments.model, path)
    if arguments.int4:
        # Importing it makes every library log at length.
        from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer

        quantizer = MatMulNBitsQuantizer(onnx.load(path), block_size=32, is_symmetric=True)
        quantizer.process()
        onnx.save(quantizer.model.model, path)


if __name__ == "__main__":
    main()
