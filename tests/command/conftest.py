import json
import os
import subprocess
from pathlib import Path

import pytest

BUILD = Path(os.environ["CLFUSE_TEST_BUILD_DIR"])


class Command:
    """The real command. Arguments are parted by spaces."""

    def __call__(self, arguments, status=0, **environment):
        line = [BUILD / "clfuse", *arguments.split()]
        done = subprocess.run(line, capture_output=True, text=True, env=os.environ | environment)
        assert done.returncode == status, done.stdout + done.stderr
        return done

    def json(self, arguments, status=0):
        return json.loads(self(arguments + " --json", status).stdout)

    def refusal(self, arguments, **environment):
        done = self(arguments, 2, **environment)
        assert not done.stdout
        return done.stderr.splitlines()[-1]


@pytest.fixture
def clfuse(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CLFUSE_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("CLFUSE_CACHE", "off")  # PoCL would compile each kernel a second time.
    return Command()


@pytest.fixture
def build():
    return BUILD


@pytest.fixture
def armnn():
    if not (BUILD / "backends").exists():
        pytest.skip("the command was built without Arm NN")
