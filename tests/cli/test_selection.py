"""What a table selects, through the program, the library and the generated header alike."""

import math
import os
import random
import re
import shutil
import subprocess

import pytest
from conftest import BUILD, ROOT, warnings_in
from test_expressions import generate, pythons

TIERS = [None, "exact", "rule", "architecture", "vendor", "anywhere", "default"]
HOPPER = {
    "gpu": "Hopper",
    "vendor": 0x10DE,
    "architecture": 90,
    "workgroup": 1024,
    "shared": 232448,
    "units": 132,
}
SMALL = {**HOPPER, "gpu": "Small", "workgroup": 128, "shared": 16384}

# A launch, and a wave for each round of tiles over the compute units. Large tiles are efficient.
TIME = "4 + ceil(ceil(n / TILE) / device.compute_units) * (TILE / 64 + 1) * (1 + 32 / WG)"


def true_time(n, tile, wg):
    return 4 + math.ceil(math.ceil(n / tile) / 132) * (tile / 64 + 1) * (1 + 32 / wg)


def write_kernel(ktune, **keys):
    ktune.write("k.cl", "void k(float us, float *y) { y[0] = 1; }")
    ktune.write("one.c", "void one(float us, float *y) { y[0] = 1; }")
    manifest = {
        "source": "k.cl",
        "params": {"WG": [512, 64], "TILE": [1024, 64, 256, 4096]},
        "workgroup": ["WG"],
        "groups": ["ceil(n / TILE)"],
        "shared": "32 * TILE",
        "flops": "n",
        "rules": ["n >= 1"],
        "shapes": [{"n": [1000, 20000, 1000000]}],
        "args": [
            {"name": "us", "type": "f32", "value": TIME},
            {"name": "y", "type": "f32", "size": 1, "access": "out"},
        ],
        "reference": {"source": "one.c", "entry": "one"},
    }
    ktune.kernel(**{**manifest, **keys})


def tune_hopper(ktune, *args, **keys):
    ktune.script(**HOPPER)
    write_kernel(ktune, **keys)
    return ktune.tune(*args)


def by_library(ktune, *sizes, table="results/ktune.table"):
    output = subprocess.check_output(
        [BUILD / "tests/lookup", table, "k", *sizes], cwd=ktune.folder, env=ktune.env, text=True
    )
    tier, config = output.splitlines()[0].split(" ", 1)
    return TIERS[int(tier)], config


PROGRAM = """
#include <locale.h>
#include <stdlib.h>
#include "results/ktune_selection.h"
static uint32_t setting(const char *name) { return (uint32_t)atoi(getenv(name)); }
int main(int argc, char **argv)
{
    char architecture[16];
    ktune_target target;
    memset(&target, 0, sizeof target);
    snprintf(architecture, sizeof architecture, "sm_%u", setting("SCRIPTED_ARCHITECTURE"));
    target.name = getenv("SCRIPTED_GPU");
    target.backend = "opencl";
    target.architecture = architecture;
    target.vendor_id = setting("SCRIPTED_VENDOR");
    target.max_workgroup = setting("SCRIPTED_WORKGROUP");
    target.shared_memory = setting("SCRIPTED_SHARED");
    target.compute_units = setting("SCRIPTED_UNITS");
    if (!setlocale(LC_ALL, ""))
        return 1;
    for (int i = 1; i < argc; i++) {
        ktune_k_sizes sizes = {atoll(argv[i])};
        ktune_k_config config;
        if (ktune_k_select(&target, &sizes, 0, &config))
            printf("%s %s\\n", config.tier, config.launches[0].options);
        else
            puts("none ");
    }
    return 0;
}
"""
STRICT = ["-Wall", "-Wextra", "-Wshadow", "-pedantic", "-Werror"]


def build_header_user(ktune):
    ktune.write("main.c", PROGRAM)
    subprocess.check_call(["cc", "-std=c99", *STRICT, "main.c"], cwd=ktune.folder)


def by_header(ktune, *sizes):
    output = subprocess.check_output(
        ["./a.out", *map(str, sizes)], cwd=ktune.folder, env=ktune.env, text=True
    )
    return [tuple(line.replace("-D", "").split(" ", 1)) for line in output.splitlines()]


def pairs(config):
    return {name: int(value) for name, value in re.findall(r"(\w+)=(\d+)", config)}


