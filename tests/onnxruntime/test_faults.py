"""Each call of the driver fails in turn. That is an error or has no effect, and nothing leaks."""

import gc

import pytest
from harness import assert_close, check, dense_layer, on_cpu, on_provider

OUT_OF_RESOURCES = -5
LOAD_CALLS = b"""clCreateContext clCreateCommandQueue clCreateBuffer clBuildProgram clCreateKernel
    clSetKernelArg clEnqueueWriteBuffer clEnqueueNDRangeKernel clFinish""".split()


@pytest.mark.parametrize("function", LOAD_CALLS)
def test_a_failing_call_in_a_load(driver, function):
    g, y = dense_layer()
    check(g, y)
    gc.collect()
    before = driver.live_objects()
    driver.fail(function, OUT_OF_RESOURCES, 0, 1000)
    with pytest.raises(Exception, match="CL_OUT_OF_RESOURCES"):
        on_provider(g.model(y))
    driver.fail(b"", 0, 0, 0)
    gc.collect()
    assert driver.live_objects() == before


@pytest.mark.parametrize("transfer", ["mapped", "staged"])
def test_each_failing_call_in_a_run(driver, transfer):
    g, y = dense_layer()
    session, cpu = check(g, y, transfer=transfer), on_cpu(g.model(y))
    driver.reset_counts()
    session.run(None, g.feeds)
    errors = []
    for skip in range(driver.calls(b"")):
        feeds = {g.inputs[0].name: g.floats(4, 256)}
        driver.fail(b"", OUT_OF_RESOURCES, skip, 1)
        try:
            got = session.run(None, feeds)
        except Exception as error:
            errors.append(str(error))
            got = session.run(None, feeds)
        driver.fail(b"", 0, 0, 0)
        assert_close(got, cpu.run(None, feeds))
    assert len(errors) >= 3
    assert all("CL_OUT_OF_RESOURCES" in error for error in errors)


def test_a_launch_that_dies_on_the_device(driver):
    g, y = dense_layer()
    session = check(g, y)
    driver.kill_launch(OUT_OF_RESOURCES, 0)
    with pytest.raises(Exception, match="CL_OUT_OF_RESOURCES"):
        session.run(None, g.feeds)
