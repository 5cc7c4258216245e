"""ONNX's own cases, as the package `onnx` makes them, for the calls between a model's products."""

import importlib
import warnings

import numpy as np
import pytest
from conftest import result
from numpy.testing import assert_allclose
from onnx.backend.test.case import node
from onnx.helper import get_attribute_value
from onnx.numpy_helper import to_array

NAMES = {"float32": "f32", "float64": "f64", "float16": "f16", "bfloat16": "bf16"}


def cases_of(operator):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        importlib.import_module(f"{node.__name__}.{operator.lower()}")
    for case in node._NodeTestCases:
        first, *others = case.model.graph.node
        if first.op_type == operator and "expanded" not in case.name and not others:
            given, expected = (
                [x if isinstance(x, np.ndarray) else to_array(x) for x in arrays]
                for arrays in case.data_sets[0]
            )
            inputs = [given.pop(0) if name else None for name in first.input]
            attributes = {a.name: get_attribute_value(a) for a in first.attribute}
            yield case.name, inputs, attributes, expected[0]


def upload(device, array):
    name = NAMES[array.dtype.name]
    return device.upload(array.view(np.uint16) if name == "bf16" else array, name)


def like(device, array):
    return device.empty(array.shape, NAMES[array.dtype.name])


def by_heads(x, heads):
    return x if len(x.shape) == 4 else x.reshape(*x.shape[:2], heads, -1).transpose(0, 2, 1, 3)


def attention(device, y, q, k, v, mask=None, past_k=None, past_v=None, lengths=None, **given):
    if (
        given.get("softcap")
        or max(given.get(f"{s}_window_size", -1) for s in ("left", "right")) >= 0
    ):
        return None
    k, v = (by_heads(x, given.get("kv_num_heads")) for x in (k, v))
    causal, past = given.get("is_causal") and ("start" if lengths is None else "end"), 0
    if past_k is not None:
        past = past_k.shape[2]
        k, v = np.concatenate([past_k, k], 2), np.concatenate([past_v, v], 2)
    if mask is not None:
        mask = np.where(mask, 0, -np.inf) if mask.dtype == bool else mask.astype(float)
        lacking = [(0, 0)] * (mask.ndim - 1) + [(0, k.shape[2] - mask.shape[-1])]
        mask = np.pad(mask, lacking, constant_values=-np.inf)
    out = like(device, y)
    q_heads, y_heads = (by_heads(x, given.get("q_num_heads")) for x in (upload(device, q), out))
    if causal and past:  # the first query sees all of the past, which is neither of our ends
        hidden = np.triu(np.full((q_heads.shape[2], k.shape[2]), -np.inf), past + 1)
        causal, mask = None, hidden if mask is None else mask + hidden
    device.attention(
        q_heads, upload(device, k), upload(device, v), y_heads,
        mask=None if mask is None else upload(device, mask.astype(q.dtype)),
        lengths=None if lengths is None else device.upload(lengths.astype(np.int32)),
        causal=causal or None, scale=given.get("scale", 0),
    )  # fmt: skip
    return out.numpy().view(y.dtype)


def rope(device, y, x, cosines, sines, positions=None, interleaved=0, num_heads=0, **_):
    if positions is None:
        cosines, sines = (table.reshape(-1, table.shape[-1]) for table in (cosines, sines))
        positions = np.arange(len(cosines))
    out, tables = like(device, y), map(device.upload, (positions.astype(np.int32), cosines, sines))
    heads = by_heads(device.upload(x), num_heads)
    device.rope(heads, *tables, by_heads(out, num_heads), interleaved=bool(interleaved))
    return out.numpy()


def norm(device, y, x, scale, bias=None, epsilon=1e-5, **_):
    rows = x.reshape(-1, scale.size)
    call, bias = (device.rms_norm, None) if bias is None else (device.layer_norm, bias.ravel())
    options = {"scale": scale.ravel(), "bias": bias, "epsilon": epsilon}
    return result(device, call, [rows], rows.shape, **options).reshape(y.shape)


