"""What a config must pass before it is selected, and where it is then selected."""

import contextlib
import json
import shutil
import sqlite3
import subprocess

import pytest
from conftest import ARGS, RIGHT, ROOT, warnings_in

# US=1 is the faster, by the scripted clock.
PARAMS = {"US": [9, 1]}


def tune_with_gap(ktune, condition, sizes=(64, 128, 4096), params=PARAMS, **keys):
    ktune.script()
    ktune.kernel(
        f"if (US > 1 || ({condition})) {RIGHT}", params=params, shapes=[{"n": sizes}], **keys
    )
    return ktune.tune().stderr


def by_library(ktune, n):
    command = ["explain", "--table", "results/ktune.table", "--kernel", "k", "--shape", f"n={n}"]
    result = subprocess.run(
        [ktune.program, *command], cwd=ktune.folder, env=ktune.env, capture_output=True, text=True
    )
    return result.stdout.split("config: main ")[1].split("\n")[0] if result.stdout else None


def by_header(ktune, sizes):
    program = """
        #include "results/ktune_selection.h"
        #include <stdlib.h>
        int main(int count, char **words) {
            ktune_target device = {0};
            device.name = "Scripted GPU";
            for (int i = 1; i < count; i++) {
                ktune_k_sizes sizes = {atol(words[i])};
                ktune_k_config config;
                if (ktune_k_select(&device, &sizes, 0, &config))
                    printf("US=%d\\n", (int)config.params.US);
                else
                    puts("");
            }
        }
    """
    ktune.write("main.c", program)
    subprocess.run(["cc", "-std=c99", "-Wall", "-Werror", "main.c"], cwd=ktune.folder, check=True)
    lines = subprocess.check_output(["./a.out", *map(str, sizes)], cwd=ktune.folder, text=True)
    return [line or None for line in lines.splitlines()]


@pytest.mark.parametrize(
    ("condition", "sizes", "constraint", "fast", "slow"),
    [
        ("i < n / 64 * 64", (64, 128, 4096), "n % 64 == 0", [256, 192], [65, 63, 96]),
        ("i < n / 3 * 3", (96, 300), "n % 3 == 0", [99, 6], [100, 64]),
        ("(n - 2) % 16 == 0", (66, 130), "n % 16 == 2", [34, 258], [64, 67]),
        ("!(n & (n - 1))", (64, 256), "(n & (n - 1)) == 0", [128, 1024], [192, 65]),
        ("n <= 1024", (64, 256), "n <= 1024", [1000, 65], [1025, 50000]),
        ("n % 8 || i < n / 32 * 32", (64, 128), "n % 32 == 0", [96, 256], [48, 72]),
        ("n >= 5", (64, 256), "n >= 5", [5, 1001], [1, 4]),
    ],
)
def test_a_config_serves_only_where_it_was_found_right(
    ktune, condition, sizes, constraint, fast, slow
):
    assert f"only where {constraint}" in tune_with_gap(ktune, condition, sizes)
    wanted = ["US=1"] * len(fast) + ["US=9"] * len(slow)
    assert [by_library(ktune, n) for n in fast + slow] == wanted
    assert by_header(ktune, fast + slow) == wanted
    assert ktune.table().startswith("ktune-table 2\n")
    assert ktune(
        "export", "--table", "results/ktune.table", "--format", "table", "-o", "results/b.table"
    )
    assert (ktune.folder / "results/b.table").read_text() == ktune.table()
    assert "0 failed" in ktune("check", "--table", "results/ktune.table").stdout


ROWS = """void k(int m, int n, int ld, int flip, int twice, const float *x, float *y) {
    for (int i = 0; i < m; i++) {
        float sum = 0;
        for (int j = 0; j < n; j++) sum += x[(flip ? m - 1 - i : i) * ld + j];
        y[i] = (twice ? 2 : 1) * sum + (%s);
    }
}"""


