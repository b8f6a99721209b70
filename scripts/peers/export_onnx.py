"""export_onnx.py FOLDER [NAME...]: exports full-size ONNX models as their users do.

The weights are seeded and untrained, so nothing is downloaded. A decoder's NAME.npz holds its inputs.
"""

import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnx
import torch
import torchvision.models as tv
import transformers as hf
from torch import Tensor, nn


class First(nn.Module):  # type: ignore[misc]
    def __init__(self, model: nn.Module) -> None:
        super().__init__()
        self.model = model

    def forward(self, *inputs: Tensor) -> Tensor:
        return self.model(*inputs)[0]


class Half(First):
    """Halves inside, float32 at both ends."""

    def forward(self, x: Tensor) -> Tensor:
        return self.model(x.half()).float()


class DecoderBlock(nn.Module):  # type: ignore[misc]
    """SmolLM2-135M's: 9 query and 3 key heads of 64, rotary positions, RMS norms and a gated MLP."""

    def __init__(self) -> None:
        super().__init__()
        sizes = dict(
            q=(576, 576),
            k=(576, 192),
            v=(576, 192),
            mix=(576, 576),
            gate=(576, 1536),
            up=(576, 1536),
            down=(1536, 576),
        )
        self.dense = nn.ModuleDict({name: nn.Linear(*size, bias=False) for name, size in sizes.items()})
        self.gains = nn.Parameter(1 + 0.1 * torch.randn(2, 576))

    def forward(
        self, x: Tensor, angle: Tensor, mask: Tensor, keys: Tensor, values: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        def rotated(y: Tensor) -> Tensor:
            return y * angle.cos() + torch.cat([-y[..., 32:], y[..., :32]], -1) * angle.sin()

        y = rms(x) * self.gains[0]
        q, k, v = (self.dense[name](y).reshape(1, x.shape[1], -1, 64).transpose(1, 2) for name in "qkv")
        keys, values = torch.cat([keys, rotated(k)], 2), torch.cat([values, v], 2)
        k, v = (past[:, :, None].expand(-1, -1, 3, -1, -1).reshape(1, 9, -1, 64) for past in (keys, values))
        y = (rotated(q) @ k.transpose(2, 3) / 8 + mask).softmax(-1) @ v
        x = x + self.dense["mix"](y.transpose(1, 2).reshape(1, -1, 576))
        y = rms(x) * self.gains[1]
        return (
            x + self.dense["down"](nn.functional.silu(self.dense["gate"](y)) * self.dense["up"](y)),
            keys,
            values,
        )


class Decoder(nn.Module):  # type: ignore[misc]
    def __init__(self, blocks: int, words: int) -> None:
        super().__init__()
        self.embed, self.head = nn.Embedding(words, 576), nn.Linear(576, words, bias=False)
        self.blocks = nn.ModuleList(DecoderBlock() for _ in range(blocks))

    def forward(self, ids: Tensor, *past: Tensor) -> tuple[Tensor, ...]:
        seen = torch.arange(past[0].shape[2] + ids.shape[1])
        position = seen[past[0].shape[2] :, None]
        angle, mask = (
            position * 1e5 ** -(torch.arange(64) % 32 / 32),
            torch.where(seen <= position, 0.0, -1e30),
        )
        x, present = self.embed(ids), []
        for i, block in enumerate(self.blocks):
            x, *cache = block(x, angle, mask, *past[2 * i : 2 * i + 2])
            present += cache
        return self.head(rms(x)), *present


def rms(x: Tensor) -> Tensor:
    return x / (x.pow(2).mean(-1, keepdim=True) + 1e-5).sqrt()


def picture_model(build: Callable[[], nn.Module], *shape: int, half: bool = False) -> Callable[[Path], None]:
    def export(path: Path) -> None:
        model = build().train()
        for layer in model.modules():
            if isinstance(layer, nn.BatchNorm2d):
                layer.momentum = 1.0  # one pass sets the statistics, so that values stay near 1
        model(2 * torch.rand(4, *shape) - 1)
        model = Half(model).half() if half else model
        torch.onnx.export(
            model.eval(),
            (torch.rand(1, *shape),),
            path,
            input_names=["input"],
            external_data=False,
            verbose=False,
        )

    return export


def decoder(blocks: int, words: int, int4: bool = False) -> Callable[[Path], None]:
    def export(path: Path) -> None:
        caches = [f"{i}.{kind}" for i in range(blocks) for kind in ("key", "value")]
        inputs = {
            "input_ids": torch.ones(1, 2, dtype=torch.long),
            **{f"past.{name}": torch.randn(1, 3, 128, 64) for name in caches},
        }
        free = {"input_ids": {1: "tokens"}, "logits": {1: "tokens"}}
        free |= {f"{side}.{name}": {2: side} for name in caches for side in ("past", "present")}
        torch.onnx.export(
            Decoder(blocks, words).eval(),
            tuple(inputs.values()),
            path,
            dynamo=False,
            opset_version=17,
            dynamic_axes=free,
            input_names=list(inputs),
            output_names=["logits", *(f"present.{name}" for name in caches)],
        )
        inputs["input_ids"] = inputs["input_ids"][:, :1]
        np.savez(path.with_suffix(".npz"), **{name: value.numpy() for name, value in inputs.items()})
        if int4:
            from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer

            quantizer = MatMulNBitsQuantizer(onnx.load(path), block_size=32, is_symmetric=True)
            quantizer.process()
            onnx.save(quantizer.model.model, path)

    return export


def bert(path: Path) -> None:
    """Of MiniLM's size, for any number of tokens."""
    config = hf.BertConfig(
        hidden_size=384, num_hidden_layers=6, num_attention_heads=12, intermediate_size=1536
    )
    tokens = torch.ones(1, 20, dtype=torch.long)
    # A mask of ones would be left out of the graph.
    mask = torch.arange(20)[None].lt(19).long()
    names = ["input_ids", "attention_mask"]
    torch.onnx.export(
        First(hf.BertModel(config)).eval(),
        (tokens, mask),
        path,
        dynamo=False,
        opset_version=17,
        dynamic_axes={name: {1: "tokens"} for name in names},
        input_names=names,
    )


def clip() -> nn.Module:
    return First(hf.CLIPVisionModelWithProjection(hf.CLIPVisionConfig()))


def whisper() -> nn.Module:
    return First(hf.WhisperModel(hf.WhisperConfig()).encoder)


MODELS = {
    "mobilenet_v2": picture_model(tv.mobilenet_v2, 3, 224, 224),
    "efficientnet_b0": picture_model(tv.efficientnet_b0, 3, 224, 224),
    "resnet50": picture_model(tv.resnet50, 3, 224, 224),
    "clip_b32": picture_model(clip, 3, 224, 224),
    "clip_b32_half": picture_model(clip, 3, 224, 224, half=True),
    "vit_b16": picture_model(lambda: First(hf.ViTForImageClassification(hf.ViTConfig())), 3, 224, 224),
    "whisper_tiny": picture_model(whisper, 80, 3000),
    "bert": bert,
    "decoder_135m": decoder(30, 49152),
    "decoder_135m_int4": decoder(30, 49152, int4=True),
    "decoder_small_int4": decoder(2, 1000, int4=True),
}

if __name__ == "__main__":
    if len(sys.argv) < 2 or not set(sys.argv[2:]) <= set(MODELS):
        sys.exit(f"{__doc__}The names are: {' '.join(MODELS)}")
    for wanted in sys.argv[2:] or MODELS:
        torch.manual_seed(1)
        Path(sys.argv[1]).mkdir(parents=True, exist_ok=True)
        with torch.no_grad():
            MODELS[wanted](Path(sys.argv[1]) / f"{wanted}.onnx")
