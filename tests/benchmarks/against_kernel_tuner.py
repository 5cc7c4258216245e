#!/usr/bin/env python3
"""Checked configs a second, for ktune and for Kernel Tuner, on one CUDA kernel and space.

ktune takes the whole space, and its time includes starting, the final and the thorough check. Kernel
Tuner takes a random sample through each of its NVRTC backends, after one config that warms it up.
Both compare with NumPy's product, time with warm caches, and begin with no compiled kernel on disk.
"""

import os
import tempfile
import time
from pathlib import Path

FOLDER = tempfile.TemporaryDirectory()
for variable in ("KTUNE_CACHE_DIR", "CUDA_CACHE_PATH", "CUPY_CACHE_DIR"):
    os.environ[variable] = f"{FOLDER.name}/{variable}"

import kernel_tuner  # noqa: E402
import ktune  # noqa: E402
import numpy as np  # noqa: E402

N, SAMPLE = 1024, 60
SOURCE = Path(__file__).with_name("product.cu").read_text()
PARAMS = {
    "block_size_x": [8, 16, 32, 64],
    "block_size_y": [2, 4, 8, 16],
    "ROWS": [1, 2, 4, 8],
    "COLUMNS": [1, 2, 4, 8],
    "DEPTH": [4, 8, 16, 32],
}
CONSTRAINTS = [
    "64 <= block_size_x * block_size_y <= 256",
    "(block_size_y * ROWS + block_size_x * COLUMNS) * DEPTH <= 8192",
]
A, B = np.random.default_rng(0).random((2, N, N), np.float32)
ARGS = {"n": np.int32(N), "a": A, "b": B, "c": np.zeros_like(A)}
ANSWER = (A.astype(np.float64) @ B).astype(np.float32)


def by_ktune():
    tuned = ktune.tune(
        "product", SOURCE, ARGS, PARAMS, language="cuda", outputs=["c"], constraints=CONSTRAINTS,
        workgroup=["block_size_x", "block_size_y"],
        groups=["ceil(n / (block_size_x * COLUMNS))", "ceil(n / (block_size_y * ROWS))"],
        reference=lambda n, a, b, c: a.astype(np.float64) @ b,
        strategy="exhaustive", cache="warm", db=f"{FOLDER.name}/ktune.db",
    )  # fmt: skip
    return sum(trial["status"] == "ok" for trial in tuned.trials)


def by_kernel_tuner(backend, count):
    results, _ = kernel_tuner.tune_kernel(
        "product", SOURCE, (N, N), list(ARGS.values()), PARAMS, restrictions=CONSTRAINTS,
        grid_div_x=["block_size_x", "COLUMNS"], grid_div_y=["block_size_y", "ROWS"],
        answer=[None, None, None, ANSWER], atol=1e-2, lang=backend, quiet=True,
        strategy="random_sample", strategy_options={"max_fevals": count},
    )  # fmt: skip
    return len(results)


def report(name, tune, *args):
    began = time.perf_counter()
    count = tune(*args)
    seconds = time.perf_counter() - began
    print(f"{name}: {count} configs in {seconds:.1f} s, {count / seconds:.1f} a second")


report("ktune", by_ktune)
for backend in ("nvcuda", "cupy"):
    by_kernel_tuner(backend, 1)
    report(f"Kernel Tuner through {backend}", by_kernel_tuner, backend, SAMPLE)
