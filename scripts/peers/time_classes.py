"""Times shapes of an .onnx model in a capacity class, and with exact plans.

The first shape always gets an exact plan, and is not timed. The others take turns, and there must be five or
more, or the class would give way to exact plans.
"""

import argparse
import statistics
from functools import partial
from pathlib import Path

from measuring import median_ms, options_of, run_count
from time_onnxruntime import inputs_of, open_clfuse

LEAST_SHAPES = 6


def shape(text: str) -> list[int]:
    return [int(extent) for extent in text.split("x")]


def times_ms(arguments: argparse.Namespace, in_class: bool) -> list[float]:
    options = options_of(arguments.option) | {"CapacityClasses": str(int(in_class))}
    session = open_clfuse(arguments.model, arguments.library, options)
    first, *runs = (
        partial(session.run, None, inputs_of(session, arguments.model, one)) for one in arguments.shapes
    )
    first()
    rounds = [[median_ms(run, 1) for run in runs] for _ in range(1 + arguments.runs)]
    return [statistics.median(times) for times in zip(*rounds[1:], strict=True)]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", type=Path)
    parser.add_argument("model", type=Path)
    parser.add_argument("shapes", type=shape, nargs="+", help="of every input, as in 1x128")
    parser.add_argument("--option", action="append", default=[], metavar="KEY=VALUE")
    parser.add_argument("--runs", type=run_count, default=50)
    given = parser.parse_args()
    if len(given.shapes) < LEAST_SHAPES:
        parser.error(f"it takes {LEAST_SHAPES} shapes or more")
    for one, padded, exact in zip(
        given.shapes[1:], times_ms(given, True), times_ms(given, False), strict=True
    ):
        print(
            "x".join(map(str, one)), f"class_ms={padded:.3f} exact_ms={exact:.3f} ratio={padded / exact:.2f}"
        )
