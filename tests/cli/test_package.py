"""Installs the Python package as users do, and runs tests/python on it."""

import shutil
import subprocess
import sys

import pytest
from conftest import ROOT

pytestmark = pytest.mark.plain_build

PARTS = "backends cmake examples include kernels profiles python runtime tuner"
TESTS = ROOT / "tests/python"


def test_the_wheel_of_a_git_url_works_in_a_clean_environment(tmp_path, need):
    def run(*words, cwd=tmp_path):
        result = subprocess.run(words, cwd=cwd, capture_output=True, text=True, timeout=900)
        assert result.returncode == 0, result.stdout + result.stderr

    need("opencl")
    need("vulkan")
    source, python = tmp_path / "source", tmp_path / "venv/bin/python"
    for part in PARTS.split():
        shutil.copytree(ROOT / part, source / part)
    for part in ("CMakeLists.txt", "LICENSE", "README.md", "pyproject.toml"):
        shutil.copy(ROOT / part, source)
    identity = "-c user.name=test -c user.email=test@localhost"
    run("sh", "-c", f"git init -q && git add . && git {identity} commit -qm all", cwd=source)
    run(sys.executable, "-m", "venv", "venv")
    unoptimised = "--config-settings=cmake.build-type=None"
    run(python, "-m", "pip", "wheel", "--no-deps", unoptimised, f"git+{source.as_uri()}")
    shutil.rmtree(source)
    run(
        python,
        "-m",
        "pip",
        "install",
        *tmp_path.glob("ktune-*.whl"),
        "-r",
        TESTS / "requirements.txt",
    )
    run(python, "-B", "-m", "pytest", "-q", "-p", "no:cacheprovider", "-ra", "--durations=8", TESTS)
