import ctypes
import gc
import json
from ctypes import c_bool, c_char_p, c_int, c_size_t

import pytest
from harness import BUILD, LIBRARY, ort


@pytest.fixture(scope="session", autouse=True)
def registered():
    ort.set_default_logger_severity(4)
    ort.register_execution_provider_library("clfuse", str(LIBRARY))


class Driver:
    """tests/driver/test_driver.hpp, which all OpenCL calls of these tests pass through."""

    def __init__(self):
        self.library = ctypes.CDLL(str(BUILD / "tests/driver/libclfuse_test_driver.so"))
        self.open = self.function("Open", None, c_char_p)
        self.close = self.function("Close", None)
        self.fail = self.function("Fail", None, c_char_p, c_int, c_size_t, c_size_t)
        self.kill_launch = self.function("KillLaunch", None, c_int, c_size_t)
        self.reset_counts = self.function("ResetCounts", None)
        self.calls = self.function("Calls", c_size_t, c_char_p)
        self.copied_bytes = self.function("CopiedBytes", c_size_t)
        self.allocated_bytes = self.function("AllocatedBytes", c_size_t)
        self.live_objects = self.function("LiveObjects", c_size_t)
        self.has_violations = self.function("HasViolations", c_bool)

    def function(self, name, *types):
        return ctypes.CFUNCTYPE(*types)((f"TestDriver{name}", self.library))


@pytest.fixture(autouse=True)
def driver(registered):
    gc.collect(1)  # A session that lives on would keep the device as the last test described it.
    instance = Driver()
    instance.open(b"")
    yield instance
    assert not instance.has_violations()
    instance.close()


@pytest.fixture
def report(tmp_path, monkeypatch):
    """Reads the report of the last session."""
    monkeypatch.setenv("CLFUSE_REPORT_FILE", str(tmp_path / "report.json"))
    return lambda: json.loads((tmp_path / "report.json").read_text())
