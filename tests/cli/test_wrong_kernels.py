"""A wrong kernel must never win."""

import pytest
from conftest import ARGS, RIGHT

FAULTS = """
    if (FAULT == 1 && i >= 32) y[i] = 0.0f;
    else if (FAULT == 2) y[i] = x[i] + 2.0f * y[i];
    else if (FAULT == 3 || (FAULT == 4 && i >= n / 2)) {}
    else if (FAULT == 7) y[i] = (x[i] - x[i]) / (y[i] - y[i]) + x[n];
    else y[i] = a * x[i] + 2.0f * y[i];
    if (FAULT == 5 && i == 0) y[n] += x[n];
    if (FAULT == 6 && i == 5) x[i] = 0.0f;
"""


def test_each_fault_is_wrong_and_the_next_config_is_not_blamed(ktune, backend):
    ktune.kernel(FAULTS, backend, params={"FAULT": [0, 3, 4, 5, 8, 6, 9, 1, 2, 7]})
    ktune.tune("--strategy", "exhaustive")
    trials = ktune.trials()
    assert ktune.statuses() == {f"FAULT={f}": "wrong" if 1 <= f <= 7 else "ok" for f in range(10)}
    assert trials["FAULT=1"]["detail"].startswith("y[32] is 0; expected ")
    assert trials["FAULT=4"]["detail"].startswith("y[500] is ")
    assert trials["FAULT=5"]["detail"] == "y[1001] was written, outside its 1001 elements"
    assert trials["FAULT=6"]["detail"].startswith("the input x[5] was changed")
    assert "nan" in trials["FAULT=7"]["detail"]
    assert ktune.winner()["config"] in ("FAULT=0", "FAULT=8", "FAULT=9")


@pytest.mark.plain_build
def test_one_wrong_element_in_sixteen_million_is_found(ktune):
    body = RIGHT + "if (BAD && i == 12345678) y[i] += 0.01f;"
    ktune.kernel(body, params={"BAD": [0, 1]}, shapes=[{"n": 4096 * 4096}])
    ktune.tune()
    assert ktune.trials()["BAD=1"]["detail"].startswith("y[12345678] is ")


def test_an_in_place_kernel_sees_the_same_input_at_every_launch(ktune):
    body = "if (!(y[i] > -1 && y[i] < 1)) __builtin_trap();" + RIGHT
    ktune.kernel(body, params={"P": "range(50)"})
    ktune.tune()
    trials = ktune.trials().values()
    assert {row["status"] for row in trials} == {"ok"}
    assert sum(int(row["samples"]) for row in trials) > 50


def test_a_kernel_that_is_right_only_once_is_wrong(ktune):
    ktune.kernel("static int calls; if (!ONCE || calls++ < n) " + RIGHT, params={"ONCE": [0, 1]})
    ktune.tune()
    assert ktune.statuses() == {"ONCE=0": "ok", "ONCE=1": "wrong"}


def test_a_config_is_checked_at_each_shape(ktune):
    ktune.kernel(f"if (i < n / T * T) {RIGHT}", params={"T": [1, 8]}, shapes=[{"n": [64, 65]}])
    ktune.tune()
    failed = [(r["shape"], r["config"]) for r in ktune.rows("show", "--all") if r["status"] != "ok"]
    assert failed == [("n=65", "T=8")]


def test_outputs_are_poisoned_and_a_halo_stays_untouched(ktune):
    args = [*ARGS[:3], {**ARGS[3], "access": "out"}]
    ktune.kernel("if (i >= FROM) y[i] = x[i];", params={"FROM": [1, 0, 2]}, args=args)
    ktune.write(
        "reference.c",
        "void reference(int n, float a, float *x, float *y) { while (--n) y[n] = x[n]; }",
    )
    ktune.tune()
    trials = ktune.trials()
    assert trials["FROM=1"]["status"] == "ok"
    assert "the reference leaves it untouched" in trials["FROM=0"]["detail"]
    assert "never written" in trials["FROM=2"]["detail"]


def test_an_output_that_the_reference_reads_is_refused(ktune):
    ktune.kernel(args=[*ARGS[:3], {**ARGS[3], "access": "out"}])
    assert "'inout'" in ktune.tune(status=2).stderr


