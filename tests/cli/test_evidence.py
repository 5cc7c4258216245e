"""The nearest evidence decides, tuning starts from what would have run, and results outlive edits."""

import json
import re
import shutil
import sqlite3
import subprocess

import pytest
from conftest import RIGHT, ROOT, from_conda
from test_selection import HOPPER, build_header_user, by_header, by_library, tune_hopper

EMPTY = "ktune-table 1\nend\n"
LONE = """\
ktune-table 1
device Hopper
vendor_id 0x10de
architecture sm_90
backend {backend}
kernel gemm
dtype {dtype}
config a {config}
cost 1
use a 5 m=256 n=256 k=256
end
"""
GENERAL = "general 0000000000000000 THREADS_M=8 THREADS_N=16"
BLOCKED = "blocked 0000000000000000 FILL=1 BLOCK_M=32 BLOCK_N=32 BLOCK_K=32 ITEM_M=4 ITEM_N=4 FETCH_EARLY=1"
ALONE = "--without-shipped-tables"


def explain(ktune, shape, *more, backend="opencl", dtype="f32", config=GENERAL):
    ktune.script(**HOPPER, portable=1)
    ktune.write("own.table", LONE.format(backend=backend, dtype=dtype, config=config))
    asked = ["--table", "own.table", "--kernel", "gemm", "--shape", shape]
    return ktune("explain", *asked, *more).stdout


def test_one_tuned_shape_speaks_only_for_those_near_it(ktune):
    told = explain(ktune, "m=256,n=256,k=256")
    assert "config: general" in told and "tier: exact" in told and "that is aged" in told
    assert "1 of this device's entries are aged" in told
    assert "tier: rule" in explain(ktune, "m=260,n=256,k=256", ALONE)
    for shape in ("m=4096,n=4096,k=4096", "m=256,n=256,k=256,trans_a=1"):
        told = explain(ktune, shape, ALONE)
        assert "tier: default" in told and "which is too far" in told
    assert re.search("tuned on: .* that ktune comes with", explain(ktune, "m=1024,n=1024,k=1024"))


def test_a_sibling_type_lends_its_rule_and_no_other_does(ktune):
    told = explain(ktune, "m=256,n=256,k=256", "--dtype", "bf16", ALONE, dtype="f16")
    assert "config: general" in told and "tier: rule" in told and "as gemm in f16" in told
    assert "tier: default" in explain(ktune, "m=256,n=256,k=256", ALONE, dtype="f16")


def test_a_sibling_does_not_hide_a_variant_that_it_lacks(ktune):
    asked = [
        "explain",
        "--device",
        "cpu0",
        "--backend",
        "cpu",
        "--kernel",
        "gemm",
        "--dtype",
        "bf16",
    ]
    asked += ["--shape", "m=256,n=256,k=256", ALONE]
    untuned = re.search("config: (amx|avx512_dots) .*", ktune(*asked).stdout)
    if not untuned:
        pytest.skip("cpu0 has no instructions that multiply bf16")
    model = re.search(r"on cpu0 \((.*), cpu\)", untuned.string)[1]
    widened = "avx512 0000000000000000 L1_SHARE=150 L2_SHARE=30 SLAB_ROWS=4096 TILE_M=8"
    table = LONE.format(backend="cpu", dtype="f16", config=widened)
    ktune.write("own.table", re.sub("Hopper\n.*\n.*", model, table))
    told = ktune(*asked, "--table", "own.table").stdout
    assert untuned[0] in told and "nothing shows that it beats the variant" in told


def test_another_backend_only_chooses_within_the_default_variant(ktune):
    told = explain(ktune, "m=256,n=256,k=256", ALONE, backend="vulkan")
    assert "tier: default" in told and "nothing shows that it beats the variant" in told
    told = explain(ktune, "m=256,n=256,k=256", ALONE, backend="vulkan", config=BLOCKED)
    assert "tier: architecture" in told and "BLOCK_M=32" in told