@pytest.mark.plain_build
def test_the_rule_learns_waves_and_fill(ktune):
    shapes = [{"spread": {"n": [100, 4000000]}, "count": 30}]
    messages = tune_hopper(ktune, shapes=shapes).stderr
    assert float(re.search(r"held-out shapes the rule gets ([\d.]+)", messages)[1]) > 0.98
    build_header_user(ktune)
    chance = random.Random(5)
    sizes = [int(10 ** chance.uniform(2, 7)) | 1 for _ in range(200)]
    chosen = by_header(ktune, *sizes)
    for n, (tier, config) in zip(sizes, chosen):
        best = min(true_time(n, tile, 512) for tile in (64, 256, 1024, 4096))
        assert tier in ("rule", "exact")
        assert best / true_time(n, pairs(config)["TILE"], pairs(config)["WG"]) > 0.97
    assert len({config for _, config in chosen}) == 4
    assert [by_library(ktune, f"n={n}") for n in sizes[:12]] == chosen[:12]


@pytest.mark.plain_build
def test_leaders_are_timed_at_every_shape(ktune):
    params = {"WG": [512, 256, 128, 64], "TILE": "range(64, 4097, 64)"}
    tune_hopper(ktune, "--evals", 20, params=params)
    trials = ktune.rows("show", "--all")
    assert len(trials) == 60
    leaders = re.findall(r"config \w+ main \w+ (.*)\n +cost", ktune.table())
    assert max(sum(row["config"] == leader for row in trials) for leader in leaders) == 3


@pytest.mark.plain_build
def test_max_configs_trades_size_for_speed(ktune):
    tune_hopper(ktune)
    for source in (["--db", "results/ktune.db"], ["--table", "results/ktune.table"]):
        ktune("export", *source, "--format", "table", "--max-configs", 1, "-o", "one.table")
        own = (ktune.folder / "one.table").read_text().split("anywhere")[0]
        assert own.count(" config ") == 1
        chosen = {by_library(ktune, f"n={n}", table="one.table")[1] for n in (1000, 1000000)}
        assert len(chosen) == 1
    assert by_library(ktune, "n=1000")[1] != by_library(ktune, "n=1000000")[1]


def test_a_device_that_was_never_tuned_gets_a_legal_config_and_is_told_so(ktune):
    tune_hopper(ktune)
    build_header_user(ktune)
    for device, tier in [
        ({}, "exact"),
        ({"driver": 2}, "exact"),
        ({"gpu": "Hopper II"}, "architecture"),
        ({"gpu": "Ampere", "architecture": 80}, "vendor"),
        ({"gpu": "Stranger", "vendor": 0x1002}, "anywhere"),
        (SMALL, "anywhere"),
        ({**SMALL, "vendor": 0x13B5}, "anywhere"),
    ]:
        ktune.script(**{**HOPPER, "driver": 0, **device})
        chosen = by_library(ktune, "n=1000000")
        assert chosen[0] == tier
        assert by_header(ktune, 1000000) == [chosen]
        assert pairs(chosen[1])["WG"] <= int(ktune.env["SCRIPTED_WORKGROUP"])
        assert 32 * pairs(chosen[1])["TILE"] <= int(ktune.env["SCRIPTED_SHARED"])
        told = ktune("explain", "--kernel", "k", "--shape", "n=1000000").stdout
        assert f"config: main {chosen[1]}\n  tier: {tier}" in told
        assert ("another driver" in told) == ("driver" in device)
    ktune.script(**SMALL)
    told = ktune("explain", "--kernel", "k", "--shape", "n=1000000").stdout
    assert re.search(r"refused \(architecture\) main WG=512 .*needs 512 threads.* has 128", told)
    ktune.script(workgroup=32)
    assert by_header(ktune, 1000) == [("none", "")]
    assert "has 32" in ktune("explain", "--kernel", "k", "--shape", "n=1000", status=1).stderr


