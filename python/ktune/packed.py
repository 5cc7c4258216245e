"""Packed tensors, whose layouts docs/quantization.md gives."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple, Protocol, get_args

import numpy as np

from . import _native
from .errors import choice
from .tensor import Tensor

STORES = ("words", "native", "bytes")
Layout = Literal["Q4_0", "Q4_1", "Q8_0", "Q4_K", "Q5_K", "Q6_K", "MXFP4", "GPTQ", "GPTQ_V2", "AWQ"]


class Lent(Protocol):
    def __dlpack__(self, /, *, stream: Any = None) -> Any: ...


Array = Lent | Tensor


class Format:
    """A ktune_packed_format. Its calls take arrays on the host.

    Any array of `bytes` bytes can hold a tensor of this format.
    """

    def __init__(
        self,
        dtype: str,
        shape: Sequence[int],
        block: Sequence[int] = (),
        *,
        scale_type: str = "f32",
        store: Literal["words", "native", "bytes"] = "words",
        axis: int = 0,
    ) -> None:
        layout = choice(store, STORES), axis, tuple(shape), tuple(block)
        self._struct, self.bytes, self.scale_count = _native.make_format(dtype, scale_type, *layout)

    def quantize(self, x: Array, out: Array) -> None:
        _native.quantize(self._struct, True, x, out)

    def dequantize(self, packed: Array, out: Array) -> None:
        _native.quantize(self._struct, False, out, packed)

    def pack(self, codes: Array, scales: Array, out: Array) -> None:
        _native.pack(self._struct, True, codes, scales, out)

    def unpack(self, packed: Array, codes: Array, scales: Array) -> None:
        _native.pack(self._struct, False, codes, scales, packed)


class Packed(NamedTuple):
    """A packed tensor in an array of the caller's."""

    format: Format
    data: Array

    def _parts(self) -> tuple[bytes, Array]:
        return self.format._struct, self.data


def import_weights(
    layout: Layout,
    shape: tuple[int, int],
    data: Lent,
    *,
    scales: Lent | None = None,
    zeros: Lent | None = None,
    group: int = 0,
    groups: Lent | None = None,
    order: Lent | None = None,
) -> Packed:
    """Weights of [n, k] from a GGUF tensor's blocks, or from GPTQ's or AWQ's arrays.

    `groups` is GPTQ's g_idx. With act-order, `order` receives the columns to gather from X.
    """
    given = choice(layout, get_args(Layout)) + 1, tuple(shape), group, data, scales, zeros, groups
    format = Format.__new__(Format)
    format._struct, format.bytes, format.scale_count = _native.import_weights(*given, None, None)
    packed = np.empty(format.bytes, np.uint8)
    _native.import_weights(*given, packed, order)
    return Packed(format, packed)


class Weights:
    """What Device.prepare_weights gives. Its memory is freed with its last reference."""

    def __init__(self, held: object) -> None:
        self._held = held

    def _parts(self) -> tuple[None, object]:
        return None, self._held
