"""Tensors that stay on the device, on a driver that counts what crosses the bus."""

import numpy as np
import pytest
from harness import Graph, assert_close, dense_layer, on_cpu, on_provider, ort


@pytest.fixture(autouse=True)
def discrete(driver):
    driver.open(b"discrete")


def counter():
    """Adds a small input to a large state."""
    g = Graph()
    state, step = g.input(g.floats(64, 256)), g.input(g.floats(256))
    y = g("Add", state, step)
    return g, state, step, y, on_provider(g.model(y))


def test_a_state_passes_from_run_to_run_without_the_host(driver):
    g, state, step, y, session = counter()
    binding = session.io_binding()
    binding.bind_cpu_input(state, g.feeds[state])
    for run in range(10):
        if run == 5:  # By now each buffer has learned that nobody reads it.
            driver.reset_counts()
        binding.bind_cpu_input(step, g.feeds[step])
        binding.bind_output(y, "gpu")
        session.run_with_iobinding(binding)
        binding.bind_ortvalue_input(state, binding.get_outputs()[0])
    assert driver.copied_bytes() == 5 * g.feeds[step].nbytes
    assert driver.calls(b"clCreateBuffer") == 0
    assert_close(binding.copy_outputs_to_cpu(), [g.feeds[state] + 10 * g.feeds[step]])


def test_an_output_may_be_bound_to_an_input():
    g, state, step, y, session = counter()
    value = ort.OrtValue.ortvalue_from_numpy(g.feeds[state], "gpu")
    binding = session.io_binding()
    binding.bind_ortvalue_input(state, value)
    binding.bind_cpu_input(step, g.feeds[step])
    binding.bind_ortvalue_output(y, value)
    for _ in range(3):
        session.run_with_iobinding(binding)
    assert_close([value.numpy()], [g.feeds[state] + 3 * g.feeds[step]])
    value.update_inplace(g.feeds[state])
    session.run_with_iobinding(binding)
    assert_close([value.numpy()], [g.feeds[state] + g.feeds[step]])


def test_a_tensor_outlives_its_session_and_serves_another_in_part():
    g, state, step, y, session = counter()
    binding = session.io_binding()
    for name, value in g.feeds.items():
        binding.bind_cpu_input(name, value)
    binding.bind_output(y, "gpu")
    session.run_with_iobinding(binding)
    result = ort.OrtValue.ortvalue_from_shape_and_type([64, 256], np.float32, "gpu")
    ort.copy_tensors(binding.get_outputs(), [result])
    del binding, session

    session = counter()[-1]
    binding = session.io_binding()
    binding.bind_ortvalue_input(state, result)
    binding.bind_input(step, "gpu", 0, np.float32, [256], result.data_ptr() + 3 * 256 * 4)
    binding.bind_output(y)
    session.run_with_iobinding(binding)
    first = g.feeds[state] + g.feeds[step]
    assert_close(binding.copy_outputs_to_cpu(), [first + first[3]])


def test_memory_that_is_not_the_providers_is_an_error():
    g, state, step, y, session = counter()
    binding = session.io_binding()
    binding.bind_input(state, "gpu", 0, np.float32, [64, 256], g.feeds[state].ctypes.data)
    binding.bind_cpu_input(step, g.feeds[step])
    binding.bind_output(y)
    with pytest.raises(Exception, match="does not lie in memory that this provider allocated"):
        session.run_with_iobinding(binding)


def test_a_plain_run_is_one_upload_one_download_and_one_wait(driver):
    g, y = dense_layer()
    session = on_provider(g.model(y))
    session.run(None, g.feeds)
    driver.reset_counts()
    got = session.run(None, g.feeds)
    calls = b"clEnqueueWriteBuffer", b"clEnqueueReadBuffer", b"clFinish", b"clCreateBuffer"
    assert [driver.calls(name) for name in calls] == [1, 1, 1, 0]
    assert_close(got, on_cpu(g.model(y)).run(None, g.feeds))


def test_a_cache_grows_on_the_device(driver):
    g = Graph()
    past, token = g.input(g.floats(2, 40, 64), [2, "past", 64]), g.input(g.floats(2, 1, 64))
    present = g("Concat", past, token, axis=1)
    session = on_provider(g.model(present), shapes="past=40..64")
    binding, want = session.io_binding(), g.feeds[past]
    binding.bind_cpu_input(past, want)
    for step in range(20):
        if step == 8:
            driver.reset_counts()
        new = g.floats(2, 1, 64)
        want = np.concatenate([want, new], 1)
        binding.bind_cpu_input(token, new)
        binding.bind_output(present, "gpu")
        session.run_with_iobinding(binding)
        binding.bind_ortvalue_input(past, binding.get_outputs()[0])
    assert driver.copied_bytes() < want.nbytes
    assert driver.calls(b"clCreateBuffer") == 0
    assert_close(binding.copy_outputs_to_cpu(), [want], tolerance=0)


def test_a_large_input_travels_in_chunks(driver):
    g = Graph()
    x = g.input(g.floats(1 << 19))
    session = on_provider(g.model(g("Neg", x)))
    for _ in range(2):
        driver.reset_counts()
        feeds = {x: g.floats(1 << 19)}
        assert_close(session.run(None, feeds), [-feeds[x]], tolerance=0)
        assert driver.calls(b"clEnqueueWriteBuffer") == 4
