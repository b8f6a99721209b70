"""readme.py PYTHON CLFUSE...: runs the README's Python snippets and `clfuse` lines, and allows no fallback.

PYTHON needs the package clfuse and both hosts. The current folder needs the two files of models.py.
"""

import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

README = Path(__file__).absolute().parents[2] / "README.md"
REPORT = Path("report.json")

# The snippets only load. These go on from there, and compare with the host's CPU.
INFERENCES = {
    "onnxruntime": """
x = np.random.default_rng(1).random(session.get_inputs()[0].shape, np.float32)
session.disable_fallback()
got, wanted = (each.run(None, {"x": x})[0] for each in (session, ort.InferenceSession("model.onnx")))
""",
    "ai_edge_litert": """
def infer(each):
    each.allocate_tensors()
    (source,), (sink,) = each.get_input_details(), each.get_output_details()
    each.set_tensor(source["index"], np.random.default_rng(1).random(source["shape"], np.float32))
    each.invoke()
    return each.get_tensor(sink["index"])
got, wanted = infer(interpreter), infer(Interpreter("model.tflite"))
""",
}
COMPARISON = "assert np.linalg.norm(got - wanted) < 1e-5 * np.linalg.norm(wanted)"


def blocks(language):
    return re.findall(f"```{language}\n(.*?)```", README.read_text(), re.DOTALL)


def shell_lines():
    return [shlex.split(line, comments=True) for block in blocks("sh") for line in block.splitlines()]


def run_on_opencl(command):
    REPORT.unlink(missing_ok=True)
    subprocess.run(
        command,
        check=True,
        env={**os.environ, "CLFUSE_REPORT_FILE": str(REPORT), "ORT_DISABLE_TELEMETRY": "1"},
    )
    report = json.loads(REPORT.read_text())
    assert report["launches"] > 0 and not report["declined"], report["declined"]


def main(python, clfuse):
    snippets = blocks("python")
    for host, inference in INFERENCES.items():
        (snippet,) = [snippet for snippet in snippets if host in snippet]
        run_on_opencl([python, "-c", "import numpy as np\n" + snippet + inference + COMPARISON])
    assert len(snippets) == len(INFERENCES)
    commands = [words[1:] for words in shell_lines() if words[0] == "clfuse"]
    for arguments in ["check", "model.onnx"], ["check", "model.tflite"]:
        commands += [arguments] * (arguments not in commands)
    for arguments in commands:
        run_on_opencl([*clfuse, *arguments])


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2:]) if len(sys.argv) > 2 else sys.exit(__doc__)