def test_a_refusal_is_given_in_words(ktune):
    told = explain(ktune, "m=4096,n=4096,k=4096", ALONE)
    assert re.search("refused .* streamed .*: it needs few rows or columns", told)
    del ktune.env["SCRIPTED_PORTABLE"]
    tune_hopper(ktune, constraints=["TILE == 1024 or n % 100 == 0"])
    told = ktune("explain", "--kernel", "k", "--shape", "n=1001").stdout
    assert re.search("it breaks the constraint .*n % 100.*, since n is 1001", told)


def test_a_users_rule_gives_way_to_the_default_far_from_its_shapes(ktune):
    tune_hopper(ktune, shapes=[{"n": 1000}])
    build_header_user(ktune)
    chosen = by_header(ktune, 1000, 5000, 1000000)
    assert [tier for tier, _ in chosen] == ["exact", "rule", "default"]
    assert chosen[1][1] == chosen[0][1] != chosen[2][1]
    assert [by_library(ktune, f"n={n}") for n in (1000, 5000, 1000000)] == chosen


def test_a_far_rule_still_serves_where_the_default_is_illegal(ktune):
    tune_hopper(ktune, shapes=[{"n": 1000}], constraints=["TILE != 1024 or n < 2000"])
    build_header_user(ktune)
    assert by_header(ktune, 1000000) == [by_library(ktune, "n=1000000")]
    assert by_header(ktune, 1000000)[0][0] == "rule"


def test_a_short_run_cannot_lose_what_the_table_would_have_run(ktune):
    ktune.script()
    ktune.kernel(params={"US": [9, 8, 7, 6, 5, 1]}, shapes=[{"n": 1000}])
    ktune.tune()
    (ktune.folder / "results/ktune.db").unlink()
    ktune.tune("--shape", "n=1100", "--evals", 1)
    assert ktune.winner()["config"] == "US=1"


def test_a_built_in_kernels_winners_outlive_its_source(ktune):
    def run(m):
        shape = f"m={m},n=64,k=64"
        return ktune("run", "--backend", "cpu", "--device", "cpu0", "--shape", shape, "--evals", 2)

    run(64)
    winner = ktune.winner()
    (ktune.folder / "results/ktune.table").unlink()
    with sqlite3.connect(ktune.folder / "results/ktune.db") as database:
        database.execute("UPDATE variants SET hash = printf('%016x', id), part_hashes = '0'")
    assert "its earlier winners are aged" in run(640).stderr
    asked = ["--device", "cpu0", "--kernel", "gemm", "--shape", "m=64,n=64,k=64"]
    told = ktune("explain", "--table", "results/ktune.table", *asked).stdout
    assert f"config: {winner['variant']} {winner['config']}\n  tier: exact" in told


@pytest.mark.parametrize(
    "edit, is_stale",
    [
        ("/* a\n * note */ y[i] = a * x[i] + 2.0f * y[i]; // another\n\n", False),
        ("y[ i ]=a*x[i]\n\t+ 2.0f*y[i] ;", False),
        ('y[i] = a * x[i] + 2.0f * y[i]; (void)"a // b";', True),
        ("#define F (x)\n" + RIGHT, True),
    ],
)
def test_only_an_edit_of_the_meaning_makes_trials_stale(ktune, edit, is_stale):
    first = edit.replace("// b", "// c").replace("F (x)", "F(x)") if is_stale else RIGHT
    ktune.kernel("\n" + first)
    ktune.tune()
    ktune.kernel("\n" + edit)
    assert f"measured {int(is_stale)} configs" in ktune.tune().stderr


