"""The installed package's calls. tests/cli/test_package.py installs it, and runs these."""

import itertools
import sys
from concurrent.futures import ThreadPoolExecutor

import ktune
import numpy as np
import pytest
from numpy.testing import assert_allclose

RANDOM = np.random.default_rng(1)


def draw(*shape, dtype=np.float32):
    return RANDOM.uniform(0.5, 2, shape).astype(dtype)


@pytest.fixture(scope="module")
def cpu():
    return ktune.Device("cpu0", backend="cpu")


@pytest.mark.parametrize("dtype, result", [("f4", "f4"), ("f8", "f8"), ("f2", "f4")])
def test_matmul_takes_views(cpu, dtype, result):
    a, b = draw(2, 9, 14, dtype=dtype)[:, 1:, ::2], draw(5, 7, dtype=dtype).T
    whole = draw(2, 8, 6, dtype=result)
    expected = whole.copy()
    expected[..., 1:] = 2 * (a.astype(float) @ b) + 3 * whole[..., 1:]
    cpu.matmul(a, b, whole[..., 1:], alpha=2, beta=3)
    assert_allclose(whole, expected, rtol=1e-5)


@pytest.mark.parametrize("m, n, k", [(5, 6, 7), (1, 6, 7), (5, 1, 7), (5, 6, 1)])
def test_gemm_takes_transposed_and_padded_views_and_an_epilogue(cpu, m, n, k):
    def views(rows, columns):
        padded, turned = draw(rows, columns + 2), draw(columns, rows + 3)
        return draw(rows, columns), padded[:, :columns], turned[:, :rows].T

    for a, b in itertools.product(views(m, k), views(k, n)):
        bias, out = -3 * k * draw(n), draw(m, n + 1)[:, :n]
        expected = np.maximum(2 * a @ b + bias + out, 0)
        cpu.gemm(a, b, out, alpha=2, bias=bias, residual=out, activation="relu")
        assert_allclose(out, expected, atol=1e-4)


def test_batchnorm_trains(cpu):
    x, out, (scale, bias, mean, variance) = draw(5, 3), draw(5, 3), draw(4, 3)
    expected = 0.75 * mean + 0.25 * x.mean(0), 0.75 * variance + 0.25 * x.var(0)
    running = {"running_mean": mean, "running_variance": variance}
    cpu.batchnorm(x, scale, bias, mean, variance, out, training=True, momentum=0.75, **running)
    assert_allclose(out, (x - x.mean(0)) / np.sqrt(x.var(0) + 1e-5) * scale + bias, atol=1e-4)
    assert_allclose((mean, variance), expected, rtol=1e-5)


def test_the_layers(cpu):
    x, row, out = draw(2, 3, 4), draw(4), draw(2, 3, 4)
    for call, expected in [
        (cpu.add, x + row),
        (cpu.sub, x - row),
        (cpu.mul, x * row),
        (cpu.div, x / row),
    ]:
        call(x, row, out)
        assert_allclose(out, expected, rtol=1e-6)
    cpu.relu(x - 1, out)
    assert_allclose(out, np.maximum(x - 1, 0))
    cpu.softmax(x, out, 1)
    assert_allclose(out, np.exp(x) / np.exp(x).sum(1, keepdims=True), rtol=1e-5)
    vectors = draw(4, 3)
    cpu.batchnorm(x, *vectors, out, epsilon=0.5)
    scale, bias, mean, variance = vectors[..., None]
    assert_allclose(out, (x - mean) / np.sqrt(variance + 0.5) * scale + bias, atol=1e-5)
    for axes in [None, (), (0, -1)]:
        for call, function in [(cpu.sum, np.sum), (cpu.mean, np.mean)]:
            expected = function(x, axes, keepdims=True)
            out = np.empty_like(expected)
            call(x, out, axes, keep_axes=True)
            assert_allclose(out, expected, rtol=1e-5)


