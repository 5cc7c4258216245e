"""References, inputs and judges in Python."""

import sys

import pytest
from conftest import ARGS, RIGHT

REFERENCE = {"source": "f.py", "entry": "reference"}


@pytest.fixture(autouse=True)
def interpreter(ktune):
    ktune.env["PYTHON"] = sys.executable


@pytest.mark.parametrize("body", ["return a * x + 2 * y", "y *= 2; y += a * x"])
def test_a_reference_gives_its_result_or_writes_it(ktune, body):
    ktune.write("f.py", f"\ufeffdef reference(n, a, x, y):\r\n    print(n); {body}\r\n".encode())
    kernel = f"if (FAULT != 1 || i != 500) {RIGHT} if (FAULT == 2 && n % 2 == 0) y[i] = 0;"
    ktune.kernel(kernel, params={"FAULT": [2, 1]}, reference=REFERENCE)
    assert "fails at n=" in ktune.tune().stderr
    assert ktune.statuses() == {"FAULT=2": "ok", "FAULT=1": "wrong"}
    assert ktune.workers() == []


def test_an_edit_after_a_floor_division_is_noticed(ktune):
    ktune.kernel(reference=REFERENCE)
    for factor, status in [(2, 0), (3, 1)]:
        ktune.write("f.py", f"reference = lambda n, a, x, y: a * x + n // n * {factor} * y")
        ktune.tune(status=status)
    assert list(ktune.statuses().values()) == ["wrong"]


@pytest.mark.parametrize(
    "source, message",
    [
        ("def reference(n, a, x, y):\n    x[0] = 1", 'File "f.py", line 2, in reference'),
        ("def reference(n, a, x, y:", "SyntaxError"),
        ("def other(): pass", "f.py defines no 'reference'"),
        ("reference = lambda n, a, x, y: x[1:]", "returned 1000 of float32 for 1001 of float32"),
        ("reference = lambda n, a, x, y: (x, y)", "returned 2 arrays for 1 results"),
        ("import os; reference = lambda *args: os._exit(1)", "ended during the reference"),
    ],
)
def test_a_broken_reference_is_named(ktune, source, message):
    ktune.write("f.py", source)
    ktune.kernel(reference=REFERENCE)
    assert message in ktune.tune(status=2).stderr


def test_a_missing_interpreter_is_named(ktune):
    ktune.write("f.py", "")
    ktune.kernel(reference=REFERENCE)
    ktune.env["PYTHON"] = "no-python"
    assert "cannot run no-python" in ktune.tune(status=2).stderr


def test_inputs_and_a_judge(ktune):
    ktune.write(
        "f.py",
        """
        import numpy
        def inputs(n, a, x, y, seed):
            return numpy.sort(numpy.random.default_rng(seed).random(n))
        def judge(n, a, x, y):
            return "it overshoots" if (y > 1.5).any() else (numpy.diff(y) >= 0).all()
        """,
    )
    args = [*ARGS[:2], {**ARGS[2], "fill": "inputs"}, {**ARGS[3], "access": "out"}]
    functions = {name: {"source": "f.py", "entry": name} for name in ("inputs", "judge")}
    ktune.kernel(
        "y[i] = F * x[i];", params={"F": [1, -1, 9]}, args=args, **functions, reference=None
    )
    ktune.tune("--strategy", "exhaustive")
    details = {config: row["detail"] for config, row in ktune.trials().items()}
    assert ktune.winner()["config"] == "F=1"
    assert "it overshoots" in details["F=9"] and "it returned False" in details["F=-1"]
