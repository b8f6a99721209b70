"""What the peers' harnesses share: one way to make inputs, to time, and to compare."""

import statistics
import time
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

Array = Any


class EncoderSize(NamedTuple):
    blocks: int
    width: int
    heads: int
    tokens: int
    batch: int = 1


# As in tools/networks/architectures.cpp.
ENCODERS = {
    "minilm_128": EncoderSize(6, 384, 12, 128),
    "clip_b32": EncoderSize(12, 768, 12, 50),
    "vit_b16": EncoderSize(12, 768, 12, 197),
    "vit_b16_batch8": EncoderSize(12, 768, 12, 197, 8),
    "whisper_tiny": EncoderSize(4, 384, 6, 1500),
}


def seeded(shape: Sequence[int], dtype: object) -> Array:
    """Floats below 1, narrow integers over their range, and ones where indices or a mask are likely."""
    random, kind = np.random.default_rng(1), np.dtype(dtype)
    if kind.kind == "f":
        return random.uniform(-1, 1, shape).astype(kind)
    if kind.kind in "iu" and kind.itemsize <= 2:
        return random.integers(np.iinfo(kind).min, np.iinfo(kind).max, shape, endpoint=True).astype(kind)
    return np.ones(shape, kind)


def median_ms(run: Callable[[], object], runs: int) -> float:
    """A tenth as many runs again come first, and do not count."""
    times = []
    for _ in range(runs + runs // 10):
        start = time.perf_counter()
        run()
        times.append(time.perf_counter() - start)
    return 1e3 * statistics.median(times[-runs:])


def relative_error(got: Sequence[Array], expected: Sequence[Array]) -> float:
    """The worst output's L2 distance over its norm."""
    pairs = ((a.ravel(), b.ravel().astype(np.float64)) for a, b in zip(got, expected, strict=True))
    return float(np.max([np.linalg.norm(a - b) / (np.linalg.norm(b) or 1) for a, b in pairs]))


def run_count(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def options_of(pairs: Sequence[str]) -> dict[str, str]:
    """From KEY=VALUE."""
    return {key: value for key, _, value in (pair.partition("=") for pair in pairs)}
