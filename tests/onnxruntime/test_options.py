"""Choosing the provider, its options, and what it writes."""

import subprocess
import sys
from pathlib import Path

import pytest
from harness import NAME, assert_close, check, dense_layer, devices, on_cpu, on_provider, ort


def run_python(code, **environment):
    """In a new process, which has registered the provider."""
    start = f"from harness import *\nos.environ.update({environment!r})\n"
    start += "ort.register_execution_provider_library('clfuse', str(LIBRARY))\n"
    done = subprocess.run(
        [sys.executable, "-B", "-c", start + code], cwd=Path(__file__).parent, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done


def test_each_device_has_an_entry():
    (device,) = devices()
    assert device.ep_metadata["opencl_index"] == "0"
    assert device.ep_metadata["opencl_name"]


def test_the_name_alone_chooses_it(report):
    g, y = dense_layer(rows=64)
    model = g.model(y)
    session = ort.InferenceSession(model.SerializeToString(), providers=[NAME], enable_fallback=False)
    assert_close(session.run(None, g.feeds), on_cpu(model).run(None, g.feeds))
    assert report()["launches"] == 1


def test_without_a_device_it_offers_none_and_says_why(tmp_path):
    done = run_python("print(len(devices()))", OCL_ICD_VENDORS=str(tmp_path))
    assert done.stdout == "0\n"
    assert "offers no device" in done.stderr


def test_a_session_outlives_the_registration_and_the_process_exits_cleanly():
    run_python(
        "g, y = dense_layer()\nsession = check(g, y)\n"
        "ort.unregister_execution_provider_library('clfuse')\nsession.run(None, g.feeds)"
    )


@pytest.mark.parametrize(
    "options, message",
    [
        ({"presicion": "half"}, 'no option "presicion".*tuning_level.*precision'),
        ({"precision": "double"}, "must be one of: exact half"),
        ({"entries": {"ep.context_enable": "1"}}, "writes no EPContext"),
    ],
)
def test_a_bad_option_is_an_error(options, message):
    g, y = dense_layer()
    with pytest.raises(Exception, match=message):
        on_provider(g.model(y), **options)


def test_half_precision_halves_the_weights(report):
    check(*dense_layer())
    exact = report()["weight_bytes"]
    check(*dense_layer(), precision="half", tolerance=2e-3)
    assert report()["weight_bytes"] == exact // 2


def test_the_cache_serves_the_second_session(report, tmp_path):
    check(*dense_layer(), cache_dir=tmp_path)
    assert report()["programs_from_source"] > 0
    check(*dense_layer(), cache_dir=tmp_path)
    assert report()["programs_from_source"] == 0


def test_the_profiler_times_each_launch(report):
    check(*dense_layer(), kernel_profiling_enabled=1)
    (launch,) = report()["subgraphs"][0]["run"]
    assert launch["microseconds"] > 0


def test_tuning_results_are_kept(report, tmp_path):
    check(*dense_layer(), tuning_level=1, tuning_file=tmp_path / "tuning")
    assert report()["tuned_now"] == 1
    check(*dense_layer(), tuning_file=tmp_path / "tuning")
    assert (report()["tuned_now"], len(report()["tuning"])) == (0, 1)