def tune_rows(ktune, is_wrong, **keys):
    """Its only config is wrong where the condition holds."""
    ktune.write("k.c", ROWS % is_wrong)
    ktune.write("reference.c", ROWS % 0)
    manifest = {
        "kernel": "k",
        "source": "k.c",
        "sizes": {"m": None, "n": None, "ld": "n", "flip": {"flag": 0}, "twice": {"flag": 0}},
        "rules": ["ld >= n"],
        "shapes": [{"m": 64, "n": 64}],
        "args": [
            {"type": "i32", "each": ["m", "n", "ld", "flip", "twice"]},
            {"name": "x", "type": "f32", "size": "m * ld", "access": "in"},
            {"name": "y", "type": "f32", "size": "m", "access": "out"},
        ],
        "reference": {"source": "reference.c", "entry": "k"},
    }
    ktune.write("k.yaml", json.dumps(manifest | keys))
    ktune.tune()


@pytest.mark.plain_build
@pytest.mark.parametrize(
    ("is_wrong", "shape"),
    [
        ("m * n > 4200", "m=66,n=66"),
        ("m * n > 65536", "m=300,n=300"),
        ("flip && twice", "m=64,n=64,flip=1,twice=1"),
        ("flip && ld != n", "m=64,n=64,ld=80,flip=1"),
        ("n == 0", "m=64,n=0"),
    ],
)
def test_a_fault_that_needs_two_sizes_or_an_empty_sum_is_kept_out(ktune, is_wrong, shape):
    tune_rows(ktune, is_wrong)
    ktune("explain", "--kernel", "k", "--shape", "m=60,n=56")
    told = ktune("explain", "--kernel", "k", "--shape", shape, status=1).stderr
    assert "right only where" in told


@pytest.mark.plain_build
def test_a_new_check_shape_is_checked(ktune):
    tune_rows(ktune, "m == 700 && n == 900")
    asked = ("explain", "--kernel", "k", "--shape", "m=700,n=900")
    ktune(*asked)
    tune_rows(ktune, "m == 700 && n == 900", check_shapes=[{"m": 700, "n": 900}])
    assert "right only where" in ktune(*asked, status=1).stderr


def test_a_parameter_that_the_source_overrides_is_named(ktune):
    fixed = "\n#define PER 4\n#ifndef STEP\n#define STEP 1\n#endif\n/*\n#define US 1\n*/\n"
    ktune.kernel(fixed + RIGHT, params={"PER": [1, 2], "STEP": [1], "US": [1]})
    (warning,) = warnings_in(ktune.tune("--dry-run").stderr)
    assert "has its own #define of PER" in warning


def test_a_default_with_no_tail_is_refused_there(ktune):
    tune_with_gap(ktune, "i < n / 64 * 64", params={"US": [1]})
    assert (
        [by_library(ktune, n) for n in (256, 65)] == by_header(ktune, [256, 65]) == ["US=1", None]
    )
    told = ktune("explain", "--kernel", "k", "--shape", "n=65", status=1).stderr
    assert "right only where n % 64 == 0" in told


def test_the_run_names_the_parameter_and_is_content_with_the_constraint(ktune):
    ktune.kernel(f"if (i < n / PER * PER) {RIGHT}", params={"PER": [32]}, shapes=[{"n": 64}])
    assert "such as 'n % PER == 0'" in ktune.tune().stderr
    keys = {"params": {"PER": [32]}, "shapes": [{"n": 64}], "constraints": ["n % PER == 0"]}
    ktune.kernel(f"if (i < n / PER * PER) {RIGHT}", **keys)
    assert not warnings_in(ktune.tune().stderr)
    assert ktune.table().startswith("ktune-table 1\n")


def test_with_no_reference_a_default_that_leaves_its_tail_unwritten_is_guarded(ktune):
    args = [*ARGS[:3], {**ARGS[3], "access": "out"}]
    ktune.kernel("if (i < n / 8 * 8) y[i] = x[i];", args=args, shapes=[{"n": 64}], reference=None)
    assert "only where n % 8 == 0" in ktune.tune().stderr


