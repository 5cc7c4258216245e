"""Other libraries' weights keep every value. The package `gguf` is the oracle for its own."""

import gguf
import ktune
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

RANDOM = np.random.default_rng(3)
N, K = 24, 512
# Where each block has its f16 scales.
HALVES = {"Q4_0": [0], "Q4_1": [0, 2], "Q8_0": [0], "Q4_K": [0, 2], "Q5_K": [0, 2], "Q6_K": [208]}


def dequantized(packed, shape=(N, K)):
    numbers = np.empty(shape, np.float32)
    packed.format.dequantize(packed.data, numbers)
    return numbers


def from_gguf(layout):
    kind = gguf.GGMLQuantizationType[layout]
    length, size = gguf.GGML_QUANT_SIZES[kind]
    blocks = RANDOM.integers(0, 256, (N * K // length, size), np.uint8)
    for place in HALVES.get(layout, []):
        blocks[:, place : place + 2] = (
            RANDOM.normal(0, 0.01, (len(blocks), 1)).astype("f2").view("u1")
        )
    if layout == "MXFP4":
        blocks[:, 0] = RANDOM.integers(118, 128, len(blocks))
        blocks[:2, 0] = 0, 1
    return ktune.import_weights(layout, (N, K), blocks), gguf.dequantize(
        blocks.reshape(N, -1), kind
    )


def words(nibbles, order=(0, 1, 2, 3, 4, 5, 6, 7)):
    """Packs eights along the last axis."""
    eights = nibbles.reshape(len(nibbles), -1, 8)[..., order].astype(np.uint32)
    return np.ascontiguousarray((eights << 4 * np.arange(8, dtype=np.uint32)).sum(-1, np.uint32))


def from_gptq(layout, groups=None, **options):
    codes, zeros = RANDOM.integers(0, 16, (K, N)), RANDOM.integers(0, 16, (K // 128, N))
    scales = RANDOM.normal(0, 0.01, zeros.shape).astype(np.float16)
    of_column = np.arange(K) // 128 if groups is None else groups % len(zeros)
    if layout == "AWQ":
        data, stored = (words(x, [0, 2, 4, 6, 1, 3, 5, 7]) for x in (codes, zeros))
    else:
        data, stored = words(codes.T).T.copy(), words(zeros - (layout == "GPTQ") & 15)
    packed = ktune.import_weights(
        layout, (N, K), data, scales=scales, zeros=stored, group=128, groups=groups, **options
    )
    return packed, ((codes - zeros[of_column]) * scales[of_column].astype(float)).T


@pytest.mark.parametrize("layout", [*HALVES, "MXFP4", "GPTQ", "GPTQ_V2", "AWQ"])
def test_each_value_is_kept_and_multiplied(device, layout):
    packed, expected = (from_gptq if layout[0] in "GA" else from_gguf)(layout)
    assert_array_equal(dequantized(packed), expected)
    weights, is_emulated = (
        device.prepare_weights(packed),
        device.name == "cpu0" != device.backend + "0",
    )
    for m in (1,) if is_emulated else (1, 3, 70):
        x, y = RANDOM.standard_normal((m, K)).astype(np.float16), device.empty((m, N))
        device.qgemm(device.upload(x), weights, y)
        assert_allclose(y.numpy(), x.astype(float) @ expected.T, atol=3e-4 * abs(expected).max())


def test_act_order_moves_columns_and_says_where():
    groups, order = RANDOM.permutation(K).astype(np.int32) // 128, np.empty(K, np.int32)
    packed, expected = from_gptq("GPTQ", groups, order=order)
    assert sorted(order) == list(range(K))
    assert_array_equal(dequantized(packed), expected[:, order])
    with pytest.raises(ktune.Error, match="act-order"):
        from_gptq("GPTQ", groups)
    for stray in (4, -1, (groups[0] + 1) % 4):
        with pytest.raises(ktune.Error, match="there are 4 groups, each of 128"):
            from_gptq("GPTQ", np.int32([stray, *groups[1:]]), order=order)


def test_a_wrong_length_is_named():
    with pytest.raises(ktune.Error, match="has 100 bytes, but their layout and sizes take 144"):
        ktune.import_weights("Q4_K", (1, 256), np.zeros(100, np.uint8))
    with pytest.raises(ktune.Error, match="blocks of 256"):
        ktune.import_weights("Q4_K", (1, 576), np.zeros(324, np.uint8))


@pytest.mark.parametrize("dtype, steps", [("q4u", 15), ("q8u", 255)])
@pytest.mark.parametrize("layout", [{}, {"axis": 1}, {"store": "bytes"}])
def test_a_type_with_offsets_spans_each_block(dtype, steps, layout):
    x = RANDOM.standard_normal((6, 70)).astype(np.float32) + np.float32([[0], [9], [-9]] * 2)
    format = ktune.Format(dtype, x.shape, (2, 35), scale_type="bf16", **layout)
    packed = ktune.Packed(format, np.empty(format.bytes, np.uint8))
    format.quantize(x, packed.data)
    blocks, got = x.reshape(3, 2, 2, 35), dequantized(packed, x.shape)
    spans = blocks.max((1, 3), initial=0) - blocks.min((1, 3), initial=0)
    assert (abs(got - x).reshape(blocks.shape).max((1, 3)) <= 0.51 * spans / steps).all()

    device, y = ktune.Device("cpu0", backend="cpu"), np.empty((70, 6), np.float32)
    device.qgemm(np.eye(70, dtype=np.float32), device.prepare_weights(packed), y)
    assert_allclose(y, got.T, atol=1e-5)
    x[3, 3] = -np.inf
    with pytest.raises(ktune.Error, match=r"numbers\[213\] is -inf"):
        format.quantize(x, packed.data)
