"""ONNX's own test cases, through the public API."""

import json
import subprocess

import pytest
from conftest import BUILD

TARGETS = [("cpu0", backend) for backend in ("cpu", "opencl", "vulkan")] + [
    ("gpu0", backend) for backend in ("cuda", "opencl", "vulkan")
]
ZERO = {"shape": [], "data": [0]}
REDUCTION = {"keepdims": 1, "noop_with_empty_axes": 0}
DEFAULTS = {
    "Gemm": {"alpha": 1, "beta": 1, "transA": 0, "transB": 0},
    "ReduceSum": REDUCTION,
    "ReduceMean": REDUCTION,
    "Softmax": {"axis": -1},
    "BatchNormalization": {"epsilon": 1e-5, "momentum": 0.9, "training_mode": 0},
}


def numbers(tensor):
    return [len(tensor["shape"]), *tensor["shape"], *tensor["data"]]


def broadcast(tensor, m, n):
    rows, columns = [1, 1, *tensor["shape"]][-2:]
    data = [tensor["data"][i % rows * columns + j % columns] for i in range(m) for j in range(n)]
    return {"shape": [m, n], "data": data}


def conv_attributes(case):
    strides = case["attributes"].get("strides", [1, 1])
    pads = case["attributes"].get("pads", [0] * 4)
    if case["attributes"].get("auto_pad") == "SAME_LOWER":
        axes = zip(*(tensor["shape"][2:] for tensor in case["inputs"]), strides, strict=True)
        totals = [(size - 1) // stride * stride + taps - size for size, taps, stride in axes]
        pads = [total - total // 2 for total in totals] + [total // 2 for total in totals]
    return pads + strides


def request_line(case):
    """A case as operate.c reads it."""
    inputs = [*case["inputs"], ZERO, ZERO, ZERO, ZERO][:5]
    if case["op"] == "Gemm":
        inputs[2] = broadcast(inputs[2], *case["outputs"][0]["shape"])
    attributes = [*(DEFAULTS.get(case["op"], {}) | case["attributes"]).values()]
    if case["op"] == "Conv":
        attributes = conv_attributes(case)
    tensors = [{"shape": [len(attributes)], "data": attributes}, *inputs]
    return " ".join([case["op"], *(str(x) for tensor in tensors for x in numbers(tensor))]) + "\n"


@pytest.mark.parametrize(("device", "api"), TARGETS)
def test_every_case(shared, need, device, api):
    need(api, device)
    files = sorted((shared / "data" / "onnx").glob("*.json"))
    cases = {file.stem: json.loads(file.read_text()) for file in files}
    if not cases:
        pytest.skip("the shared folder has no ONNX cases")
    result = subprocess.run(
        [BUILD / "tests" / "operate", device, api],
        input="".join(map(request_line, cases.values())),
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert result.returncode == 0, result.stderr
    for (name, case), line in zip(cases.items(), result.stdout.splitlines(), strict=True):
        expected = [x for tensor in case["outputs"] for x in numbers(tensor)]
        assert list(map(float, line.split())) == pytest.approx(expected, rel=1e-5, abs=1e-6), name