@pytest.mark.plain_build
def test_a_loop_that_the_device_cuts_short_serves_no_longer_shapes(ktune, need):
    limit = need("vulkan")["max_loop"]
    if not limit:
        pytest.skip("this Vulkan driver has no limit on loops")
    ktune.kernel("for (; i < n; i += 32) " + RIGHT, "vulkan", groups=[1])
    said = ktune.tune().stderr
    assert "on vulkan fails at n=" in said
    # A busy machine can run out of time to find the bound, and then only the tuned shape is served.
    served = 100000 if "only where n <= " in said else 1001
    ktune("explain", "--kernel", "k", "--shape", f"n={served}")
    ktune("explain", "--kernel", "k", "--shape", f"n={32 * limit + 64}", status=1)


@pytest.mark.parametrize("condition", ["launch % 3 == 0", "launch == 2", "launch == 90"])
def test_every_launch_is_compared(ktune, condition):
    ktune.script()
    body = f"static int launch; launch += !i; {RIGHT} if (US == 1 && {condition}) y[0] = 7;"
    ktune.kernel(body, params=PARAMS)
    ktune.tune()
    assert ktune.statuses() == {"US=9": "ok", "US=1": "wrong"}


def test_a_result_that_varies_at_one_shape_is_selected_at_none(ktune):
    ktune.script()
    body = f"static int launch; {RIGHT} if (US == 1 && n > 5000 && !i) y[0] += ++launch;"
    ktune.kernel(body, params=PARAMS, shapes=[{"n": 64}])
    assert "It is selected at no shape" in ktune.tune().stderr
    assert ktune.winner()["config"] == "US=9"
    ktune.tune("--shape", "n=32")
    assert {row["config"] for row in ktune.rows("show")} == {"US=9"}
    assert "US=1" not in ktune.table()


@pytest.mark.plain_build
@pytest.mark.parametrize(
    ("access", "element"),
    [
        ("(void)*(volatile float *)&x[n + 100];", "x[1101]"),
        ("y[n + 100000] = 1;", "y[101001]"),
        ("(void)*(volatile float *)&x[-1];", "x[-1]"),
    ],
)
def test_a_stray_access_on_the_host_is_caught(ktune, access, element):
    ktune.kernel(f"{RIGHT} if (STRAY && !i) {access}", params={"STRAY": [0, 1]})
    ktune.tune()
    assert ktune.statuses()["STRAY=0"] == "ok"
    assert ktune.statuses()["STRAY=1"] != "ok"
    if access.startswith("(void)"):
        assert f"{element} was read or written" in ktune.trials()["STRAY=1"]["detail"]


def test_configs_that_agree_against_the_default_leave_nothing_selected(ktune):
    ktune.kernel(RIGHT + "y[i] += MODE == 0;", params={"MODE": "range(4)"}, reference=None)
    said = ktune.tune(status=1).stderr
    assert "3 configs, such as MODE=" in said and "disagree with the default" in said
    assert ktune.rows("show") == []


def test_configs_that_disagree_with_each_other_are_counted_as_wrong(ktune):
    ktune.kernel(RIGHT + "y[i] += MODE;", params={"MODE": "range(4)"}, reference=None)
    assert "3 of 4 trials failed: 3 wrong" in ktune.tune().stderr
    assert ktune.winner()["config"] == "MODE=0"


def test_a_disturbed_final_is_not_stored_as_the_winners_time(ktune):
    ktune.script(later_slowness=5, steady_samples=10)
    ktune.kernel(params={"US": [100]})
    assert "5.0 times slower than its winner's trial" in ktune.tune().stderr
    assert float(ktune.winner()["time_us"]) == pytest.approx(100)
    ktune.script(later_slowness=1, slowness=1.1)
    assert not warnings_in(ktune.tune().stderr)
    assert float(ktune.winner()["time_us"]) == pytest.approx(110)


