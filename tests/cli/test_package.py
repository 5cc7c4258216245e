"""Installs the Python package as users do, and runs tests/python on it."""

import fcntl
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import ROOT

pytestmark = pytest.mark.plain_build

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
    unoptimised = "--config-settings=cmake.build-type=None"
    run(*pip, "wheel", "--no-deps", unoptimised, f"git+{source.as_uri()}", cwd=folder)
    shutil.rmtree(source)
    run(*pip, "install", *folder.glob("ktune-*.whl"), "-r", TESTS / "requirements.txt", cwd=folder)


@pytest.fixture
def installed(tmp_path):
    """The programs of a clean environment. scripts/test has its two runs of pytest share one."""
    folder = Path(os.environ.get("WHEEL_FOLDER", tmp_path))
    with open(folder / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "venv").exists():
            install(folder)
    return folder / "venv/bin"


@pytest.mark.untimed
def test_a_git_url_gives_a_wheel_with_the_program(installed, tmp_path):
    run(installed / "ktune", "--help", cwd=tmp_path)


def test_the_wheel_works_in_a_clean_environment(installed, tmp_path, need):
    need("opencl")
    need("vulkan")
    options = "-q -p no:cacheprovider -ra --durations=8".split()
    run(installed / "python", "-B", "-m", "pytest", *options, TESTS, cwd=tmp_path)