def test_a_kernel_that_the_first_release_tuned_is_not_measured_again(ktune):
    shutil.copytree(ROOT / "tests/samples/tuned-by-0.1.0", ktune.folder, dirs_exist_ok=True)
    for source in ktune.folder.glob("*.c.txt"):
        source.rename(source.with_suffix(""))
    here = json.loads(ktune("devices", "--json").stdout)["devices"][-1]
    model, cpu = here["model"], here["backends"][0]
    with sqlite3.connect(ktune.folder / "k.db") as database:
        facts = [model, cpu["driver"], f"{cpu['compiler']}, prelude 0123abcd"]
        database.execute("UPDATE targets SET model = ?, driver = ?, compiler = ?", facts)
    table = ktune.folder / "k.table"
    table.write_text(re.sub("(?m)^device .*", f"device {model}", table.read_text()))
    asked = ["export", "--table", "k.table", "--format", "table", "-o", "-"]
    assert ktune(*asked).stderr == ""
    before = ktune.rows("show", "--db", "k.db")
    told = ktune.tune("--db", "k.db").stderr
    assert "measured 0 configs" in told and "stale" not in told
    assert ktune.rows("show", "--db", "k.db") == before
    assert table.read_text().count(" use ") == len(before) == 2


@pytest.mark.plain_build
def test_many_shapes_get_representatives_and_the_costliest_the_most_trials(ktune):
    ktune.script()
    shapes = [{"n": list(range(100, 3100))}, {"n": 7777, "weight": 1e7}]
    ktune.kernel(params={"US": "range(2000, 1, -1)"}, shapes=shapes)
    assert "the budget allows for 24 of the 3001 shapes" in ktune.tune("--budget", "8s").stderr
    counts = [row["shape"] for row in ktune.rows("show", "--all")]
    assert max(set(counts), key=counts.count) == "n=7777"
    sizes = sorted(int(shape[2:]) for shape in set(counts))
    assert sizes[0] < 150 and sizes[-2] > 2500


PREPARING = """
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static ktune_device *device;

static void must(ktune_status status)
{
    if (status != KTUNE_OK)
        exit(printf("%s\\n", ktune_last_error()) > 0);
}

int main(int argc, char **argv)
{
    ktune_options options = {.size = sizeof options, .backend = argv[1]};
    options.record_path = strcmp(argv[2], "record") ? NULL : "r.yaml";
    must(ktune_open("cpu0", &options, &device));
    if (!options.record_path)
        must(strcmp(argv[2], "r.yaml") ? ktune_prepare_range(device, "gemm", KTUNE_F32, argv[2], 0)
                                       : ktune_prepare_profile(device, argv[2]));
    setenv("KTUNE_CACHE_DIR", "later", 1);
    ktune_queue *queue;
    ktune_buffer buffer;
    must(ktune_queue_create(device, &queue));
    must(ktune_buffer_create(device, 1 << 20, &buffer));
    for (int m = 1; m <= atoi(argv[3]); m++) {
        ktune_gemm_desc desc = {.size = sizeof desc, .dtype = KTUNE_F32, .m = m, .n = 64, .k = 64};
        desc.alpha = 1;
        ktune_plan *plan;
        must(ktune_plan_gemm(device, &desc, &plan));
        ktune_plan_destroy(plan);
        if (options.record_path)
            must(ktune_gemm(queue, &desc, buffer, buffer, (ktune_buffer){buffer.handle, 1 << 19}));
    }
    must(ktune_queue_wait(queue));
    return argc != 4;
}
"""


@pytest.mark.plain_build
@pytest.mark.parametrize("api", ["opencl", "vulkan"])
def test_nothing_is_compiled_after_a_range_or_a_profile_is_prepared(ktune, need, api):
    def compiles(*args):
        shutil.rmtree(ktune.folder / "later", ignore_errors=True)
        subprocess.run([app, api, *args], cwd=ktune.folder, check=True)
        return (ktune.folder / "later").exists()

    need(api)
    app = ktune.build(PREPARING)
    assert not compiles("m=1..4096 n=64 k=64", "4096")
    assert compiles("m=4096 n=64 k=64", "3")
    assert compiles("record", "3")
    assert f"dtype: f32\n    backend: {api}\n" in (ktune.folder / "r.yaml").read_text()
    assert not compiles("r.yaml", "3")
    listed = ktune("run", "r.yaml", "--device", "cpu0", "--dry-run").stdout
    assert set(re.findall(r"on cpu0 \((\w+)\)", listed)) == {api}


