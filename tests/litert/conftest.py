import ctypes
import gc
import os

import pytest

# Before anything opens OpenCL.
CONTROL = ctypes.CDLL(os.environ["CLFUSE_TEST_DRIVER_CONTROL"])
CONTROL.StartDriver.restype = ctypes.c_void_p
CONTROL.HasFailed.restype = CONTROL.HasViolations.restype = ctypes.c_bool
CONTROL.CountCalls.restype = CONTROL.LiveObjects.restype = CONTROL.AllocatedBytes.restype = ctypes.c_size_t


class Driver:
    """The functions of driver_control.cpp as methods."""

    def __init__(self, traits):
        self.handle = ctypes.c_void_p(CONTROL.StartDriver(traits.encode()))

    def __getattr__(self, function):
        return lambda *arguments: getattr(CONTROL, function)(self.handle, *arguments)


@pytest.fixture
def driver(request):
    """The test driver, with the traits of an indirect parameter."""
    gc.collect()  # A device that is still open would keep its traits.
    started = Driver(getattr(request, "param", ""))
    yield started
    violated = started.HasViolations()
    started.StopDriver()
    assert not violated