def test_a_stranger_gets_the_least_worst_case_loss_over_all_devices(ktune):
    args = [
        {"name": "us", "type": "f32", "value": "TILE if device.compute_units > 9 else 100 / TILE"},
        {"name": "y", "type": "f32", "size": 1, "access": "out"},
    ]
    tune_hopper(ktune, args=args, params={"WG": [64], "TILE": [1, 10, 100]}, shapes=[{"n": 8}])
    ktune.script(gpu="Other", vendor=0x1002, units=4)
    ktune.tune()
    assert by_library(ktune, "n=8") == ("exact", "WG=64 TILE=100")
    ktune.script(gpu="Stranger", vendor=0x8086)
    assert by_library(ktune, "n=8") == ("anywhere", "WG=64 TILE=10")


def test_a_config_that_was_wrong_anywhere_is_used_only_where_it_was_checked(ktune):
    ktune.script(**HOPPER)
    write_kernel(ktune, params={"WG": [64], "TILE": [4096, 64]}, shapes=[{"n": [100, 200]}])
    ktune.write("k.cl", "void k(float us, float *y) { y[0] = TILE != 64 || N == 100; }")
    text = (ktune.folder / "k.yaml").read_text()
    ktune.write("k.yaml", text.replace("{", '{"defines": {"N": "n"},', 1))
    ktune.tune()
    assert by_library(ktune, "n=100") == ("exact", "WG=64 TILE=64")
    assert by_library(ktune, "n=101") == ("rule", "WG=64 TILE=4096")


def test_the_built_in_kernels_fit_a_small_device(ktune):
    ktune.script(**{**SMALL, "architecture": 50}, portable=1)
    ktune.write("empty.table", "ktune-table 1\nend\n")
    for kernel, shape in [("gemm", "m=4096,n=4096,k=4096"), ("gemv", "m=4096,n=4096")]:
        told = ktune("explain", "--table", "empty.table", "--kernel", kernel, "--shape", shape)
        assert "tier: default" in told.stdout


def test_a_shipped_table_serves_its_architecture_unless_the_user_has_one(ktune):
    def explain(table="ktune-table 1\nend\n", **device):
        ktune.script(**{**HOPPER, **device}, portable=1)
        ktune.write("own.table", table)
        shape = ["--kernel", "gemm", "--shape", "m=300,n=5000,k=700"]
        return ktune("explain", "--table", "own.table", *shape).stdout

    assert "tier: architecture" in explain() and "that ktune comes with" in explain()
    assert "tier: default" in explain(architecture=80)
    assert "tier: default" in explain(vendor=0x1002)
    shipped = (ROOT / "results/devices/nvidia-h100-80gb-hbm3/selection.table").read_text()
    told = explain(
        shipped.replace("NVIDIA H100 80GB HBM3", "Hopper").replace("backend cuda", "backend opencl")
    )
    assert "tuned on: Hopper (opencl)\n" in told


def test_backends_are_ranked_by_the_weighted_workload(ktune):
    ktune.script(gpu="")
    del ktune.env["SCRIPTED_GPU"]
    for fast_at_heavy, best in [(1, "scripted"), (0, "cpu")]:
        shutil.rmtree(ktune.folder / "results", ignore_errors=True)
        shapes = [{"n": 10, "weight": 1e9 if fast_at_heavy else 1e-9}, {"n": 11}]
        ktune.kernel(
            "(void)US;" + "y[i] = a * x[i] + 2.0f * y[i];",
            shapes=shapes,
            defines={"US": "0.0001 if n == 10 else 1000"},
        )
        ktune.tune()
        assert re.search(r"backend (\w+)", ktune.table())[1] == best
        assert f", {best})" in ktune("explain", "--kernel", "k", "--shape", "n=12").stdout


@pytest.mark.plain_build
def test_the_oracle_measures_the_loss_and_feeds_no_table(ktune):
    tune_hopper(ktune, "--shape", "n=1000000")
    before = ktune.rows("show", "--all")
    rows = ktune.rows("bench", "k.yaml", "--against", "oracle", "--cache", "warm")
    for row, n in zip(rows, (1000, 20000, 1000000), strict=True):
        best = min(true_time(n, tile, 512) for tile in (64, 256, 1024, 4096))
        chosen = true_time(n, pairs(row["config"])["TILE"], 512)
        assert float(row["speedup"]) == pytest.approx(best / chosen, abs=0.01)
    assert float(rows[0]["speedup"]) < 0.9
    assert ktune.rows("show", "--all") == before


