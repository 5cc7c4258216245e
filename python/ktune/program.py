"""The `ktune` program. Its references run in this interpreter's environment."""

import os
import subprocess
import sys
from pathlib import Path

from .errors import Error

PROGRAM = Path(__file__).with_name("bin") / "ktune"


def main() -> None:
    os.execve(PROGRAM, ["ktune", *sys.argv[1:]], {"PYTHON": sys.executable, **os.environ})


def run(*args: object) -> subprocess.CompletedProcess[str]:
    path = os.pathsep.join(os.path.abspath(folder) for folder in sys.path)
    result = subprocess.run(
        [PROGRAM, *map(str, args)],
        env={**os.environ, "PYTHON": sys.executable, "PYTHONPATH": path},
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    if result.returncode != 0:
        raise Error(result.stderr.strip())
    return result
