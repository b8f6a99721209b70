import re
import shlex
import shutil
import sys

import models
import readme

SOURCE = readme.README.parent


def test_the_readmes_snippets_run_on_opencl(clfuse, build, tmp_path, monkeypatch):
    package = shutil.copytree(SOURCE / "python/clfuse", tmp_path / "site/clfuse")
    for name in "clfuse", "libclfuse_delegate.so", "libonnxruntime_ep_clfuse.so":
        (package / name).symlink_to(build / name)
    monkeypatch.setenv("PYTHONPATH", str(package.parent))
    models.convolutions_onnx("model.onnx")
    models.convolutions_tflite("model.tflite")
    readme.main(sys.executable, [sys.executable, "-B", "-m", "clfuse"])


def test_a_script_runs_each_other_line_of_the_readme():
    scripts = "".join((SOURCE / "scripts" / name).read_text() for name in ("test-fresh", "test-wheel"))
    for words in readme.shell_lines():
        assert words[0] == "clfuse" or shlex.join(words) in scripts


def test_every_link_leads_to_a_file_and_a_heading():
    broken = []
    for page in [readme.README, *SOURCE.glob("docs/*.md")]:
        for path, anchor in re.findall(r"\]\((?!http)([^)# ]*)#?([^) ]*)\)", page.read_text()):
            target = page.parent / path if path else page
            headings = (
                re.findall("^#+ (.*)", target.read_text(), re.MULTILINE) if anchor and target.exists() else []
            )
            anchors = [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
            if not target.exists() or (anchor and anchor not in anchors):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert not broken


def test_the_manual_names_every_option_of_the_command(clfuse):
    helps = "".join(clfuse(f"{name} --help").stdout for name in ("run", "check", "bench", "explain", "tune"))
    manual = "".join(page.read_text() for page in SOURCE.glob("docs/*.md"))
    assert {flag for flag in re.findall(r"--[a-z0-9-]+", helps) if flag not in manual} <= {
        "--help",
        "--deviation",
    }
