"""Every command in each Python host, and the choice of a host."""

import io
import json
import struct
import subprocess
import sys
import zipfile
from pathlib import Path

import models
import numpy as np
import pytest
from builder import Graph
from models import node, noise

HOSTS = {
    "onnxruntime": ("model.onnx", models.convolutions_onnx, "ONNX Runtime's CPU"),
    "litert": ("model.tflite", models.convolutions_tflite, "LiteRT's CPU"),
}


@pytest.mark.parametrize("host", HOSTS)
def test_bench_shows_the_cpu_beside_ours_and_profiles(clfuse, host):
    name, save, cpu = HOSTS[host]
    save(name)
    (row,) = clfuse.json(f"bench {name} --host {host} --runs 5 --profile --markdown t.md --chart c.svg")[
        "results"
    ]
    assert (row["host"], row["backend"], row["cpu"], row["runs"], row["declined"]) == (
        host,
        "clfuse",
        cpu,
        5,
        [],
    )
    assert row["median_ms"] > 0 and row["cpu_ms"] > 0
    assert len(row["kernels"]) == row["launches"] > 0
    assert all(kernel["microseconds"] > 0 for kernel in row["kernels"])
    assert "CPU ms" in Path("t.md").read_text()
    assert "s CPU</text>" in Path("c.svg").read_text()


def test_bench_times_cpuref_unless_told_not_to(clfuse, armnn):
    models.convolutions_tflite("model.tflite")
    (row,) = clfuse.json("bench model.tflite --runs 2")["results"]
    assert (row["host"], row["cpu"]) == ("armnn", "CpuRef") and row["cpu_ms"] > 0
    assert "cpu_ms" not in clfuse.json("bench model.tflite --runs 2 --no-cpu")["results"][0]


@pytest.mark.parametrize(
    ("host", "tensor", "result"), [("onnxruntime", "Relu:1", "1x8x24x24"), ("litert", "CONV_2D:0", "1x6x6x8")]
)
def test_the_page_of_explain_has_shapes_tensor_names_and_a_key(clfuse, host, tensor, result):
    name, save, _ = HOSTS[host]
    save(name)
    kernels = clfuse.json(f"explain {name} --host {host} --html page.html")["kernels"]
    assert kernels[-1]["after"] == [len(kernels) - 2]
    page = Path("page.html").read_text()
    assert f"text-anchor='end'>{result}</text>" in page
    assert f"<title>{tensor}: f32 " in page and f"<td>{tensor}<td>f32 " in page
    key = page.partition("Key to the schedules")[2].partition("</table>")[0]
    for kernel in kernels:
        kind, *fields = [word.partition("=")[0] for word in kernel["schedule"].split()]
        assert [word for word in [*kind.split("_"), *fields] if word not in key] == []


@pytest.mark.parametrize("host", HOSTS)
def test_tune_keeps_its_results(clfuse, host):
    graph = Graph()
    graph.op("FULLY_CONNECTED", graph.input([4, 16]), graph.weights([16, 16]), -1, FullyConnected={})
    models.save_tflite("model.tflite", graph)
    models.save_onnx("model.onnx", [node("MatMul", "x w", "y")], {"x": [4, 16]}, "y", w=noise(16, 16))
    result = clfuse.json(f"tune {HOSTS[host][0]} --host {host} --level 1 --runs 2 --tuning-file tuning.txt")
    assert result["tuned_now"] >= 1
    assert result["kernels"][0]["schedule"] in Path("tuning.txt").read_text()


def test_run_reads_weights_beside_an_onnx_file_and_check_does_too(clfuse):
    Path("folder").mkdir()
    models.convolutions_onnx("folder/model.onnx", external=True)
    assert clfuse.json("run folder/model.onnx -o out")["outputs"][0]["shape"] == [1, 8, 24, 24]
    assert np.load("out/output_0.npy").std() > 0
    assert clfuse.json("check folder/model.onnx")["matches"]


