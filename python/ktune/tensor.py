"""Arrays in a device's own memory, on any backend."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from .errors import Error, Status

# NumPy has no bf16, so there its elements are their bits.
HOST_TYPES = {
    f"{kind}{bits}": np.dtype(f"{kind}{bits // 8}")
    for kind in "fiu"
    for bits in (8, 16, 32, 64)
    if (kind, bits) != ("f", 8)
} | {"bf16": np.dtype(np.uint16)}


def host_type(dtype: str) -> np.dtype[Any]:
    if dtype not in HOST_TYPES:
        raise Error(f"there is no plain type '{dtype}'", Status.INVALID)
    return HOST_TYPES[dtype]


def type_of(array: NDArray[Any]) -> str:
    return f"{array.dtype.kind}{8 * array.itemsize}"


class Tensor:
    """What Device.empty and Device.upload give. Its memory is freed with its last view."""

    __slots__ = ("dtype", "_queue", "_memory", "_whole", "_places", "_ktune_view", "_extent")

    def __init__(
        self, queue: object, memory: object, dtype: str, whole: NDArray[np.uint8], places: Any
    ) -> None:
        """NumPy works out the views, on an array with a byte for each element that none touches."""
        if places is not whole and places.base is not whole:
            raise Error("that would be a copy, and a Tensor has only views", Status.INVALID)
        self.dtype, self._queue, self._memory = dtype, queue, memory
        self._whole, self._places = whole, places
        layout = places.ctypes.data - whole.ctypes.data, places.shape, places.strides
        self._ktune_view, self._extent = _native.make_view(memory, dtype, *layout)

    @classmethod
    def _empty(cls, queue: object, shape: int | Sequence[int], dtype: str) -> "Tensor":
        whole = np.empty(shape, np.uint8)
        memory = _native.make_memory(queue, whole.size * host_type(dtype).itemsize)
        return cls(queue, memory, dtype, whole, whole)

    def _viewed(self, places: Any) -> "Tensor":
        return Tensor(self._queue, self._memory, self.dtype, self._whole, places)

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self._places.shape)

    def __getitem__(self, index: Any) -> "Tensor":
        index = index if isinstance(index, tuple) else (index,)
        is_open = any(part is ... for part in index)
        return self._viewed(self._places[index if is_open else (*index, ...)])

    def reshape(self, *shape: int) -> "Tensor":
        return self._viewed(self._places.reshape(shape))

    def transpose(self, *axes: int) -> "Tensor":
        return self._viewed(self._places.transpose(*axes))

    def write(self, array: ArrayLike) -> None:
        """Copies an array of its shape from the host, after the device's earlier work."""
        given = np.asarray(array)
        if given.shape != self.shape or given.dtype != host_type(self.dtype):
            wanted = f"{host_type(self.dtype)} of {self.shape}"
            raise Error(
                f"the array is {given.dtype} of {given.shape}, not {wanted}", Status.INVALID
            )
        if not self._places.flags.c_contiguous:
            raise Error("only a row-major Tensor with no gaps can be written", Status.INVALID)
        _native.transfer(self._queue, self._ktune_view, np.require(given, None, ["C", "W"]), True)

    def numpy(self) -> NDArray[Any]:
        """Copies it to the host, after the device's earlier work."""
        span = np.empty(self._extent, host_type(self.dtype))
        _native.transfer(self._queue, self._ktune_view, span, False)
        strides = [stride * span.itemsize for stride in self._places.strides]
        return np.lib.stride_tricks.as_strided(span, self.shape, strides)


class DenseWeights:
    """What Device.prepare_dense gives. Only gemm and conv2d can read it."""

    WINOGRAD = 2

    def __init__(self, queue: object, array: NDArray[Any], dtype: str, winograd: bool) -> None:
        # The library takes them with the axis of the sums innermost.
        there, back = ((0, 2, 3, 1), (0, 3, 1, 2)) if array.ndim == 4 else ((), ())
        stored = np.require(array.transpose(*there), None, ["C", "W"])
        if stored.dtype != host_type(dtype):
            raise Error(f"the array is {stored.dtype}, not {host_type(dtype)}", Status.INVALID)
        memory, layout = _native.prepare_dense(queue, stored, dtype, self.WINOGRAD * winograd)
        whole = np.empty(stored.shape, np.uint8)
        self._parts = Tensor(queue, memory, dtype, whole, whole.transpose(*back)), layout
        self.shape, self.dtype = array.shape, dtype

    def __dlpack__(self, **options: object) -> object:
        raise Error("only gemm's b and conv2d's w can be prepared weights", Status.INVALID)


def with_layout(weights: object) -> tuple[object, int]:
    return weights._parts if isinstance(weights, DenseWeights) else (weights, 0)
