#!/usr/bin/env python3
"""Attention in f16 beside cuDNN's, through PyTorch, with 32 heads of 128 on 8.

The sides take turns with a cold L2 cache, and events time them. Speeds above 1 are wins.
"""

import statistics
from functools import partial

import ktune
import torch
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.functional import scaled_dot_product_attention

HEADS, KV_HEADS, D, SAMPLES = 32, 8, 128, 21
CASES = [(1, 2048, 2048), (1, 8192, 8192), (1, 1, 4096), (16, 1, 4096)]  # batch, queries, keys
FLUSH = torch.ones(1 << 26, device="cuda")


def microseconds(call) -> float:
    start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    for _ in range(3):  # which also lets the host get ahead
        FLUSH.sum()
    start.record()
    call()
    end.record()
    end.synchronize()
    return start.elapsed_time(end) * 1e3


device = ktune.Device("gpu0", backend="cuda")
for batch, queries, keys in CASES:
    q, k, v, y = (
        torch.randn(batch, heads, tokens, D, device="cuda", dtype=torch.float16)
        for heads, tokens in [(HEADS, queries), *[(KV_HEADS, keys)] * 2, (HEADS, queries)]
    )
    ours = partial(device.attention, q, k, v, y, causal="end")
    theirs = partial(scaled_dot_product_attention, q, k, v, is_causal=queries > 1, enable_gqa=True)
    with sdpa_kernel(SDPBackend.CUDNN_ATTENTION):
        ours()
        torch.testing.assert_close(y, theirs(), atol=2e-3, rtol=2e-3)
        times = zip(*([microseconds(ours), microseconds(theirs)] for _ in range(SAMPLES)))
    own, peer = map(statistics.median, times)
    print(f"batch {batch}, {queries} by {keys}: {own:.1f} us, cuDNN {peer:.1f}: {peer / own:.2f}")