def pool(call, device, y, x, kernel_shape, auto_pad=b"NOTSET", **given):
    axes = len(kernel_shape)
    if axes > 2 or x.dtype != np.float32:
        return None
    strides, dilations = (given.get(name, [1] * axes) for name in ("strides", "dilations"))
    pads = given.get("pads", [0] * 2 * axes)
    if auto_pad.startswith(b"SAME"):
        spans = (np.array(kernel_shape) - 1) * dilations + 1
        totals = np.maximum((np.array(y.shape[2:]) - 1) * strides + spans - x.shape[2:], 0)
        before = (totals + (auto_pad == b"SAME_LOWER")) // 2
        pads = [*before, *(totals - before)]

    def pair(numbers, filler=1):
        return tuple(map(int, [filler, *numbers][-2:]))

    (top, left), (bottom, right) = pair(pads[:axes], 0), pair(pads[axes:], 0)
    options = {"counts_padding": True} if given.get("count_include_pad") else {}
    return result(
        device, call, [x.reshape(*x.shape[:2], *pair(x.shape[2:]))], (*y.shape[:2], *pair(y.shape[2:])),
        window=pair(kernel_shape), pads=(top, bottom, left, right), strides=pair(strides),
        dilations=pair(dilations), ceil_mode=bool(given.get("ceil_mode")), **options,
    ).reshape(y.shape)  # fmt: skip


def cast(device, y, x, **_):
    if not {x.dtype.name, y.dtype.name} <= set(NAMES):
        return None
    out = like(device, y)
    device.cast(upload(device, x), out)
    return out.numpy().view(y.dtype)


def gelu(device, y, x, approximate=b"none"):
    return result(device, device.gelu, [x], y.shape) if approximate == b"none" else None


def gather(device, y, x, indices, axis=0):
    return result(device, device.gather, [x, indices.astype(np.int32)], y.shape, axis=axis)


def argmax(device, y, x, axis=0, select_last_index=0, **_):
    options = {"axis": axis, "last": bool(select_last_index)}
    return result(device, device.argmax, [x], y.shape, "i32", **options)


# Each gives None for a case that asks for what ktune lacks. The numbers count the rest.
OPERATORS = {
    "Attention": (attention, 73),
    "RotaryEmbedding": (rope, 8),
    "RMSNormalization": (norm, 19),
    "LayerNormalization": (norm, 19),
    "Gelu": (gelu, 2),
    "Swish": (lambda device, y, x, alpha: result(device, device.silu, [x], y.shape), 1),
    "MaxPool": (lambda device, *a, **k: pool(device.max_pool, device, *a, **k), 14),
    "AveragePool": (lambda device, *a, **k: pool(device.average_pool, device, *a, **k), 18),
    "Gather": (gather, 4),
    "ArgMax": (argmax, 16),
    "Cast": (cast, 8),
}


@pytest.mark.parametrize("operator", OPERATORS)
def test_every_case(device, operator):
    (run, wanted), done = OPERATORS[operator], 0
    # A software device takes a third of a second to compile each of attention's forms.
    step = 4 if operator == "Attention" and device.name == "cpu0" and device.backend != "cpu" else 1
    for name, inputs, attributes, expected in list(cases_of(operator))[::step]:
        got = run(device, expected, *inputs, **attributes)
        if got is not None:
            allowed = {"float16": 2e-3, "bfloat16": 2e-2}.get(expected.dtype.name, 1e-5)
            # Some means are written out with four digits.
            allowed *= {"Cast": 0, "AveragePool": 10}.get(operator, 1)
            assert_allclose(
                got.astype(float), expected.astype(float), 5 * allowed, allowed, err_msg=name
            )
            done += 1
    assert done == wanted if step == 1 else done > wanted // (2 * step)
