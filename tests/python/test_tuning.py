"""ktune.tune, and the manual's scripts."""

import re
import subprocess
import sys
from pathlib import Path

import ktune
import numpy as np
import pytest

DOCS = Path(__file__).resolve().parents[2] / "docs"
SCALE = """void scale(int n, const float *x, float *y)
    { for (int i = 0; i < n - (STEP == 3); i++) y[i] = 5 * x[i]; }"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def scripts(page):
    return re.findall(r"```python\n(.*?)```", (DOCS / page).read_text(), re.S)


def test_the_manuals_scripts_run(capsys):
    tuning, running, graph, packing = scripts("python.md")
    assert tuning.count("\n") <= 10
    exec(tuning, names := {})
    x, y = np.random.default_rng(0).random((2, 100_000), np.float32)
    np.testing.assert_allclose(names["y"], y + 3 * x, rtol=1e-6)
    exec(running, {})
    exec(graph, {})
    exec(packing, {})
    exec(*scripts("kernel-tuner.md"), {})
    transposed = r"block_size_x=\d+ block_size_y=\d rows=\d 10"
    assert re.fullmatch(rf"WG=\d+ 3\n3.0\n4.0\n25\d\.\d\n{transposed}\n", capsys.readouterr().out)


def tune(args, factor=5, **keys):
    keys = {"language": "host", "device": "cpu0", "reference": lambda n, x, y: factor * x, **keys}
    return ktune.tune("scale", SCALE, args, {"STEP": range(1, 4)}, **keys)


def test_arrays_serve_their_own_shape_alone():
    x, y = np.arange(1, 101, dtype=np.float32).reshape(10, 10), np.zeros(100, np.float32)
    args = {"n": np.int32(100), "x": x, "y": y}
    tuned = tune(args, outputs=["y"])
    assert {t["config"] for t in tuned.trials if t["status"] != "ok"} == {"STEP=3"} and not y.any()
    assert tune(args, outputs=["y"]).trials == tuned.trials
    device = ktune.Device("cpu0", backend="cpu", table=tuned.table)
    device.run("scale", {"n": 100}, {"x": x, "y": y})
    assert (y == 5 * x.ravel()).all()
    with pytest.raises(ktune.Error, match="n == 100"):
        device.run("scale", {"n": 101}, {"x": x, "y": y})
    program = Path(sys.executable).with_name("ktune")
    table = subprocess.check_output([program, "export", "--format", "table", "-o", "-"], text=True)
    assert tuned.winners[0]["config"] in table
    with pytest.raises(ktune.Error):
        tune(args, factor=6, outputs=["y"])


def test_described_buffers_serve_any_shape():
    buffer = {"type": "f32", "size": "n"}
    args = {"n": np.int32(64), "x": {**buffer, "access": "in"}, "y": {**buffer, "access": "out"}}
    table = tune(args, db="elsewhere/my.db").table
    x, y = np.ones(77, np.float32), np.zeros(77, np.float32)
    ktune.Device("cpu0", backend="cpu", table=table).run("scale", {"n": 77}, {"x": x, "y": y})
    assert (y == 5).all()


def test_kernels_share_a_table_and_need_no_sizes():
    x = np.ones(3, np.int32)
    for name, step in [("one", 1), ("two", 2)]:
        (source := Path(f"{name}.c")).write_text(f"void {name}(int *x) {{ x[1] += {step}; }}")
        keys = {"reference": lambda x, step=step: x + [0, step, 0], "device": "cpu0"}
        tuned = ktune.tune(name, source, {"x": x}, {"A": [1]}, outputs=["x"], **keys)
    device = ktune.Device("cpu0", backend="cpu", table=tuned.table)
    device.run("one", {}, {"x": x})
    device.run("two", {}, {"x": x})
    assert x.tolist() == [1, 4, 1] and len(tuned.trials) == 1


def test_mistakes_are_named():
    x = np.ones(4, np.float32)
    args = {"n": np.int32(4), "x": x, "y": x}
    for message, call in {
        "'n' must be an array, a NumPy scalar": lambda: tune({**args, "n": 4}),
        "names no argument": lambda: tune(args, outputs=["z"]),
        "restrictions": lambda: tune(args, outputs=["y"], restrictions=[]),
        "ZeroDivisionError": lambda: tune(args, outputs=["y"], reference=lambda *args: 1 // 0),
    }.items():
        with pytest.raises(ktune.Error, match=message):
            call()
