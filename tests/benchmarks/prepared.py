#!/usr/bin/env python3
"""Linear layers of 1024 rows in bf16 on the processor, with prepared weights, beside PyTorch.

The sides take warm turns. Speeds above 1 are wins.
"""

import statistics
import time
from functools import partial

import ktune
import torch

ROWS, TURNS, CALLS = 1024, 5, 4
WEIGHTS = [(6144, 4096), (4096, 14336), (11008, 2048), (3072, 1024), (1280, 5120)]


def seconds(call) -> float:
    time.sleep(0.02)  # the other side's threads go idle
    call()
    began = time.perf_counter()
    for _ in range(CALLS):
        call()
    return (time.perf_counter() - began) / CALLS


device, speeds = ktune.Device("cpu0", backend="cpu"), []
for n, k in WEIGHTS:
    x, w, y, expected = (
        torch.randn(shape).bfloat16() for shape in [(ROWS, k), (n, k), (ROWS, n), (ROWS, n)]
    )
    prepared = device.prepare_dense(w.view(torch.uint16).numpy().T, "bf16")
    ours = partial(device.gemm, x, prepared, y)
    theirs = partial(torch.mm, x, w.t(), out=expected)
    times = zip(*([seconds(ours), seconds(theirs)] for _ in range(TURNS)))
    own, peer = map(statistics.median, times)
    torch.testing.assert_close(y, expected, atol=0.01 * k**0.5, rtol=0.01)
    speeds.append(peer / own)
    print(f"{n} by {k}: {own * 1e3:.2f} ms, PyTorch {peer * 1e3:.2f}: {speeds[-1]:.2f}")
print(f"mean {statistics.geometric_mean(speeds):.2f}")