@pytest.mark.plain_build
@pytest.mark.parametrize(
    "sizes, message",
    [
        ("m=9..1 n=1 k=1", "'m=9..1' is not NAME=LOW..HIGH:STEP"),
        ("m=1..9:0 n=1 k=1", "'m=1..9:0' is not"),
        ("m=1..9 n=1", "a range of gemm needs 'k'"),
        ("m=1 n=1 k=1 trans_a=0..2", "trans_a is 2"),
        ("m=1..4096 n=1..4096 k=1", "narrow it, or give steps"),
        ("r.yaml", "cannot read r.yaml"),
    ],
)
def test_a_bad_range_is_named(ktune, sizes, message):
    command = [ktune.build(PREPARING), "cpu", sizes, "1"]
    result = subprocess.run(command, cwd=ktune.folder, capture_output=True, text=True)
    assert result.returncode == 1 and message in result.stdout


def test_a_backend_that_is_far_behind_gets_no_more_time(ktune):
    ktune.script()
    del ktune.env["SCRIPTED_GPU"]
    ktune.kernel(params={"US": [100000, 90000]}, shapes=[{"n": [10, 20]}])
    ktune.write("p.yaml", "{backends: fastest, tune: [{manifest: k.yaml}]}")
    assert "scripted is left out" in ktune.tune(file="p.yaml").stderr
    backends = [row["backend"] for row in ktune.rows("show", "--all")]
    assert (backends.count("cpu"), backends.count("scripted")) == (4, 1)


@pytest.mark.parametrize("profile", ["general", "wide"])
def test_a_profile_of_everything_has_every_kernel(ktune, devices, profile):
    refusal = ktune("run", "--kernel", "none", "--shape", "n=1", status=2).stderr
    listed = ktune("run", profile, "--device", "cpu0", "--backend", "cpu", "--dry-run").stdout
    left_out = set(refusal.split("there are ")[1].split()) - set(re.findall(r"(?m)^(\w+)/", listed))
    has_panels = "bf16_dot" in devices["cpu0"]["cpu"]["features"]
    assert left_out <= (set() if has_panels else {"gemm_prepared", "gemm_prepared_to_f32"})


@pytest.mark.plain_build
def test_the_scoreboard_sets_fresh_shapes_beside_their_fastest_peer(ktune):
    def score(seed, kernels):
        asked = ["--device", "cpu0", "--kernel", kernels, "--dtype", "f32", "--cache", "warm"]
        return ktune("bench", "wide", "--seed", seed, *asked, "--table", "e.table", "--csv")

    ktune.write("e.table", EMPTY)
    first, second = (score(seed, "add") for seed in (1, 2))
    assert re.findall(r"n=\d+", first.stdout) != re.findall(r"n=\d+", second.stdout)
    assert re.search(r"1  add in f32 on cpu\n\nThe worst shapes:\n.* and copy ", first.stderr)


@pytest.mark.plain_build
def test_onednn_computes_what_ktune_does(ktune):
    ktune.env["LD_LIBRARY_PATH"] = str(from_conda("libdnnl.so.3").parent)
    where = ["--device", "cpu0", "--backend", "cpu", "--dtype", "f32"]
    checked = ktune("check", *where, "--variant", "onednn")
    right = re.findall(r"(\w+)/onednn in f32: [1-9]\d* right, 0 failed", checked.stdout)
    layers = "add gelu reduce_sum max_pool rms_norm cast batchnorm softmax gemv gemm conv2d"
    assert set(layers.split()) <= set(right)

    shape = "n=2,c=8,h=9,w=7,k=16,r=3,s=3,pad_h=1,stride_w=2,groups=2"
    asked = [*where, "--kernel", "conv2d", "--shape", shape, "--cache", "warm"]
    (row,) = ktune.rows("bench", *asked, "--against", "onednn")
    assert row["peer_version"].startswith("oneDNN 3.") and float(row["speedup"]) > 0