def test_check_takes_a_tables_own_kernels_and_prints_only_what_ran(ktune):
    ktune.kernel(f"if (i < n / 8 * 8) {RIGHT}", shapes=[{"n": 64}])
    ktune.tune()
    (line,) = ktune("check", "--table", "results/ktune.table").stdout.splitlines()
    assert "k/main" in line and line.endswith(" 0 failed")
    unguarded = [
        line for line in ktune.table().splitlines() if not line.strip().startswith("only ")
    ]
    ktune.write("results/old.table", "\n".join(unguarded))
    assert "at n=65" in ktune("check", "--table", "results/old.table", status=1).stdout


# ---- What 0.1.0 stored ----


def as_version_1(path):
    """Makes a database what an older checker left: it trusted the config that it had timed best."""
    with contextlib.closing(sqlite3.connect(path)) as db:
        db.executescript("""
            DROP TABLE verdicts;
            ALTER TABLE trials DROP COLUMN checker;
            ALTER TABLE trials DROP COLUMN thorough;
            ALTER TABLE trials DROP COLUMN joules;
            PRAGMA user_version = 1;
        """)


@pytest.mark.plain_build
def test_an_older_checkers_winners_keep_their_times_and_get_the_new_check(ktune):
    ktune.script()
    fault = (
        'int access(const char *, int); if (US == 1 && x[i] == 0 && !access("fault", 0)) y[i] = 7;'
    )
    ktune.kernel(RIGHT + fault, params=PARAMS, shapes=[{"n": [100, 200]}])
    ktune.tune()
    as_version_1(ktune.folder / "results/ktune.db")
    assert [row["config"] for row in ktune.rows("show")] == ["US=1", "US=1"]
    assert "tier: rule" in ktune("explain", "--kernel", "k", "--shape", "n=150").stdout

    ktune.write("fault", "")
    assert "measured 0 configs" in ktune.tune("--shape", "n=100").stderr
    assert [(row["config"], row["time_us"]) for row in ktune.rows("show")] == [("US=9", "9")] * 2
    assert "US=1" not in ktune.table()


@pytest.mark.plain_build
def test_a_tables_winners_get_the_check_though_their_database_is_gone(ktune):
    ktune.script()
    fault = (
        'int access(const char *, int); if (US == 1 && x[i] == 0 && !access("fault", 0)) y[i] = 7;'
    )
    ktune.kernel(RIGHT + fault, params=PARAMS, shapes=[{"n": 100}])
    ktune.tune()
    (ktune.folder / "results/ktune.db").unlink()
    ktune.write("fault", "")
    assert "the table's winner of k n=100" in ktune.tune("--shape", "n=50", "--evals", 1).stderr
    assert [by_library(ktune, n) for n in (100, 70)] == ["US=9", "US=9"]


@pytest.mark.parametrize("version", [1, 2])
def test_the_upgrade_keeps_every_row_and_gives_the_current_schema(ktune, version):
    def columns(path):
        with contextlib.closing(sqlite3.connect(ktune.folder / path)) as db:
            query = (
                "SELECT m.name, c.* FROM sqlite_schema m, pragma_table_info(m.name) c ORDER BY 1"
            )
            return db.execute(query).fetchall(), db.execute("PRAGMA user_version").fetchall()

    shutil.copy(ROOT / f"tests/samples/version{version}.db", ktune.folder / "old.db")
    before = ktune.rows("show", "--all", "--db", "old.db")
    assert columns("old.db")[1] == [(version,)]
    ktune.kernel()
    ktune.tune("--db", "new.db")
    ktune.tune("--db", "old.db")
    assert columns("old.db") == columns("new.db")
    assert ktune.rows("show", "--all", "--db", "old.db")[: len(before)] == before
