"""Users' kernels, launched by the library from a table alone."""

import re
import subprocess

import pytest
from conftest import BUILD, RIGHT

# With EVEN, a config is right only at multiples of 32. The constraint says so.
GUARDED = {
    "params": {"EVEN": [1]},
    "constraints": ["n % 32 == 0 and align(x) >= 16"],
    "name": "fast",
}


PORTABLE = """
i32 i = i32(GLOBAL_X);
if (i < (EVEN == 0 ? n : n / 32 * 32))
    STORE(y, i, a * LOAD(x, i) + 2.0f * LOAD(y, i));
"""


def tune(ktune, backend):
    """Makes the guarded variant the winner, and takes the sources away."""
    native = backend == "cpu"
    body = "if (!EVEN || i < n / 32 * 32) " + RIGHT
    keys = {} if native else {"source": "k.kc"}
    ktune.write("k.kc", PORTABLE)
    variants = [GUARDED, {"name": "any", "params": {"EVEN": [0]}}]
    ktune.kernel(body, file=f"{backend}.yaml", variants=variants, shapes=[{"n": 64}], **keys)
    ktune.tune("--backend", backend, "--variant", "fast", file=f"{backend}.yaml")
    for source in ktune.folder.glob("k.*"):
        source.unlink()


def launch(ktune, *backends, table="results/ktune.table"):
    command = [BUILD / "tests/launch", table, *backends]
    return subprocess.check_output(command, cwd=ktune.folder, text=True).splitlines()


def test_a_guarded_winner_gives_way_wherever_it_is_not_legal(ktune, backend):
    tune(ktune, backend)
    assert launch(ktune, backend)[:-1] == [
        f"n={n} offset={offset} EVEN={int(n % 32 == 0 and not offset)} right"
        for n in (0, 1, 31, 33, 64)
        for offset in (0, 4)
    ] + [f"host {backend} right"]


@pytest.mark.parametrize("cpu_us, chosen", [("0.002", "cpu"), ("1e9", "vulkan")])
def test_a_call_on_host_pointers_counts_the_transfers(ktune, need, cpu_us, chosen):
    need("vulkan")
    for backend in ("vulkan", "cpu"):
        tune(ktune, backend)
    sections = re.split(r"(?=  backend )", ktune.table())
    for i, section in enumerate(sections):
        us = cpu_us if section.startswith("  backend cpu") else "0.001"
        sections[i] = re.sub(r"(use \w+) \S+", rf"\1 {us}", section)
    ktune.write("edited.table", "".join(sections))
    assert f"host {chosen} right" in launch(ktune, "vulkan", "cpu", table="edited.table")


def test_a_programs_record_is_a_profile_that_tunes_what_it_ran(ktune, monkeypatch):
    manifest = 'a "b": #c\\.yaml'
    ktune.kernel(file=manifest)
    ktune.tune(file=manifest)
    monkeypatch.setenv("KTUNE_RECORD", "elsewhere/seen.yaml")
    launch(ktune, "cpu")
    ktune.tune("--evals", 1, "--backend", "cpu", "--db", "new.db", file="elsewhere/seen.yaml")
    rows = ktune.rows("show", "--db", "new.db")
    assert {row["kernel"] for row in rows} == {"k", "gemm"}
    assert {row["shape"] for row in rows if row["kernel"] == "k"} == {
        f"n={n}" for n in (1, 31, 33, 64)
    }
    assert "{n: 64, weight: 3}" in (ktune.folder / "elsewhere/seen.yaml").read_text()
