"""The delegate's options, its life, and what it does when things fail."""

import ctypes
import gc
import itertools
from concurrent.futures import ThreadPoolExecutor

import pytest
from builder import ABSENT, I64, Graph, serialize
from judge import LIBRARY, Pair, distance, litert, load, run

OUT_OF_RESOURCES = -5


def dense(detour=False):
    g = Graph()
    y = g.op("FULLY_CONNECTED", g.input([2, 16]), g.weights([8, 16]), ABSENT, FullyConnected={})
    if detour:
        g.on_host(y, [2, 8])
    return g


def matches(got, want):
    return all(distance(got[tensor], want[tensor]) <= 1 for tensor in want)


def test_every_option_of_arm_nn_is_accepted(tmp_path):
    without_effect = """
        gpu-enable-profiling enable-internal-profiling internal-profiling-detail memory-import
        dynamic-backends-path gpu-mlgo-tuning-file number-of-threads debug-data infer-output-shape
        serialize-to-dot allow-expanded-dims enable-external-profiling timeline-profiling
        outgoing-capture-file incoming-capture-file file-only-external-profiling counter-capture-period
        profiling-file-format
    """.split()
    options = dict.fromkeys(without_effect, 1) | {
        "backends": "CpuAcc,GpuAcc",
        "logging-severity": "fatal",
        "enable-fast-math": False,
        "reduce-fp32-to-fp16": "0",
        "gpu-tuning-level": 0,
        "gpu-tuning-file": tmp_path / "tuning",
        "gpu-kernel-profiling-enabled": True,
        "save-cached-network": "TRUE",
        "cached-network-filepath": tmp_path / "programs",
        "disable-tflite-runtime-fallback": 1,
    }
    Pair(dense(), options=options).check()
    assert (tmp_path / "programs").stat().st_size > 0


@pytest.mark.parametrize("options", [{"reduce-fp32-to-fp16": True}, {"precision": "half"}])
def test_half_precision(options):
    g = dense()
    pair = Pair(g, options=options)
    (got,), (want,) = (run(host, g.samples).values() for host in (pair.ours, pair.theirs))
    assert 1 < distance(got, want) < 300


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"speed": "high"}, 'there is no option "speed"'),
        ({"gpu-tuning-level": 9}, "gpu-tuning-level: .* from 0 to 3"),
        ({"reduce-fp32-to-fp16": "%s"}, 'is "%s", and must be true or false'),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(ValueError, match=message):
        litert.load_delegate(LIBRARY, options)


def test_a_bad_option_without_a_callback_fails_the_interpreter():
    """As under TfLiteExternalDelegateCreate, which crashes on a null delegate."""
    library = ctypes.CDLL(LIBRARY)
    library.tflite_plugin_create_delegate.restype = ctypes.c_void_p
    keys, values = ((ctypes.c_char_p * 1)(text) for text in (b"speed", b"high"))
    handle = library.tflite_plugin_create_delegate(keys, values, ctypes.c_size_t(1), None)
    delegate = type("Handle", (), {"_get_native_delegate_pointer": lambda _: handle})()
    with pytest.raises(RuntimeError, match='there is no option "speed"'):
        load(serialize(dense()), delegate)
    library.tflite_plugin_destroy_delegate(ctypes.c_void_p(handle))


def test_the_log_tells_what_was_taken(capfd):
    Pair(dense(detour=True), options={"logging-severity": "info"})
    log = capfd.readouterr().err
    assert "took 1 of the 3 nodes" in log and "declined CAST: node 1: output 0 has the type number 11" in log


def test_disabled_fallback():
    with pytest.raises(RuntimeError, match=r"falling back is disabled, and node 1 \(CAST\)"):
        Pair(dense(detour=True), options={"disable-tflite-runtime-fallback": True})


@pytest.mark.parametrize(
    ("options", "reason"),
    [({"device": "no such thing"}, "no such thing"), ({"backends": "CpuAcc"}, "only CPUs")],
)
def test_without_a_device_nothing_is_claimed(options, reason, capfd):
    g = dense()
    pair = Pair(g, options=options)
    assert reason in capfd.readouterr().err and reason in pair.report["no_device_reason"]
    assert matches(run(pair.ours, g.samples), run(pair.theirs, g.samples))
    assert [node["op_name"] for node in pair.ours._get_ops_details()] == ["FULLY_CONNECTED"]


@pytest.mark.parametrize("driver", ["poor"], indirect=True)
def test_a_device_without_64_bit_integers(driver):
    driver.SetExtensions(b"cl_khr_byte_addressable_store")
    g = Graph()
    g.op("RESHAPE", g.input([2, 3]), [3, 2])
    g.op("NEG", g.input([4], I64))
    Pair(g).check(declined=["NEG"])


def test_interpreters_on_threads_share_a_delegate(driver):
    g = dense(detour=True)
    model, delegate = serialize(g), litert.load_delegate(LIBRARY)
    samples = [{tensor: g.noise([2, 16]) for tensor in g.samples} for _ in range(20)]
    expected = [run(load(model), sample) for sample in samples]

    def work(_):
        interpreter = load(model, delegate)
        return all(
            matches(run(interpreter, sample), want) for sample, want in zip(samples, expected, strict=True)
        )

    with ThreadPoolExecutor(4) as threads:
        assert all(threads.map(work, range(4)))
    assert driver.Calls(b"clEnqueueNDRangeKernel") >= 4 * len(samples)


@pytest.mark.parametrize("driver", ["", "discrete"], indirect=True)
def test_each_call_of_the_driver_may_fail(driver):
    """It ends in our error or the right result. Afterwards the delegate works, and nothing has leaked."""
    g = dense()
    model = serialize(g)
    want = run(load(model), g.samples)
    objects = driver.LiveObjects()
    delegate = litert.load_delegate(LIBRARY, {"log_level": "off"})
    run(load(model, delegate), g.samples)
    errors = 0
    for call in itertools.count():
        driver.Fail(b"", OUT_OF_RESOURCES, call, 1)
        try:
            assert matches(run(load(model, delegate), g.samples), want)
        except RuntimeError as error:
            assert "clfuse: " in str(error) and "CL_OUT_OF_RESOURCES" in str(error)
            errors += 1
        if not driver.HasFailed():
            break
    assert errors > 10
    del delegate
    gc.collect()
    assert driver.LiveObjects() == objects
