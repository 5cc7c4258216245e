"""Dense weights that are prepared once, against NumPy."""

import ktune
import numpy as np
import pytest
from conftest import result
from numpy.testing import assert_allclose, assert_array_equal

RANDOM = np.random.default_rng(4)


def whole(*shape):
    """Small enough that every sum is exact, after Winograd's transform too."""
    return RANDOM.integers(-4, 5, shape).astype(np.float32)


def convolved(x, w, stride):
    padded = np.pad(x.astype(float), [(0, 0), (0, 0), (1, 1), (1, 1)])
    windows = np.lib.stride_tricks.sliding_window_view(padded, w.shape[2:], (2, 3))
    return np.einsum("ncpqrs,kcrs->nkpq", windows[:, :, ::stride, ::stride], w)


def convolve(device, x, filters, shape, **options):
    n, k, p, q = shape
    images = device.upload(x.transpose(0, 2, 3, 1)).transpose(0, 3, 1, 2)
    out = device.empty((n, p, q, k)).transpose(0, 3, 1, 2)
    device.conv2d(images, filters, out, pads=(1, 1, 1, 1), **options)
    return out.numpy()


@pytest.mark.parametrize("dtype", ["f32", "bf16"])
def test_a_prepared_matrix_gives_the_same_product(device, dtype):
    def stored(x):
        return (x.view(np.uint32) >> 16).astype(np.uint16) if dtype == "bf16" else x

    a, b = whole(35, 77), whole(77, 50)
    inputs = device.upload(stored(a), dtype), device.prepare_dense(stored(b), dtype)
    assert_array_equal(
        result(device, device.gemm, inputs, (35, 50), activation="relu"), (a @ b).clip(0)
    )
    assert not result(device, device.gemm, inputs, (35, 50), alpha=0).any()


@pytest.mark.parametrize("stride, winograd", [(2, False), (1, True)])
def test_prepared_filters_give_the_same_images(device, stride, winograd):
    x, w = whole(2, 19, 7, 10), whole(35, 19, 3, 3)
    expected, filters = convolved(x, w, stride), device.prepare_dense(w, winograd=winograd)
    got = convolve(device, x, filters, expected.shape, strides=(stride, stride))
    assert_array_equal(got, expected)


def test_winograd_is_as_accurate_and_spreads_no_nan_past_a_window():
    device = ktune.Device("cpu0", backend="cpu")
    x, w = (RANDOM.standard_normal(s, np.float32) for s in [(1, 64, 9, 9), (48, 64, 3, 3)])
    x[0, 5, 4, 3] = np.nan
    expected, filters = convolved(x, w, 1), device.prepare_dense(w, winograd=True)
    assert_allclose(convolve(device, x, filters, expected.shape), expected, 0, 1e-4)
    with pytest.raises(ktune.Error, match="allow no stride"):
        convolve(device, x, filters, (1, 48, 5, 5), strides=(2, 2))
    with pytest.raises(ktune.Error, match=r"filters of \[k, 3, 3, c\]"):
        device.prepare_dense(whole(16, 16, 5, 5), winograd=True)
    with pytest.raises(ktune.Error, match="rank 3"):
        device.prepare_dense(whole(16, 16, 5))
    with pytest.raises(ktune.Error, match="weights of i8 can't be prepared"):
        device.prepare_dense(np.ones((16, 16), np.int8))
    with pytest.raises(ktune.Error, match="only gemm's b"):
        device.matmul(x[0, 0], filters, x[0, 1])
    with pytest.raises(ktune.Error, match="'tanh' is none of None, 'relu'"):
        convolve(device, x, filters, expected.shape, activation="tanh")
