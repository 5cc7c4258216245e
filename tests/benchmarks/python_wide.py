"""The scoreboard through Python: each call on `cpu` beside PyTorch's, at shapes that a seed draws.

    python_wide.py SEED [CALL]...

The sides take warm turns on the same tensors, and the results are compared. Above 1 is a win.
"""

import random
import statistics
import sys
import time
from functools import partial

import ktune
import torch
from torch.nn import functional as nn

device = ktune.Device("cpu0", backend="cpu")
draw = random.Random()
LAYOUTS = {"nchw": torch.contiguous_format, "nhwc": torch.channels_last}


def size(least, most, unit=1):
    return unit * max(round(least * (most / least) ** draw.random() / unit), 1)


# A case gives its shape in words, PyTorch's call, and ours as a function of its output.
def linear(rand):
    x, w = rand(size(1, 512), k := size(256, 4096, 64)), rand(size(256, 4096, 64), k)
    return (*x.shape, len(w)), partial(nn.linear, x, w), partial(device.gemm, x, w.T)


def batched(rand):
    a = rand(batch := size(4, 64), size(1, 256), k := size(16, 256))
    b = rand(batch, k, size(16, 256))
    return (*a.shape, b.shape[2]), partial(torch.bmm, a, b), partial(device.matmul, a, b)


def images(rand, channels):
    layout, side = draw.choice(list(LAYOUTS)), size(7, min(112, 8192 // channels))
    return layout, rand(size(1, 8), channels, side, side).contiguous(memory_format=LAYOUTS[layout])


def conv2d(rand, depthwise=False):
    layout, x = images(rand, c := size(16, 512, 16))
    r, stride = draw.choice((3, 5) if depthwise else (1, 3)), draw.choice((1, 1, 2))
    k, groups = (c, c) if depthwise else (size(16, 512, 16), 1)
    w = rand(k, c // groups, r, r).contiguous(memory_format=LAYOUTS[layout])
    window = {"pads": (r // 2,) * 4, "strides": (stride, stride), "groups": groups}
    theirs = partial(nn.conv2d, x, w, None, stride, r // 2, 1, groups)
    return (layout, *x.shape, k, r, stride), theirs, partial(device.conv2d, x, w, **window)


def pool(rand, ours, theirs):
    (layout, x), r = images(rand, size(16, 256)), draw.choice((2, 3))
    call = partial(ours, x, window=(r, r), strides=(2, 2))
    return (layout, *x.shape, r), partial(theirs, x, r, 2), call


def batchnorm(rand):
    layout, x = images(rand, c := size(16, 256))
    scale, bias, mean, variance = rand(4, c).float().abs() + 1
    theirs = partial(nn.batch_norm, x, mean, variance, scale, bias)
    return (layout, *x.shape), theirs, partial(device.batchnorm, x, scale, bias, mean, variance)


def attention(rand, is_prompt):
    heads, d = size(4, 32, 4), draw.choice((64, 128))
    tokens = size(32, 1024) if is_prompt else size(128, 8192)
    q = rand(1, heads, tokens if is_prompt else 1, d)
    k, v = rand(2, 1, heads // draw.choice((1, 4)), tokens, d)
    theirs = partial(nn.scaled_dot_product_attention, q, k, v, is_causal=is_prompt, enable_gqa=True)
    return (heads, *k.shape[1:]), theirs, partial(device.attention, q, k, v, causal="end")


def along_rows(rand, ours, theirs):
    x = rand(size(1, 2048), size(16, 8192))
    return x.shape, partial(theirs, x), partial(ours, x)


def norm(rand, ours, theirs):
    x = rand(size(1, 2048), n := size(256, 8192))
    scale = rand(n)
    return x.shape, partial(theirs, x, (n,), scale, eps=1e-5), partial(ours, x, scale=scale)


def along_axis(rand, ours, theirs):
    x, axis = rand(size(2, 128), size(2, 512), size(2, 128)), draw.randrange(3)
    return (*x.shape, axis), partial(theirs, x, axis), lambda out: ours(x, out, axis)


def add(rand):
    a = rand(size(1, 2048), n := size(16, 4096))
    b = draw.choice((rand(*a.shape), rand(n), rand(n, len(a)).T))
    return (*a.shape, b.stride()), partial(torch.add, a, b), partial(device.add, a, b)


CASES = {
    "linear": linear,
    "batched": batched,
    "conv2d": conv2d,
    "depthwise": partial(conv2d, depthwise=True),
    "max_pool": partial(pool, ours=device.max_pool, theirs=nn.max_pool2d),
    "average_pool": partial(pool, ours=device.average_pool, theirs=nn.avg_pool2d),
    "batchnorm": batchnorm,
    "prompt": partial(attention, is_prompt=True),
    "token": partial(attention, is_prompt=False),
    "gelu": partial(along_rows, ours=device.gelu, theirs=nn.gelu),
    "silu": partial(along_rows, ours=device.silu, theirs=nn.silu),
    "rms_norm": partial(norm, ours=device.rms_norm, theirs=nn.rms_norm),
    "layer_norm": partial(norm, ours=device.layer_norm, theirs=nn.layer_norm),
    "softmax": partial(along_axis, ours=device.softmax, theirs=torch.softmax),
    "sum": partial(along_axis, ours=lambda x, y, axis: device.sum(x, y, [axis]), theirs=torch.sum),
    "add": add,
}


def microseconds(*calls):
    turns = [[] for _ in calls]
    for _ in range(3):
        for call, own in zip(calls, turns, strict=True):
            time.sleep(0.02)  # the other side's threads go idle
            call()
            began, count = time.perf_counter(), 0
            while not count or time.perf_counter() - began < 0.01:
                call()
                count += 1
            own.append((time.perf_counter() - began) / count * 1e6)
    return map(statistics.median, turns)


def score(name, dtype):
    shape, theirs, ours = CASES[name](lambda *sizes: torch.randn(*sizes, dtype=dtype))
    expected = theirs()
    ours(out := torch.empty_like(expected))
    error = (out.double() - expected.double()).norm() / expected.double().norm()
    assert error < (1e-4 if dtype == torch.float32 else 2e-2), (name, dtype, shape, error)
    own_us, their_us = microseconds(partial(ours, out), theirs)
    return their_us / own_us, f"{name} in {dtype} at {tuple(shape)}: {own_us:.1f} us"


scores = []
for name in sys.argv[2:] or CASES:
    for dtype in (torch.float32, torch.bfloat16):
        draw.seed(f"{sys.argv[1]} {name}")
        scores += (some := [score(name, dtype) for _ in range(6)])
        mean = statistics.geometric_mean(speed for speed, _ in some)
        print(f"{name:13}{dtype!s:15} mean {mean:5.2f}, worst {min(some)[0]:5.2f}", flush=True)
mean = statistics.geometric_mean(speed for speed, _ in scores)
print(f"\n{mean:.2f} is the mean of {len(scores)} shapes. The worst:")
for speed, case in sorted(scores)[:10]:
    print(f"{speed:6.2f}  {case}")
