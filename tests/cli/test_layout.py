"""The tree's rules, as docs/architecture.md states them, and the commands that show what runs."""

import re
from pathlib import Path

import pytest
from conftest import ROOT

pytestmark = [pytest.mark.plain_build, pytest.mark.untimed]

KERNELS = ROOT / "kernels"
NAMES = sorted(f.name for f in KERNELS.iterdir() if (f / f"{f.name}.yaml").exists())
TEXT = {".c", ".h", ".kc", ".kh", ".cu", ".cuh", ".yaml"}


def layers():
    """The folders, in the order of the manual's table."""
    return re.findall(r"^\| `([\w/]+)/` \|", (ROOT / "docs/architecture.md").read_text(), re.M)


def layer_of(path, order):
    parts = path.parts
    if parts[0] == "generated":
        return "kernels/NAME", parts[1].removesuffix("_args.h")
    if parts[0] == "kernels" and parts[1] in NAMES:
        return "kernels/NAME", parts[1]
    return max((f for f in order if path.is_relative_to(f)), key=len), None


def references(path, text):
    """The files that a source includes or a manifest names, from the root."""
    if path.suffix == ".yaml":
        text = re.sub(r"#.*", "", text)
        names = re.findall(r"[\w./]+\.(?:yaml|kc|kh|cuh|cu|c)\b", text)
    else:
        names = re.findall(r'^#include "([^"]+)"', text, re.M)
    for name in names:
        beside = (ROOT / path).parent / name
        if beside.exists():
            yield beside.resolve().relative_to(ROOT)
        else:
            yield Path("include" if name.startswith("ktune/") else "", name)


def breaches(path, text):
    order = layers()
    own, kernel = layer_of(path, order)
    for other in references(path, text):
        theirs, their_kernel = layer_of(other, order)
        if order.index(theirs) > order.index(own) or kernel and their_kernel not in (None, kernel):
            yield f"{path} uses {other}"


def test_no_file_reaches_upwards_or_into_another_kernel():
    folders = ["include", "backends", "kernels", "runtime", *(f for f in layers() if "tuner/" in f)]
    files = [f for folder in folders for f in (ROOT / folder).rglob("*") if f.suffix in TEXT]
    assert len(files) > 500
    assert [b for f in files for b in breaches(f.relative_to(ROOT), f.read_text())] == []
    assert {f"tuner/{f.name}" for f in (ROOT / "tuner").iterdir() if f.is_dir()} <= set(layers())


@pytest.mark.parametrize(
    "path, text",
    [
        ("kernels/gemv/rows.kc", '#include "../gemm/general.kc"'),
        ("kernels/gemv/rows.yaml", "base: ../gemm/general.yaml"),
        ("kernels/gemv/library.c", '#include "generated/gemm_args.h"'),
        ("kernels/common/cpu/team.c", '#include "kernels/conv2d/geometry.h"'),
        ("kernels/engine/call.c", '#include "runtime/table.h"'),
        ("tuner/worker/worker.c", '#include "tuner/fleet/remote.h"'),
    ],
)
def test_a_planted_breach_is_found(path, text):
    assert len(list(breaches(Path(path), text))) == 1


def test_each_shared_fragment_begins_with_what_it_needs_and_gives():
    for path in (KERNELS / "common").rglob("*"):
        if path.suffix in TEXT - {".c", ".h"}:
            opening = re.match(r"/\*(?s:.*?)\*/|(#.*\n)+", path.read_text())[0]
            assert "Needs:" in opening and "Gives:" in opening, path


def test_no_manifest_inherits_through_more_than_two_others():
    def depth(path):
        bases = re.search(r"^base:(.*(\n  - .*)*)", path.read_text(), re.M)
        names = re.findall(r"[\w./]+\.yaml", bases[1]) if bases else []
        return 1 + max((depth(path.parent / name) for name in names), default=0)

    assert [path for path in KERNELS.rglob("*.yaml") if depth(path) > 3] == []


def test_explain_prints_a_variant_with_its_bases_merged(ktune):
    asked = ["explain", "--device", "cpu0", "--kernel", "qgemm", "--shape", "m=64,n=64,k=128"]
    flat = ktune(*asked, "--manifest", "--variant", "blocked").stdout
    for own_or_inherited in ["name: blocked", "SCALED_IN_VEC4S:", "SUM_WAYS:", "name: residual"]:
        assert own_or_inherited in flat
    assert "base:" not in flat and "source: sum_partials.kc" in flat
    assert (
        "no variant 'nothing'"
        in ktune(*asked, "--manifest", "--variant", "nothing", status=2).stderr
    )


@pytest.mark.parametrize("backend, opening", [("opencl", "__kernel"), ("vulkan", "#version")])
def test_explain_prints_the_whole_source(ktune, need, backend, opening):
    need(backend)
    shape = "m=64,n=64,k=64,activation=gelu"
    asked = [
        "explain",
        "--device",
        "cpu0",
        "--backend",
        backend,
        "--kernel",
        "gemm",
        "--shape",
        shape,
    ]
    text = ktune(*asked, "--source", "--variant", "general").stdout
    assert opening in text and "#define SMOOTH_ACTIVATION 2" in text and "#include" not in text
    assert text.index("TOTAL gelu(") < text.index('#line 1 "general.kc"')
