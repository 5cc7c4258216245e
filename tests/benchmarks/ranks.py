#!/usr/bin/env python3
"""Times one search under Open MPI on this machine, with scripted devices that sleep instead of
compiling and computing, and estimates how many of them rank 0 could keep busy. The database is in a
temporary folder, so $TMPDIR chooses its disk."""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "cli"))
from cluster import LOOPBACK, MPIRUN

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--build", type=Path, default="build")
parser.add_argument("--ranks", type=int, nargs="+", default=[1, 16])
parser.add_argument("--trials", type=int, default=6400, help="over all the shapes")
parser.add_argument("--shapes", type=int, default=1)
parser.add_argument("--strategy", default="auto")
parser.add_argument("--launch-us", type=int, default=2000, help="a trial has two launches")
parser.add_argument("--compile-ms", type=int, default=400)
parser.add_argument("--jobs", type=int, default=4, help="compiles at once on each rank")
options = parser.parse_args()
PROGRAM = options.build.resolve() / "tests/ktune-mpi-scripted"

SIZES = [16, 32, 64, 128, 256]
MANIFEST = {
    "kernel": "k",
    "source": "k.c",
    "entry": "k",
    "shapes": [{"n": [64 * (i + 1) for i in range(options.shapes)]}],
    "params": {"A": SIZES, "B": SIZES, "C": SIZES, "D": SIZES, "E": "range(1, 9)", "F": "range(8)"},
    # With the shape in the source, no trial finds its compile done already.
    "defines": {
        "US": f"{options.launch_us} + max(A - 64, 64 - A) + max(B - C, C - B) + D // E + F",
        "N": "n",
    },
    "args": [{"name": "y", "type": "f32", "size": 1, "access": "inout"}],
}


def processor_seconds(pid_file):
    """Of a process's own threads, without its workers. 0 unless it is running."""
    try:
        fields = Path(f"/proc/{int(pid_file.read_text())}/stat").read_text().split(")")[-1].split()
    except (OSError, ValueError):
        return 0
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def run_in(folder, ranks, compile_us):
    """Gives the trials, the seconds from mpirun's start to its end, and rank 0's on a processor."""
    (folder / "k.c").write_text("void k(float *y) { y[0] = US + N; }")
    (folder / "k.yaml").write_text(json.dumps(MANIFEST))
    env = dict(os.environ, **LOOPBACK, KTUNE_CACHE_DIR="cache", SCRIPTED_GPU="Sleeping GPU")
    env.update(SCRIPTED_CARDS=str(ranks), SCRIPTED_COMPILE_US=str(compile_us))
    noting_pid = ["sh", "-c", 'echo $$ >pid$OMPI_COMM_WORLD_RANK; exec "$@"', "sh"]
    command = (
        f"run k.yaml --cache warm --strategy {options.strategy} --jobs {options.jobs * ranks}"
        f" --evals {options.trials // options.shapes}"
    )
    words = [*MPIRUN, "-n", str(ranks), *noting_pid, PROGRAM, *command.split()]
    started, busy = time.monotonic(), 0
    with open(folder / "log", "w") as log:
        job = subprocess.Popen(words, cwd=folder, env=env, stdout=log, stderr=log)
        while job.poll() is None:
            busy = max(busy, processor_seconds(folder / "pid0"))
            time.sleep(0.05)
    seconds, output = time.monotonic() - started, (folder / "log").read_text()
    if job.returncode:
        sys.exit(output)
    return int(re.search(r"measured (\d+)", output)[1]), seconds, busy


def run(ranks, compile_us):
    with tempfile.TemporaryDirectory() as folder:
        return run_in(Path(folder), ranks, compile_us)


print("ranks  seconds  trials/s  speed-up  of ideal  rank 0's ms a trial")
alone = None
for ranks in options.ranks:
    trials, seconds, busy = run(ranks, 1000 * options.compile_ms)
    rate = trials / seconds
    alone = alone or rate / ranks
    print(
        f"{ranks:5} {seconds:8.1f} {rate:9.1f} {rate / alone:9.2f} {rate / alone / ranks:9.3f}"
        f" {1e3 * busy / trials:20.2f}",
        flush=True,
    )

trials, seconds, busy = run(options.ranks[-1], 1)
print(
    f"With compiles that take no time: {trials / seconds:.0f} trials/s, at {1e3 * busy / trials:.2f} ms each"
    f" of rank 0's time. So it saturates at {trials / busy:.0f} trials/s, or {trials / busy / alone:.0f} such ranks."
)