def test_conv2d_with_its_epilogue(cpu):
    x, w, bias, out = draw(2, 3, 6, 7) - 1.2, draw(4, 3, 2, 3), draw(4), draw(2, 4, 3, 7)
    padded = np.pad(x, [(0, 0), (0, 0), (1, 0), (0, 2)])
    windows = np.lib.stride_tricks.sliding_window_view(padded, (2, 3), (2, 3))[:, :, ::2]
    expected = np.maximum(np.einsum("ncpqrs,kcrs->nkpq", windows, w) + bias[:, None, None] + out, 0)
    cpu.conv2d(
        x, w, out, bias=bias, residual=out, pads=(1, 0, 0, 2), strides=(2, 1), activation="relu"
    )
    assert_allclose(out, expected, atol=1e-4)


@pytest.mark.parametrize("backend", ["cpu", "opencl", "vulkan"])
def test_a_kernel_runs_by_name(backend):
    a, b, c = draw(3, 4), draw(4, 5), draw(3, 5)
    device = ktune.Device("cpu0", backend=backend)
    device.prepare("gemm", "m=3 n=5 k=4", dtype="f32")
    device.run("gemm", {"m": 3, "n": 5, "k": 4}, {"a": a, "b": b, "c": c, "alpha": 2})
    assert_allclose(c, 2 * a @ b, rtol=1e-5)


def test_bad_arguments_are_named_and_nothing_is_written(cpu):
    a, out = draw(4, 4), np.zeros((4, 4), np.float32)
    image, y = a.reshape(1, 1, 4, 4), out.reshape(1, 1, 4, 4)
    frozen = np.broadcast_to(out, out.shape)
    references = sys.getrefcount(a)

    def gemm(**args):
        cpu.run("gemm", {"m": 4, "n": 4, "k": 4}, {"a": a, "b": a, "c": out, **args})

    for message, call in {
        "'b' is of f64, and must be of f32": lambda: cpu.matmul(a, a.astype(float), out),
        "type that ktune lacks": lambda: cpu.relu(a.astype(complex), out),
        "'out' is read-only": lambda: cpu.add(a, a, frozen),
        "stride": lambda: cpu.relu(a[::-1], out),
        r"\[3": lambda: cpu.matmul(a, a[:3], out),
        r"'b' must be a matrix of \[4, 4": lambda: cpu.gemm(a, a[:3], out),
        "rows of 'out' must have no gaps": lambda: cpu.gemm(a, a, out.T),
        "columns of 'a' must": lambda: cpu.gemm(np.broadcast_to(a[0], a.shape), a, out),
        "'bias' must have 1 elements": lambda: cpu.conv2d(image, draw(1, 1, 1, 1), y, bias=a),
        "'residual' must be laid out": lambda: cpu.conv2d(image, draw(1, 1, 1, 1), y, residual=a),
        "'b' has 12 elements, and these sizes need 16": lambda: gemm(b=a[:3]),
        "'b' must be row-major": lambda: gemm(b=a.T),
        "no argument 'gamma'": lambda: gemm(gamma=1),
        "needs the array 'a'": lambda: cpu.run("gemm", {"m": 4, "n": 4, "k": 4}, {}),
        "has streams": lambda: cpu.relu(a, out, stream=7),
        "must be a ktune.Tensor": lambda: ktune.Device("cpu0", backend="opencl").relu(a, out),
    }.items():
        with pytest.raises(ktune.Error, match=message) as caught:
            call()
        assert caught.value.status is ktune.Status.INVALID
    del caught
    assert not out.any() and sys.getrefcount(a) == references
    with pytest.raises(ktune.Error) as caught:
        ktune.Device("cpu0", table="missing.table")
    assert caught.value.status is ktune.Status.BAD_TABLE


def test_threads_share_a_device(cpu):
    def multiply(size):
        a, out = draw(size, size), draw(size, size)
        cpu.matmul(a, a, out)
        return np.allclose(out, a @ a)

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(multiply, range(40)))