@pytest.mark.plain_build
@pytest.mark.parametrize("rows", [1, 64])
def test_a_deep_sum_passes_in_f32_and_fails_in_half(ktune, rows):
    loop = """void %s(int n, int k, float *x, float *w, float *y) {
        for (int i = 0; i < n; i++) { %s sum = 0;
            for (int p = 0; p < k; p++) sum = %s(sum + x[i * k + p] * w[p]);
            y[i] = sum; } }"""
    args = [{"name": name, "type": "i32", "value": name} for name in "nk"]
    args += [
        {"name": n, "type": "f32", "size": s, "access": "in"} for n, s in (("x", "n * k"), "wk")
    ]
    args += [{"name": "y", "type": "f32", "size": "n", "access": "out"}]
    ktune.kernel(params={"HALF": [0, 1]}, args=args, shapes=[{"n": rows, "k": 100000}])
    narrow = "static float narrow(float v) { volatile float s = v * 8193; return HALF ? s - (s - v) : v; }"
    ktune.write("k.c", narrow + loop % ("k", "float", "narrow"))
    ktune.write("reference.c", loop % ("reference", "double", ""))
    ktune.tune()
    assert ktune.statuses() == {"HALF=0": "ok", "HALF=1": "wrong"}


def test_a_stated_tolerance_replaces_the_default(ktune):
    ktune.kernel(RIGHT + "y[i] += E;", params={"E": [0.05, 0.2]}, tolerance={"absolute": 0.1})
    ktune.tune()
    assert ktune.statuses() == {"E=0.05": "ok", "E=0.2": "wrong"}


@pytest.mark.plain_build
def test_with_no_reference_the_default_config_is_taken_as_right(ktune, backend):
    ktune.kernel(RIGHT + "y[i] += 1.0f * E;", backend, params={"E": [1, 0]}, reference=None)
    assert "the default config's output" in ktune.tune().stderr
    assert ktune.statuses() == {"E=1": "ok", "E=0": "wrong"}


def test_when_every_config_is_wrong_the_old_table_is_kept(ktune):
    ktune.kernel()
    ktune.tune()
    table = ktune.folder / "results/ktune.table"
    before = table.read_bytes()
    ktune.kernel("y[i] = 0;", params={"P": [1, 2]})
    assert "no config is correct" in ktune.tune(status=1).stderr
    assert table.read_bytes() == before
    assert ktune.rows("show") == []


def test_a_kernel_that_works_only_at_its_first_launch_is_wrong(ktune):
    args = [*ARGS[:3], {**ARGS[3], "access": "out"}]
    ktune.kernel(
        "static int calls; if (!ONCE || calls++ < n) y[i] = x[i];",
        params={"ONCE": [0, 1]},
        args=args,
        reference=None,
    )
    ktune.tune()
    assert ktune.statuses() == {"ONCE=0": "ok", "ONCE=1": "wrong"}


def test_a_wild_write_to_the_pristine_data_condemns_no_other_config(ktune):
    # Finds the tuner's own copy of x among the mappings, and changes it.
    body = """
        if (P == 1 && i == 0) {
            void *fopen(), *maps = fopen("/proc/self/maps", "r"); int fscanf();
            for (unsigned long from, to; fscanf(maps, "%lx-%lx %*[^\\n]", &from, &to) == 2;) {
                float *copy = (float *)(from + 16384);
                if (to - from == 36864 && copy != x && copy[0] == x[0]) copy[3] = 7;
            }
        }
    """
    ktune.kernel(body + RIGHT, params={"P": [0, 1, 2, 3]})
    ktune.tune("--strategy", "exhaustive")
    assert ktune.statuses() == {"P=0": "ok", "P=1": "wrong", "P=2": "ok", "P=3": "ok"}


def test_a_byte_that_equals_the_poison_still_has_its_tolerance(ktune):
    ktune.kernel(
        params={"E": [0, 1, 2]},
        args=[ARGS[0], {**ARGS[3], "type": "u8", "access": "out"}],
        reference=None,
        tolerance={"absolute": 1},
    )
    ktune.write("k.c", "void k(int n, unsigned char *y) { while (n--) y[n] = 127 - E; }")
    ktune.tune()
    assert ktune.statuses() == {"E=0": "ok", "E=1": "ok", "E=2": "wrong"}
