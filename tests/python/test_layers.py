"""What neither ONNX's cases nor the tuner's data reach: special values, caches and misuse."""

import ktune
import numpy as np
import pytest
from conftest import result
from numpy.testing import assert_allclose, assert_array_equal

RANDOM = np.random.default_rng(2)
NAN, INF = np.nan, np.inf


def normal(*shape):
    return RANDOM.standard_normal(shape).astype(np.float32)


def f32(*numbers):
    return np.array(numbers, np.float32)


def attended(q, k, v, mask=0):
    k, v = (np.repeat(x.astype(float), len(q) // len(k), 0) for x in (k, v))
    scores = q @ k.swapaxes(1, 2) / np.sqrt(q.shape[-1]) + mask
    weights = np.exp(scores - scores.max(-1, keepdims=True))
    return weights / weights.sum(-1, keepdims=True) @ v


@pytest.mark.parametrize("queries", [1, 40])
def test_attention_bears_vast_scores_and_reads_nothing_past_the_length(device, queries):
    q, k, v = 30 * normal(4, queries, 16), 30 * normal(2, 700, 16), normal(2, 700, 16)
    expected = attended(q, k[:, :650], v[:, :650])
    k[:, 650:] = v[:, 650:] = NAN
    got = result(device, device.attention, [q, k, v], q.shape, lengths=np.int32([650]))
    assert_allclose(got, expected, atol=2e-3)


@pytest.mark.parametrize("queries", [2, 40])
def test_a_query_that_sees_no_key_gives_zeros(device, queries):
    q, k, v, mask = (
        normal(1, queries, 8),
        normal(1, 300, 8),
        normal(1, 300, 8),
        normal(queries, 300),
    )
    mask[:, :200] = -INF
    expected = attended(q, k, v, mask)
    mask[0], expected[0, 0] = -INF, 0
    assert_allclose(
        result(device, device.attention, [q, k, v], q.shape, mask=mask), expected, atol=1e-5
    )
    assert not result(device, device.attention, [q, k, v], q.shape, lengths=np.int32([-3])).any()


def test_rope_writes_only_the_tokens_that_have_an_angle_and_a_place(device):
    x, cache = normal(2, 4, 8), device.upload(np.zeros((2, 6, 8), np.float32))
    tables, positions = device.upload(ktune.rope_tables(100, 9, 4)), np.int32([5, 9, 8, 0])
    options = {"starts": device.upload(np.int32([3])), "turned_heads": 1}
    device.rope(device.upload(x), device.upload(positions), tables[0], tables[1], cache, **options)
    turned = (x[0, :, :4] + 1j * x[0, :, 4:]) * np.exp(
        1j * np.outer(positions, 100 ** (-np.arange(4) / 4))
    )
    x[0] = np.hstack([turned.real, turned.imag])
    expected = np.zeros((2, 6, 8))
    expected[:, [3, 5]] = x[:, [0, 2]]
    assert_allclose(cache.numpy(), expected, atol=1e-6)


@pytest.mark.parametrize("n", [100, 20000])
def test_a_norm_works_in_place_and_far_from_zero(device, n):
    x, residual = normal(3, n), normal(3, n) + 1000
    total = x + residual
    expected = (total - total.mean(1, float, keepdims=True)) / total.astype(float).std(
        1, keepdims=True
    )
    x, residual = device.upload(x), device.upload(residual)
    device.layer_norm(x, x, residual=residual, total=residual, epsilon=0)
    assert_allclose(x.numpy(), expected, atol=5e-4)
    assert_array_equal(residual.numpy(), total)


@pytest.mark.parametrize("n", [100, 20000])
def test_a_row_of_equal_numbers_has_a_layer_norm_of_zero(device, n):
    x = np.repeat(f32(3.3, 0.1, 1000.1, -123456.7)[:, None], n, 1)
    assert not result(device, device.layer_norm, [x], x.shape, epsilon=1e-12).any()


@pytest.mark.parametrize("gap", [1, 50])
def test_argmax_takes_nan_for_the_greatest_and_both_zeros_for_equal(device, gap):
    x = np.full((4, 36 * gap + 1), -INF, np.float32)
    few = x[:, ::gap]
    few[1, [3, 20, 35]], few[2, [9, 30]], few[3, [1, 36]] = (INF, -NAN, NAN), (-0.0, 0.0), (-2, -1)
    for given, axis in (x, 1), (x.T, 0):
        for last, expected in (False, [0, 20, 9, 36]), (True, [36, 35, 30, 36]):
            got = result(device, device.argmax, [given], 4, "i32", axis=axis, last=last)
            assert_array_equal(got, gap * np.array(expected))


def test_a_nan_in_a_window_is_its_maximum(device):
    x = np.tile(f32(1, NAN, NAN, 2, -INF, -INF, 3, INF), (1, 4, 1, 1))
    options = {"window": (1, 2), "strides": (1, 2)}
    expected = np.tile(f32(NAN, NAN, -INF, INF), (1, 4, 1, 1))
    assert_array_equal(result(device, device.max_pool, [x], expected.shape, **options), expected)
    last, out = device.upload(x.transpose(0, 2, 3, 1)), device.empty((1, 1, 4, 4))
    device.max_pool(last.transpose(0, 3, 1, 2), out.transpose(0, 3, 1, 2), **options)
    assert_array_equal(out.numpy().transpose(0, 3, 1, 2), expected)


def test_a_nan_anywhere_in_a_plane_is_its_maximum(device):
    x = -np.ones((1, 20, 1, 19), np.float32)
    x[0, range(19), 0, range(19)] = NAN
    got = result(device, device.max_pool, [x], (1, 20, 1, 1), window=(1, 19))
    assert_array_equal(got.ravel(), [NAN] * 19 + [-1])


def test_ceil_mode_lets_even_the_first_window_overhang(device):
    x = f32(0, 1, 2, 3).reshape(1, 1, 2, 2)
    options = {"window": (3, 3), "strides": (2, 2), "ceil_mode": True}
    assert result(device, device.max_pool, [x], (1, 1, 1, 1), **options) == 3
    assert result(device, device.average_pool, [x], (1, 1, 1, 1), **options) == 1.5


def test_an_index_out_of_range_gathers_zeros(device):
    indices = np.int32([2, -3, 3, -4, 2**31 - 1, -(2**31)])
    assert list(result(device, device.gather, [f32(1, 2, 3), indices], 6)) == [3, 1, 0, 0, 0, 0]


@pytest.mark.parametrize(
    "x, dtype, expected",
    [
        (f32(NAN, INF, -INF, -1.9, 1.9, 300), "i8", [0, 127, -128, -1, 1, 127]),
        (f32(NAN, 5e9, -5e9, 2**31, -7.5), "i32", [0, 2**31 - 1, -(2**31), 2**31 - 1, -7]),
        (f32(-1, 5e9, 4e9), "u32", [0, 2**32 - 1, 4e9]),
        (np.int32([-(2**31), -5, 70000]), "u16", [0, 0, 65535]),
        (np.uint32([2**32 - 1, 7]), "i32", [2**31 - 1, 7]),
        (np.uint8([0, 255]), "f64", [0, 255]),
        # Each lies just past a tie, which a first rounding to f32 would reach.
        (np.float64([1 + 2**-11 + 2**-40, -1e300]), "f16", [1 + 2**-10, -INF]),
        (np.float64([1 + 2**-10 + 2**-11 - 2**-40, NAN]), "f16", [1 + 2**-10, NAN]),
        (np.int32([2**30 + 2**22 + 1, -(2**31)]), "bf16", [0x4E81, 0xCF00]),
    ],
)
def test_a_cast_rounds_once_and_saturates(device, x, dtype, expected):
    # Enough for a processor's vectors, and some more.
    x, expected = np.tile(x, 41), np.tile(expected, 41)
    assert_array_equal(result(device, device.cast, [x], x.shape, dtype), expected)


def test_a_cast_takes_any_layout(device):
    x, order = RANDOM.integers(0, 256, (2, 3, 4, 5, 6), np.uint8), (4, 2, 0, 3, 1)
    out = device.empty(x.transpose(order).shape)
    device.cast(device.upload(x).transpose(*order), out)
    assert_array_equal(out.numpy(), x.transpose(order))


def test_swiglu_takes_two_halves_of_one_array(device):
    x = f32(-INF, -200, -1, 0, 3, 200, 2, 2, 2, 2, 2, 2)[None].repeat(3, 0)
    both, out = device.upload(x), device.empty((3, 6))
    device.swiglu(both[:, :6], both[:, 6:], out)
    assert_allclose(
        out.numpy()[2], [0, 0, -2 / (1 + np.e), 0, 6 / (1 + np.e**-3), 400], 1e-6, 1e-30
    )


X, HEADS, INDICES = normal(2, 6), normal(4, 3, 8), np.int32([0, 1, 2])


@pytest.mark.parametrize(
    "call, args, options, words",
    [
        ("rms_norm", [X, X, X[0, :5]], {}, r"the scale is \[5\]; it must be \[6\]"),
        ("rms_norm", [X.T, X.T], {}, "row-major, with no gaps"),
        ("layer_norm", [X, X], {"epsilon": -1}, "epsilon is -1"),
        ("attention", [HEADS, HEADS[:3], HEADS[:3], HEADS], {}, "a multiple of k's"),
        ("attention", [HEADS, HEADS, HEADS[:, :2], HEADS], {}, r"v is \[4, 2, 8\]"),
        ("attention", [HEADS[..., ::2]] * 4, {}, "last axis must have no gaps"),
        ("attention", [HEADS] * 4, {"mask": X}, "must broadcast"),
        ("attention", [HEADS] * 4, {"lengths": INDICES}, "must have 1 elements"),
        ("rope", [HEADS, INDICES, X, X, HEADS], {}, "at least those pairs"),
        ("rope", [HEADS, INDICES.astype(int), X, X, HEADS], {}, "'positions' is of i64"),
        ("max_pool", [HEADS[None], HEADS[None], (4, 1)], {}, "must fit into the padded images"),
        ("max_pool", [HEADS[None], HEADS[None], (2, 1)], {}, r"it must be \[1, 4, 2, 8\]"),
        ("gather", [X, INDICES, X], {"axis": 2}, "has no axis 2"),
        ("gather", [X, INDICES, X], {}, r"it must be \[3, 6\]"),
        ("argmax", [X[:0], INDICES.repeat(2)], {"axis": 0}, "no element along that axis"),
        ("cast", [X, X.T], {}, r"y is \[6, 2\]"),
    ],
)
def test_misuse_is_named(call, args, options, words):
    with pytest.raises(ktune.Error, match=words):
        getattr(ktune.Device("cpu0", backend="cpu"), call)(*args, **options)
