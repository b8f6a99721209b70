"""Runs one model in ONNX Runtime or LiteRT for the clfuse command, which carries these files inside it.

Standard input is a socket. A message either way is a line of JSON, and then the bytes of each tensor that it
lists under "tensors". A request's "verb" is a method of Server. A reply with "error" is a failure.
"""

import gc
import importlib
import json
import os
import signal
import socket
import sys
import time
import zipfile
from collections.abc import Iterator
from io import BufferedIOBase, BytesIO
from pathlib import Path
from typing import IO, Any

Fields = dict[str, Any]

# By the name for --host: the title, and the package with its oldest version that works.
HOSTS = {
    "onnxruntime": ("ONNX Runtime", "'onnxruntime>=1.24.4'"),
    "litert": ("LiteRT", "ai-edge-litert"),
}
DEEPEST_BUNDLE = 4


def path_of(numbers: list[int]) -> Path:
    return Path(os.fsdecode(bytes(numbers)))


def models_in(bundle: IO[bytes], prefix: str = "") -> Iterator[tuple[str, bytes]]:
    """Yields the name and content of each .tflite model, also those of the bundles inside."""
    with zipfile.ZipFile(bundle) as archive:
        for name in archive.namelist():
            if name.endswith(".task") and prefix.count(".task/") < DEEPEST_BUNDLE:
                yield from models_in(BytesIO(archive.read(name)), f"{prefix}{name}/")
                continue
            with archive.open(name) as member:
                if member.read(8)[4:] == b"TFL3":
                    yield prefix + name, archive.read(name)


def import_host(name: str) -> Any:
    title, package = HOSTS[name]
    try:
        return importlib.import_module(f"{name}_host")
    except ImportError as error:
        advice = f"Run `{sys.executable} -m pip install {package}`, or set CLFUSE_PYTHON to another Python"
        raise RuntimeError(f"{title} is not installed ({error}). {advice}") from error


class Server:
    def __init__(self) -> None:
        self.model: Any = None
        self.runner: Any = None
        # What a failure of the current request means.
        self.failure = ""
        self.title = self.name = ""

    def version(self, request: Fields) -> Fields:
        return {"version": import_host(request["host"]).VERSION}

    def unpack(self, request: Fields) -> Fields:
        self.failure = f"{request['name']} is damaged, or no bundle of models: "
        members: list[str] = []
        with path_of(request["path"]).open("rb") as bundle:
            for name, content in models_in(bundle):
                (path_of(request["folder"]) / str(len(members))).write_bytes(content)
                members.append(name)
        return {"members": members}

    def open(self, request: Fields) -> Fields:
        host = import_host(request["host"])
        self.title, self.name = HOSTS[request["host"]][0], request["name"]
        self.failure = f"{self.title} cannot read {self.name}: "
        self.model = host.Model(path_of(request["path"]), request["library"])
        return dict(self.model.outline.fields)

    def load(self, request: Fields) -> Fields:
        """The tensors are the inputs, and then any that are fed in place of the exposed ones."""
        for name in [name for name in os.environ if name.startswith("CLFUSE_")]:
            del os.environ[name]
        for variable in request["variables"]:
            key, _, value = bytes(variable).partition(b"=")
            os.environb[key] = value
        where = "on clfuse" if request["on"] == "clfuse" else "on its CPU"
        self.failure = f"{self.title} cannot load {self.name} {where}: "
        self.runner = self.model.load(
            request["on"], request["options"], request["exposed"], request["tensors"]
        )
        return {"ms": self.runner.load_seconds * 1000}

    def run(self, request: Fields) -> Fields:
        self.failure = f"{self.title} cannot run {self.name}: "
        start = time.perf_counter()
        self.runner.run()
        return {"ms": (time.perf_counter() - start) * 1000}

    def outputs(self, request: Fields) -> Fields:
        return {"tensors": self.runner.outputs()}

    def unload(self, request: Fields) -> Fields:
        self.runner = None
        gc.collect()
        return {}

    def answer(self, request: Fields) -> Fields:
        self.failure = ""
        try:
            return dict(getattr(self, request["verb"])(request))
        except Exception as error:
            return {"error": self.failure + (" ".join(str(error).split()) or type(error).__name__)}


def serve(channel: BufferedIOBase) -> None:
    server = Server()
    for line in channel:
        request = json.loads(line)
        for tensor in request["tensors"]:
            tensor["bytes"] = channel.read(tensor["bytes"])
        reply = server.answer(request)
        contents = [tensor.pop("bytes") for tensor in reply.setdefault("tensors", [])]
        channel.write(json.dumps(reply, ensure_ascii=False).encode(errors="replace") + b"\n")
        channel.writelines(contents)
        channel.flush()


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    serve(socket.socket(fileno=0).makefile("rwb"))
