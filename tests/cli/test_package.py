"""Installs the Python package as users do, and runs tests/python on it."""

import shutil
import subprocess
import sys

import pytest
from conftest import QUICK_BUILD, ROOT

pytestmark = [pytest.mark.plain_build, pytest.mark.untimed, pytest.mark.slow]

PARTS = "backends cmake examples include kernels profiles python runtime tuner"
TESTS = ROOT / "tests/python"


def run(*words, cwd):
    result = subprocess.run(words, cwd=cwd, capture_output=True, text=True, timeout=1500)
    assert result.returncode == 0, result.stdout + result.stderr


def install(folder):
    source, pip = folder / "source", [folder / "venv/bin/python", "-m", "pip"]
    for part in PARTS.split():
        shutil.copytree(ROOT / part, source / part)
    for part in ("CMakeLists.txt", "LICENSE", "README.md", "pyproject.toml"):
        shutil.copy(ROOT / part, source)
    identity = "-c user.name=test -c user.email=test@localhost"
    run("sh", "-c", f"git init -q && git add . && git {identity} commit -qm all", cwd=source)
    run(sys.executable, "-m", "venv", "venv", cwd=folder)
    quick = [f"--config-settings=cmake.define.{setting}" for setting in QUICK_BUILD]
    quick.append("--config-settings=cmake.build-type=None")
    run(*pip, "wheel", "--no-deps", *quick, f"git+{source.as_uri()}", cwd=folder)
    shutil.rmtree(source)
    run(*pip, "install", *folder.glob("ktune-*.whl"), "-r", TESTS / "requirements.txt", cwd=folder)


def test_a_git_url_gives_a_wheel_that_works_in_a_clean_environment(tmp_path, need):
    need("opencl")
    need("vulkan")
    install(tmp_path)
    installed = tmp_path / "venv/bin"
    run(installed / "ktune", "--help", cwd=tmp_path)
    options = "-q -p no:cacheprovider -ra --durations=8".split()
    # PoCL runs these from the same sources, and compiles them sooner than lavapipe.
    options += ["-k", "not (cpu0-vulkan and (test_layers or test_onnx_cases))"]
    run(installed / "python", "-B", "-m", "pytest", *options, TESTS, cwd=tmp_path)
