"""The library's calls, on the arrays of any library that has DLPack."""

import os
from collections.abc import Mapping, Sequence
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from .errors import choice
from .graph import Graph
from .packed import Array, Packed, Weights
from .tensor import DenseWeights, Tensor, type_of, with_layout

File = str | os.PathLike[str]
Activation = Literal["relu", "gelu", "silu"] | None
ACTIVATIONS = (None, "relu", "gelu", "silu")
BIT_OPERATIONS = ("and", "or", "xor", "nand")
CAUSALITIES = (None, "end", "start")


def rope_tables(base: float, positions: int, pairs: int) -> NDArray[np.float32]:
    """The cosines and the sines of the usual angles, as [2, positions, pairs]."""
    tables = np.empty((2, positions, pairs), np.float32)
    _native.rope_tables(base, tables)
    return tables


class Queues(dict[int, object]):
    """One for each stream, made at its first use."""

    def __init__(self, device: object) -> None:
        self.device = device

    def __missing__(self, stream: int) -> object:
        return self.setdefault(stream, _native.open_queue(self.device, stream))


class Device:
    """An open device, which closes with its last reference. Each call is the C API's.

    A call takes the device's own Tensors. On the backend cuda it also takes other libraries' arrays
    on that GPU, and is queued on `stream`. On cpu it takes those on the host, and is done at once.
    """

    def __init__(
        self,
        name: str | None = None,
        *,
        backend: str | None = None,
        table: File | None = None,
        threads: int = 0,
        record: File | None = None,
        bundle: File | None = None,
    ) -> None:
        paths = (None if path is None else os.fspath(path) for path in (table, record, bundle))
        opened = _native.open_device(name, backend, threads, *paths)
        device, self.name, self.model, self.backend = opened
        self._queues = Queues(device)

    def wait(self, *, stream: int = 0) -> None:
        _native.wait(self._queues[stream])

    def empty(self, shape: int | Sequence[int], dtype: str = "f32", *, stream: int = 0) -> Tensor:
        return Tensor._empty(self._queues[stream], shape, dtype)

    def upload(self, array: ArrayLike, dtype: str | None = None, *, stream: int = 0) -> Tensor:
        """A copy of an array on the host. Give bf16 as its bits in uint16, with that `dtype`."""
        given = np.asarray(array)
        tensor = self.empty(given.shape, dtype or type_of(given), stream=stream)
        tensor.write(given)
        return tensor

    def capture(self, *, stream: int = 0) -> Graph:
        """For a `with` block, whose calls on that stream run only when the graph is launched."""
        return Graph(self._queues[stream])

    def prepare(self, kernel: str, sizes: str | None = None, *, dtype: str | None = None) -> None:
        """Compiles now what the table lists, or what sizes such as "m=1..64 n=8 k=8" need."""
        _native.prepare(self._queues.device, kernel, dtype, sizes)

    def run(
        self,
        kernel: str,
        sizes: Mapping[str, int],
        args: Mapping[str, Array | float | None],
        *,
        dtype: str | None = None,
        stream: int = 0,
    ) -> None:
        """Runs any kernel. A scalar that `args` lacks has the manifest's value."""
        _native.run(self._queues[stream], kernel, dtype, dict(sizes), dict(args))

    def matmul(
        self, a: Array, b: Array, out: Array, *, alpha: float = 1, beta: float = 0, stream: int = 0
    ) -> None:
        _native.matmul(self._queues[stream], a, b, out, alpha, beta)

    def gemm(
        self,
        a: Array,
        b: Array | DenseWeights,
        out: Array,
        *,
        alpha: float = 1,
        beta: float = 0,
        bias: Array | None = None,
        residual: Array | None = None,
        activation: Activation = None,
        stream: int = 0,
    ) -> None:
        """A product of two matrices, with an epilogue. Either may be a transposed view."""
        epilogue = bias, residual, alpha, beta, choice(activation, ACTIVATIONS)
        _native.gemm(self._queues[stream], a, *with_layout(b), out, *epilogue)

    def prepare_weights(self, w: Packed, *, stream: int = 0) -> Weights:
        """Copies weights from the host, into the layout that this device multiplies fastest."""
        return Weights(_native.prepare_weights(self._queues[stream], *w._parts()))

    def prepare_dense(
        self, w: ArrayLike, dtype: str | None = None, *, winograd: bool = False, stream: int = 0
    ) -> DenseWeights:
        """The same for gemm's `b`, or for conv2d's filters, whose images must be channels-last."""
        given = np.asarray(w)
        return DenseWeights(self._queues[stream], given, dtype or type_of(given), winograd)

    def qgemm(
        self,
        x: Array,
        w: Packed | Weights,
        out: Array,
        *,
        bias: Array | None = None,
        x_scales: Array | None = None,
        residual: Array | None = None,
        activation: Activation = None,
        stream: int = 0,
    ) -> None:
        rest = bias, x_scales, residual, choice(activation, ACTIVATIONS)
        _native.qgemm(self._queues[stream], w._parts(), x, out, *rest)

    def quantize_rows(self, x: Array, codes: Array, scales: Array, *, stream: int = 0) -> None:
        _native.quantize_rows(self._queues[stream], x, codes, scales)

    def bitgemm(
        self, a: Packed, b: Packed, out: Array, *, trans_b: bool = False, stream: int = 0
    ) -> None:
        _native.bitgemm(self._queues[stream], a._parts(), b._parts(), out, trans_b)

    def bitwise(
        self,
        op: Literal["and", "or", "xor", "nand"],
        a: Packed,
        b: Packed,
        out: Array,
        *,
        stream: int = 0,
    ) -> None:
        _native.bitwise(
            self._queues[stream], choice(op, BIT_OPERATIONS), a._parts(), b._parts(), out
        )

    def add(self, a: Array, b: Array, out: Array, *, stream: int = 0) -> None:
        _native.arithmetic(self._queues[stream], "+", a, b, out)

    def sub(self, a: Array, b: Array, out: Array, *, stream: int = 0) -> None:
        _native.arithmetic(self._queues[stream], "-", a, b, out)

    def mul(self, a: Array, b: Array, out: Array, *, stream: int = 0) -> None:
        _native.arithmetic(self._queues[stream], "*", a, b, out)

    def div(self, a: Array, b: Array, out: Array, *, stream: int = 0) -> None:
        _native.arithmetic(self._queues[stream], "/", a, b, out)

    def relu(self, x: Array, out: Array, *, stream: int = 0) -> None:
        _native.activation(self._queues[stream], ACTIVATIONS.index("relu"), x, out)

    def gelu(self, x: Array, out: Array, *, stream: int = 0) -> None:
        _native.activation(self._queues[stream], ACTIVATIONS.index("gelu"), x, out)

    def silu(self, x: Array, out: Array, *, stream: int = 0) -> None:
        _native.activation(self._queues[stream], ACTIVATIONS.index("silu"), x, out)

    def swiglu(self, a: Array, b: Array, out: Array, *, stream: int = 0) -> None:
        _native.arithmetic(self._queues[stream], "s", a, b, out)

    def cast(self, x: Array, out: Array, *, stream: int = 0) -> None:
        _native.cast(self._queues[stream], x, out)

    def gather(
        self, x: Array, indices: Array, out: Array, axis: int = 0, *, stream: int = 0
    ) -> None:
        _native.gather(self._queues[stream], x, out, indices, axis)

    def argmax(
        self, x: Array, out: Array, axis: int = -1, *, last: bool = False, stream: int = 0
    ) -> None:
        _native.argmax(self._queues[stream], x, out, axis, last)

    def rms_norm(
        self,
        x: Array,
        out: Array,
        scale: Array | None = None,
        bias: Array | None = None,
        *,
        residual: Array | None = None,
        total: Array | None = None,
        epsilon: float = 1e-5,
        stream: int = 0,
    ) -> None:
        _native.norm(self._queues[stream], False, x, out, scale, bias, residual, total, epsilon)

    def layer_norm(
        self,
        x: Array,
        out: Array,
        scale: Array | None = None,
        bias: Array | None = None,
        *,
        residual: Array | None = None,
        total: Array | None = None,
        epsilon: float = 1e-5,
        stream: int = 0,
    ) -> None:
        _native.norm(self._queues[stream], True, x, out, scale, bias, residual, total, epsilon)

    def rope(
        self,
        x: Array,
        positions: Array,
        cosines: Array,
        sines: Array,
        out: Array,
        *,
        starts: Array | None = None,
        interleaved: bool = False,
        turned_heads: int = 0,
        stream: int = 0,
    ) -> None:
        rest = positions, cosines, sines, starts, interleaved, turned_heads
        _native.rope(self._queues[stream], x, out, *rest)

    def attention(
        self,
        q: Array,
        k: Array,
        v: Array,
        out: Array,
        *,
        mask: Array | None = None,
        lengths: Array | None = None,
        causal: Literal["end", "start"] | None = None,
        scale: float = 0,
        stream: int = 0,
    ) -> None:
        """A scale of 0 means 1 / sqrt(d)."""
        rest = mask, lengths, choice(causal, CAUSALITIES), scale
        _native.attention(self._queues[stream], q, k, v, out, *rest)

    def max_pool(
        self,
        x: Array,
        out: Array,
        window: tuple[int, int],
        *,
        pads: tuple[int, int, int, int] = (0, 0, 0, 0),
        strides: tuple[int, int] = (1, 1),
        dilations: tuple[int, int] = (1, 1),
        ceil_mode: bool = False,
        stream: int = 0,
    ) -> None:
        rest = window, pads, strides, dilations, ceil_mode, False
        _native.pool(self._queues[stream], False, x, out, *rest)

    def average_pool(
        self,
        x: Array,
        out: Array,
        window: tuple[int, int],
        *,
        pads: tuple[int, int, int, int] = (0, 0, 0, 0),
        strides: tuple[int, int] = (1, 1),
        dilations: tuple[int, int] = (1, 1),
        ceil_mode: bool = False,
        counts_padding: bool = False,
        stream: int = 0,
    ) -> None:
        rest = window, pads, strides, dilations, ceil_mode, counts_padding
        _native.pool(self._queues[stream], True, x, out, *rest)

    def sum(
        self,
        x: Array,
        out: Array,
        axes: Sequence[int] | None = None,
        *,
        keep_axes: bool = False,
        stream: int = 0,
    ) -> None:
        listed = None if axes is None else tuple(axes)
        _native.reduce(self._queues[stream], False, x, out, listed, keep_axes)

    def mean(
        self,
        x: Array,
        out: Array,
        axes: Sequence[int] | None = None,
        *,
        keep_axes: bool = False,
        stream: int = 0,
    ) -> None:
        listed = None if axes is None else tuple(axes)
        _native.reduce(self._queues[stream], True, x, out, listed, keep_axes)

    def softmax(self, x: Array, out: Array, axis: int = -1, *, stream: int = 0) -> None:
        _native.softmax(self._queues[stream], x, out, axis)

    def conv2d(
        self,
        x: Array,
        w: Array | DenseWeights,
        out: Array,
        *,
        bias: Array | None = None,
        residual: Array | None = None,
        pads: tuple[int, int, int, int] = (0, 0, 0, 0),
        strides: tuple[int, int] = (1, 1),
        dilations: tuple[int, int] = (1, 1),
        groups: int = 1,
        activation: Activation = None,
        stream: int = 0,
    ) -> None:
        """The pads are at the top, the bottom, the left and the right."""
        window = pads, strides, dilations, groups, choice(activation, ACTIVATIONS)
        _native.conv2d(self._queues[stream], x, *with_layout(w), out, bias, residual, *window)

    def batchnorm(
        self,
        x: Array,
        scale: Array,
        bias: Array,
        mean: Array,
        variance: Array,
        out: Array,
        *,
        epsilon: float = 1e-5,
        training: bool = False,
        momentum: float = 0.9,
        running_mean: Array | None = None,
        running_variance: Array | None = None,
        stream: int = 0,
    ) -> None:
        vectors = scale, bias, mean, variance, running_mean, running_variance
        _native.batchnorm(self._queues[stream], x, out, *vectors, training, epsilon, momentum)