def test_an_edited_source_is_reported_and_its_configs_are_not_selected(ktune):
    tune_hopper(ktune)
    ktune.write("k.cl", "void k(float us, float *y) { y[0] = 2 - 1; }")
    header = ["--format", "header", "-o", "results/ktune_selection.h"]
    messages = ktune("export", "--table", "results/ktune.table", *header).stderr
    assert "warning: k/main has changed since it was tuned on Hopper" in messages
    build_header_user(ktune)
    assert by_header(ktune, 1000) == [("default", "WG=512 TILE=1024")]
    assert (
        "3 of this device's entries are stale"
        in ktune("explain", "--kernel", "k", "--shape", "n=1000").stdout
    )


def test_two_headers_and_the_library_share_a_program_and_exports_repeat(ktune):
    tune_hopper(ktune)
    for prefix in ("one", "two"):
        ktune("export", "--format", "header", "--prefix", prefix, "-o", f"{prefix}.h")
    again = ktune("export", "--format", "header", "--prefix", "one", "-o", "-").stdout
    assert again == (ktune.folder / "one.h").read_text()
    includes = "".join(f'#include "{name}"\n' for name in ("one.h", "two.h", "ktune/ktune.h"))
    ktune.write("main.c", includes + PROGRAM)
    for compiler in (["cc", "-std=c99"], ["c++", "-std=c++17", "-x", "c++"]):
        subprocess.check_call([*compiler, *STRICT, f"-I{ROOT}/include", "main.c"], cwd=ktune.folder)
        assert by_header(ktune, 1000) == [("exact", "WG=512 TILE=64")]


def test_compiled_expressions_mean_what_they_mean_in_python(ktune):
    chance = random.Random(33)
    texts = [generate(chance, 3, "n n 0 1 3 8 -5 0.5 2.25".split()) for _ in range(400)]
    texts = [t for t in texts if all(pythons(re.sub(r"\bn\b", n, t)) for n in ("1", "7"))][:100]
    texts += ["sum(i * n for i in range(n, 0, -2) if i != 3)", "log2(n + 9 // n)", "n << 3 >> 1"]
    defines = {f"D{i}": text for i, text in enumerate(texts)}
    ktune.script(**HOPPER)
    write_kernel(ktune, defines=defines, params={"WG": [64], "TILE": [64]}, shapes=[{"n": 1}])
    ktune.write("k.cl", f"/* {' '.join(defines)} */ void k(float us, float *y) {{ y[0] = 1; }}")
    ktune.tune()
    (ktune.folder / "k.yaml").unlink()  # so the header comes from the table's own definition
    header = ["--format", "header", "-o", "results/ktune_selection.h"]
    ktune("export", "--table", "results/ktune.table", *header)
    build_header_user(ktune)
    ((_, options),) = by_header(ktune, 7)
    values = [float(pair.split("=")[1]) for pair in options.split()[2:]]
    scope = {"n": 7, "ceil": math.ceil, "floor": math.floor, "log2": math.log2}
    assert values == pytest.approx([float(eval(text, scope)) for text in texts], rel=1e-14)