def zipped(members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, member in members.items():
            archive.writestr(name, member)
    return content.getvalue()


def test_a_task_file_runs_each_of_its_models_or_the_named_one(clfuse):
    models.convolutions_tflite("model.tflite")
    model = Path("model.tflite").read_bytes()
    inner = zipped({"marks.tflite": model, "geometry.binarypb": b"no model"})
    Path("hand.task").write_bytes(b"\0\0" + zipped({"detector.tflite": model, "inner.task": inner}))
    names = ["hand.task:detector.tflite", "hand.task:inner.task/marks.tflite"]
    assert [(each["model"], each["matches"]) for each in clfuse.json("check hand.task")["models"]] == [
        (name, True) for name in names
    ]
    assert clfuse.json("run hand.task:marks")["model"] == names[1]
    assert "detector.tflite, inner.task/marks.tflite" in clfuse.refusal("run hand.task:palm")
    assert names[0] in clfuse.refusal("run hand.task -o out")
    Path("cut.task").write_bytes(Path("hand.task").read_bytes()[:999])
    assert "cut.task is damaged" in clfuse.refusal("run cut.task")


def test_a_custom_operator_is_named_with_the_host_that_runs_it(clfuse, armnn):
    graph = Graph()
    inputs = graph.input([1, 3, 4, 4]), graph.weights([2, 2, 2, 4]), graph.weights([2])
    result = graph.op("Convolution2DTransposeBias", *inputs, custom=list(struct.pack("3i", 1, 2, 2)))
    models.save_tflite("custom.tflite", graph, {result: [1, 6, 8, 2]})
    refusal = clfuse.refusal("run custom.tflite --host armnn")
    assert "Convolution2DTransposeBias" in refusal and "--host litert" in refusal and "damaged" not in refusal
    done = clfuse("check custom.tflite --json")
    assert json.loads(done.stdout)["host"] == "litert"
    assert "Convolution2DTransposeBias" in done.stderr


def test_a_custom_operator_that_no_host_has_is_named(clfuse):
    graph = Graph()
    models.save_tflite("unknown.tflite", graph, {graph.op("Levitate", graph.input([4])): [4]})
    models.save_onnx("unknown.onnx", [node("Levitate", "x", "y", domain="test")], {"x": [4]}, "y")
    for name in "unknown.tflite", "unknown.onnx":
        refusal = clfuse.refusal(f"run {name}")
        assert "Levitate" in refusal and "damaged" not in refusal


def test_what_cannot_run_says_why(clfuse, tmp_path):
    models.convolutions_onnx("model.onnx")
    assert "onnxruntime can" in clfuse.refusal("run model.onnx --host litert")
    assert "--on is for Arm NN" in clfuse.refusal("run model.onnx --host onnxruntime --on CpuRef")
    Path("cut.onnx").write_bytes(Path("model.onnx").read_bytes()[:999])
    assert "cannot read cut.onnx" in clfuse.refusal("run cut.onnx")
    assert "CLFUSE_PYTHON" in clfuse.refusal("run model.onnx", CLFUSE_PYTHON="./absent")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", "bare"], check=True)
    assert "pip install 'onnxruntime" in clfuse.refusal("run model.onnx", CLFUSE_PYTHON="bare/bin/python")


@pytest.mark.parametrize("host", HOSTS)
def test_without_a_device_nothing_is_timed_on_the_fallback(clfuse, host):
    name, save, _ = HOSTS[host]
    save(name)
    assert "device" in clfuse.refusal(f"bench {name} --host {host} --device abacus")


def test_devices_lists_the_python_hosts(clfuse):
    assert {host["name"] for host in clfuse.json("devices")["hosts"] if host["version"]} == set(HOSTS)


@pytest.mark.parametrize("arguments", ["run model.onnx --json", "--version"])
def test_a_full_disk_is_a_failure(clfuse, build, arguments):
    models.convolutions_onnx("model.onnx")
    with open("/dev/full", "w") as full:
        done = subprocess.run(
            [build / "clfuse", *arguments.split()], stdout=full, stderr=subprocess.PIPE, text=True
        )
    assert done.returncode == 2 and "cannot write" in done.stderr
