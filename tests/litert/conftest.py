import ctypes
import gc
import os
from pathlib import Path

import pytest

# Before anything opens OpenCL, the test driver becomes the only one.
PATH = Path(os.environ["CLFUSE_TEST_DRIVER"])
os.environ["OCL_ICD_VENDORS"] = str(PATH.parent / "vendors")
for variable in ("OCL_ICD_FILENAMES", "CLFUSE_DEVICE"):
    os.environ.pop(variable, None)

LIBRARY = ctypes.CDLL(str(PATH))
LIBRARY.TestDriverFail.argtypes = ctypes.c_char_p, ctypes.c_int, ctypes.c_size_t, ctypes.c_size_t
for flag in (LIBRARY.TestDriverHasFailed, LIBRARY.TestDriverHasViolations):
    flag.restype = ctypes.c_bool
for count in (LIBRARY.TestDriverCalls, LIBRARY.TestDriverLiveObjects, LIBRARY.TestDriverAllocatedBytes):
    count.restype = ctypes.c_size_t


class Driver:
    """The functions of tests/driver/c_interface.cpp as methods."""

    def __getattr__(self, function):
        return getattr(LIBRARY, f"TestDriver{function}")


@pytest.fixture
def driver(request):
    """The test driver, with the traits of an indirect parameter."""
    gc.collect()  # A device that is still open would keep its traits.
    opened = Driver()
    opened.Open(getattr(request, "param", "").encode())
    yield opened
    violated = opened.HasViolations()
    opened.Close()
    assert not violated