def test_a_decimal_comma_changes_nothing(ktune):
    if not os.path.exists("/usr/share/i18n/locales/de_DE"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("the locales package is absent")
    ktune.script(**HOPPER)
    params = {"WG": [512], "TILE": [1024, 64], "SCALE": [0.25]}
    write_kernel(ktune, params=params, defines={"HALF": "n / 2"})
    ktune.write("k.cl", "void k(float us, float *y) { y[0] = HALF > 0; }")
    ktune.tune()
    build_header_user(ktune)

    def everything():
        command = [BUILD / "tests/lookup", "results/ktune.table", "k", "n=777"]
        told = subprocess.check_output(command, cwd=ktune.folder, env=ktune.env, text=True)
        return told, by_header(ktune, 777), ktune("export", "--format", "table", "-o", "-").stdout

    plain = everything()
    assert plain[1] == [("rule", "WG=512 TILE=64 SCALE=0.25 HALF=388.5")]
    subprocess.check_call(["localedef", "-i", "de_DE", "-f", "ISO-8859-1", ktune.folder / "de_DE"])
    ktune.env.update(LOCPATH=str(ktune.folder), LC_ALL="de_DE")
    assert subprocess.check_output(["locale", "decimal_point"], env=ktune.env) == b",\n"
    assert everything() == plain


def test_a_table_as_editors_save_it_selects_the_same(ktune):
    tune_hopper(ktune)
    ktune.write("saved.table", b"\xef\xbb\xbf" + ktune.table().replace("\n", "\r\n").encode())
    for n in ("n=1000", "n=5555"):
        assert by_library(ktune, n, table="saved.table") == by_library(ktune, n)


def test_a_wrong_default_is_never_fallen_back_on(ktune):
    ktune.script(**HOPPER)
    guard = ["TILE == 4096 or n % TILE == 0"]
    params = {"WG": [64], "TILE": [4096, 64]}
    write_kernel(ktune, params=params, shapes=[{"n": 128}], constraints=guard)
    ktune.write("k.cl", "void k(float us, float *y) { y[0] = TILE == 64; }")
    ktune.tune()
    refusal = ktune("explain", "--kernel", "k", "--shape", "n=33", status=1).stderr
    assert "the default one was found wrong" in refusal
    build_header_user(ktune)
    output = subprocess.run(["./a.out", "33"], cwd=ktune.folder, env=ktune.env, capture_output=True)
    assert b"TILE" not in output.stdout


def test_a_config_that_was_wrong_on_one_device_is_in_no_other_s_rule(ktune):
    keys = {"defines": {"UNITS": "device.compute_units"}, "shapes": [{"n": [128, 256]}]}
    write_kernel(ktune, params={"WG": [64], "TILE": [4096, 64]}, **keys)
    ktune.write("k.cl", "void k(float us, float *y) { y[0] = TILE != 64 || UNITS == 132; }")
    for device in (HOPPER, {**HOPPER, "gpu": "Sibling", "units": 60}):
        ktune.script(**device)
        ktune.tune()
    ktune.script(**HOPPER)
    assert by_library(ktune, "n=128") == ("exact", "WG=64 TILE=64")
    assert by_library(ktune, "n=129") == ("rule", "WG=64 TILE=4096")


def test_an_odd_shape_gets_a_slow_config_rather_than_none(ktune):
    params = {"WG": [64], "TILE": [64, 1]}
    shapes = [{"n": [64000, 128000]}]
    tune_hopper(ktune, params=params, shapes=shapes, constraints=["n % TILE == 0"])
    ktune("export", "--format", "table", "--max-configs", 1, "-o", "one.table")
    assert by_library(ktune, "n=33", table="one.table") == ("anywhere", "WG=64 TILE=1")


@pytest.mark.plain_build
def test_a_table_with_more_than_the_database_is_kept(ktune):
    tune_hopper(ktune)
    assert not warnings_in(ktune.tune().stderr)
    (ktune.folder / "results/ktune.db").unlink()
    ktune.script(**SMALL)
    assert "keeps 3 winners that the database lacks" in ktune.tune().stderr
    assert by_library(ktune, "n=1000")[0] == "exact"
    ktune.script(**HOPPER)
    assert by_library(ktune, "n=1000")[0] == "exact"
    assert by_library(ktune, "n=1001")[0] == "rule"


def test_a_header_s_macro_is_real_just_where_the_tuner_s_is(ktune):
    defines = {"A": "n / 2 if n > 100 else n", "B": "min(n, 2.5)", "C": "2 * (n % 2 or 0.5)"}
    ktune.script(**HOPPER)
    write_kernel(ktune, params={"WG": [64], "TILE": [64]}, defines=defines, shapes=[{"n": 1}])
    ktune.write("k.cl", "void k(float us, float *y) { y[0] = A + B + C > 0; }")
    ktune.tune()
    build_header_user(ktune)
    assert [config.split(" ", 2)[2] for _, config in by_header(ktune, 1, 1024)] == [
        "A=1 B=1 C=2",
        "A=512.0 B=2.5 C=1.0",
    ]


def test_export_refuses_a_misspelt_kernel_and_spares_its_inputs(ktune):
    tune_hopper(ktune)
    export = ["export", "--table", "results/ktune.table", "--format", "table"]
    assert "'typo'" in ktune(*export, "--kernel", "k,typo", "-o", "-", status=2).stderr
    assert "overwrite" in ktune(*export, "-o", "k.yaml", status=2).stderr
    write_kernel(ktune, params={"WG": [32], "TILE": [8]})
    assert "has changed since it was tuned" in ktune(*export, "-o", "-").stderr
