"""Times the benchmark architectures in PyTorch on an NVIDIA GPU, from float32 host memory to the same.

Each is replayed as a CUDA graph over cuDNN, cuBLAS and fused attention, with batch normalization folded and
without tf32. The fastest of its forms counts.
"""

import argparse
from collections.abc import Callable

import timm
import torch
import torchvision.models as tv
from measuring import ENCODERS, EncoderSize, median_ms, run_count
from torch import Tensor, nn
from torch.fx.experimental.optimization import fuse

CLASSIFIERS: dict[str, Callable[[], nn.Module]] = {
    "mobilenet_v1_224": lambda: timm.create_model("mobilenetv1_100"),
    "mobilenet_v2_224": tv.mobilenet_v2,
    "mobilenet_v3_large_224": tv.mobilenet_v3_large,
    "efficientnet_b0_224": tv.efficientnet_b0,
    "resnet50_224": tv.resnet50,
    "inception_v3_299": lambda: tv.inception_v3(aux_logits=False, init_weights=False),
}


class Block(nn.Module):  # type: ignore[misc]
    def __init__(self, size: EncoderSize) -> None:
        super().__init__()
        self.heads, width = size.heads, size.width
        self.first, self.second = nn.LayerNorm(width), nn.LayerNorm(width)
        self.qkv, self.mix = nn.Linear(width, 3 * width), nn.Linear(width, width)
        self.up, self.down = nn.Linear(width, 4 * width), nn.Linear(4 * width, width)

    def forward(self, x: Tensor) -> Tensor:
        q, k, v = self.qkv(self.first(x)).unflatten(2, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        x = x + self.mix(nn.functional.scaled_dot_product_attention(q, k, v).transpose(1, 2).flatten(2))
        y = self.up(self.second(x))
        return x + self.down(y * torch.sigmoid(1.702 * y))


def forms(name: str) -> list[tuple[nn.Module, Tensor]]:
    """The network and an input, in each memory format that may suit it."""
    if name in ENCODERS:
        size = ENCODERS[name]
        model = nn.Sequential(*(Block(size) for _ in range(size.blocks)), nn.LayerNorm(size.width))
        return [(model.eval(), torch.randn(size.batch, size.tokens, size.width))]
    picture = torch.randn(1, 3, int(name[-3:]), int(name[-3:]))
    return [
        (
            nn.Sequential(fuse(CLASSIFIERS[name]().eval()), nn.Softmax(1)).to(memory_format=layout),
            picture.to(memory_format=layout),
        )
        for layout in (torch.channels_last, torch.contiguous_format)
    ]


def between_floats(model: nn.Module, dtype: torch.dtype) -> Callable[[Tensor], Tensor]:
    model = model.cuda().to(dtype)
    return lambda x: model(x.to(dtype)).float()


def replayed_ms(function: Callable[[Tensor], Tensor], host: Tensor, runs: int) -> float:
    device = host.cuda()
    with torch.cuda.stream(torch.cuda.Stream()):
        for _ in range(3):
            function(device)
    torch.cuda.synchronize()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        output = function(device)
    return median_ms(lambda: (device.copy_(host), graph.replay(), output.cpu()), runs)


def fastest_ms(name: str, dtype: torch.dtype, compiles: bool, runs: int) -> float:
    ways = [(between_floats(model, dtype), host) for model, host in forms(name)]
    if compiles:
        torch.compiler.reset()  # or it would stop compiling the one function after a few networks
        ways.append((torch.compile(ways[0][0], options={"freezing": True}), ways[0][1]))
    return min(replayed_ms(function, host, runs) for function, host in ways)


if __name__ == "__main__":
    known = [*CLASSIFIERS, *ENCODERS]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=known, help=" ".join(known))
    parser.add_argument("--compile", action="store_true", help="also try torch.compile, which takes minutes")
    parser.add_argument("--runs", type=run_count, default=100)
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(known):
        parser.error(f"there is no network {unknown.pop()}")
    torch.set_grad_enabled(False)
    torch.set_num_threads(1)
    torch.backends.cudnn.benchmark = True
    torch.backends.cudnn.allow_tf32 = torch.backends.cuda.matmul.allow_tf32 = False
    for name in arguments.names:
        exact, half = (
            fastest_ms(name, dtype, arguments.compile, arguments.runs) for dtype in (torch.float, torch.half)
        )
        print(name, f"float32_ms={exact:.3f} half_ms={half:.3f}", flush=True)
