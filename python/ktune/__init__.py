"""Finds the fastest correct kernel for each device and problem shape, and runs it."""

from .device import Device, rope_tables
from .errors import Error, Status
from .graph import Graph
from .packed import Format, Packed, Weights, import_weights
from .tensor import DenseWeights, Tensor
from .tuning import Tuning, tune

__all__ = [
    "DenseWeights",
    "Device", "Error", "Format", "Graph", "Packed", "Status", "Tensor", "Tuning", "Weights",
    "import_weights", "rope_tables", "tune",
]  # fmt: skip
