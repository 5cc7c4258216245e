"""ONNX's own test cases for MatMul and Gemm, through the public API."""

import json
import subprocess

import pytest
from conftest import BUILD

TARGETS = [("cpu0", backend) for backend in ("cpu", "opencl", "vulkan")] + [
    ("gpu0", backend) for backend in ("cuda", "opencl", "vulkan")
]
ZERO = {"shape": [], "data": [0]}


def numbers(tensor):
    return [len(tensor["shape"]), *tensor["shape"], *tensor["data"]]


def broadcast(tensor, m, n):
    rows, columns = [1, 1, *tensor["shape"]][-2:]
    data = [tensor["data"][i % rows * columns + j % columns] for i in range(m) for j in range(n)]
    return {"shape": [m, n], "data": data}


def request_line(case):
    """A case as multiply.c reads it."""
    a, b, c = [*case["inputs"], ZERO][:3]
    is_gemm = case["op"] == "Gemm"
    if is_gemm:
        c = broadcast(c, *case["outputs"][0]["shape"])
    attributes = {"alpha": 1, "beta": 1, "transA": 0, "transB": 0} | case["attributes"]
    words = [int(is_gemm), *attributes.values(), *numbers(a), *numbers(b), *numbers(c)]
    return " ".join(map(str, words)) + "\n"


@pytest.mark.parametrize(("device", "api"), TARGETS)
def test_matmul_and_gemm_cases(shared, need, device, api):
    need(api, device)
    files = sorted((shared / "data" / "onnx").glob("*.json"))
    cases = {file.stem: json.loads(file.read_text()) for file in files}
    cases = {name: case for name, case in cases.items() if case["op"] in ("MatMul", "Gemm")}
    if not cases:
        pytest.skip("the shared folder has no ONNX cases")
    result = subprocess.run(
        [BUILD / "tests" / "multiply", device, api],
        input="".join(map(request_line, cases.values())),
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert result.returncode == 0, result.stderr
    for (name, case), line in zip(cases.items(), result.stdout.splitlines(), strict=True):
        expected = pytest.approx(numbers(case["outputs"][0]), rel=1e-5, abs=1e-6)
        assert list(map(float, line.split())) == expected, name
