"""A mutation test of the checker. $KTUNE_SEED picks other shapes.

Each kernel is tuned as its manifest's only config, so that nothing but the checker can keep it from
being selected. The manifests have no tolerance, fill or check_shapes.
"""

import json
import random
import subprocess

import pytest
from conftest import SEED, warnings_in
from mutants import KERNELS

pytestmark = [pytest.mark.plain_build, pytest.mark.untimed]

RIGHT = [(k, body) for k in KERNELS for body in [k.body, *k.other_bodies]]
FAULTY = [(k, index) for k in KERNELS for index in range(len(k.faults))]


def draw_shapes(kernel, label):
    """A tuned shape, which is as often round as not, and then untuned ones."""
    rng = random.Random(f"{SEED} {kernel.name} {label}")
    names = kernel.sizes()
    most = {1: 200_000, 2: 400, 3: 128}[len(names)]
    shapes = [{name: rng.randint(20, most) for name in names} for _ in range(4)]
    if rng.random() < 0.5:
        shapes[0] = dict.fromkeys(names, 2 ** rng.randint(6, most.bit_length() - 1))
    return [*shapes, {name: size + 1 for name, size in shapes[0].items()}]


def tune(ktune, need, kernel, body, shape, modes):
    need("opencl" if kernel.groups else "cpu")
    source = "k.cl" if kernel.groups else "k.c"
    ktune.write(source, kernel.function("k", body, bool(kernel.groups)))
    ktune.write("reference.c", kernel.function("reference", kernel.reference, False))
    manifest = {
        "kernel": "k",
        "source": source,
        "shapes": [shape],
        "params": {"MUTANT": modes},
        "args": kernel.args(),
        "reference": {"source": "reference.c", "entry": "reference"},
        **({"workgroup": [64], "groups": [kernel.groups]} if kernel.groups else {}),
    }
    ktune.write("k.yaml", json.dumps(manifest))
    command = [ktune.program, "run", "k.yaml", "--device", "cpu0", "--cache", "warm"]
    return subprocess.run(command, cwd=ktune.folder, capture_output=True, text=True)


def selection(ktune, shape):
    pairs = ",".join(f"{name}={size}" for name, size in shape.items())
    command = [ktune.program, "explain", "--table", "results/ktune.table", "--device", "cpu0"]
    command += ["--kernel", "k", "--shape", pairs]
    return subprocess.run(command, cwd=ktune.folder, capture_output=True, text=True).stdout


def test_there_are_enough_of_both():
    assert len(KERNELS) >= 10
    assert len(FAULTY) >= 100


@pytest.mark.parametrize(("kernel", "body"), RIGHT, ids=[k.name for k, _ in RIGHT])
def test_a_right_kernel_is_selected_at_every_shape(ktune, need, kernel, body):
    shapes = draw_shapes(kernel, body)
    result = tune(ktune, need, kernel, body, shapes[0], [0])
    assert result.returncode == 0, result.stderr
    assert not warnings_in(result.stderr)
    assert " only " not in ktune.table().split("definition")[0]
    assert "MUTANT=0\n  tier: rule" in selection(ktune, shapes[-1])


@pytest.mark.parametrize(("kernel", "index"), FAULTY, ids=[f"{k.name}-{i}" for k, i in FAULTY])
def test_a_fault_is_selected_nowhere_that_it_changes_a_result(ktune, need, kernel, index):
    fault = kernel.faults[index]
    assert fault.old in kernel.body
    body = kernel.body.replace(fault.old, fault.new, 1)
    if fault.needs_default:
        delay = "for (volatile int wait = 0; wait < 3000000; wait++) {}"
        body = f"if (MUTANT) {{ {body} }} else {{ if (m * n > 400) {delay} {kernel.body} }}"
    shapes = draw_shapes(kernel, index)
    result = tune(ktune, need, kernel, body, shapes[0], [0, 1] if fault.needs_default else [1])
    assert result.returncode in (0, 1), result.stderr
    assert ktune.statuses()["MUTANT=1"] in ("ok", "wrong", "crashed")
    for shape in shapes if result.returncode == 0 else []:
        if eval(fault.bites, {}, shape):
            assert "config: main MUTANT=1" not in selection(ktune, shape), (shape, result.stderr)
