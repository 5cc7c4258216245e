"""The strategies, warm starts, and other tuners' files."""

import gzip
import itertools
import json
import math

import pytest
from conftest import RIGHT

PARAMS = {"A": [1, 2, 4, 8, 16, 32], "B": list(range(1, 13)), "C": [0, 1], "D": [1, 2, 3, 4]}


def milliseconds(a, b, c, d):
    """A bowl whose least is 1 at (8, 9, 1, 2), with a corner that fails."""
    if a * b > 200:
        return "RuntimeFailedConfig"
    return 1 + abs(math.log2(a) - 3) + abs(b - 9) / 4 + (1 - c) + abs(d - 2) / 2


def cache_text(time=milliseconds):
    cache = {
        ",".join(map(str, values)): {**dict(zip(PARAMS, values)), "time": time(*values)}
        for values in itertools.product(*PARAMS.values())
    }
    head = {"device_name": "Their GPU", "kernel_name": "k", "problem_size": [64]}
    return json.dumps({**head, "tune_params_keys": list(PARAMS), "cache": cache})


def share(ktune, file, *flags):
    return float(ktune("replay", file, *flags).stdout.split()[0])


def test_the_model_finds_what_chance_does_not(ktune):
    ktune.write("c.json", cache_text())
    shares = {
        s: share(ktune, "c.json", "--evals", 40, "--strategy", s)
        for s in ("auto", "annealing", "random")
    }
    assert 0.98 < shares["auto"] > shares["annealing"] > shares["random"]


def test_the_model_gives_up_rules_of_thumb_that_a_kernel_breaks(ktune):
    def best_at_odd_and_small_sizes(a, b, _, d):
        return 1 + abs(math.log2(a) - 1) / 4 + abs(b - 11) / 4 + abs(d - 3) / 4

    ktune.write("c.json", cache_text(best_at_odd_and_small_sizes))
    assert share(ktune, "c.json", "--evals", 40) > 0.98


@pytest.mark.parametrize("strategy", ["auto", "exhaustive", "random", "annealing"])
def test_a_strategy_tries_each_config_once_and_a_seed_repeats_it(ktune, strategy):
    ktune.write("c.json", cache_text())
    command = ("replay", "c.json", "--strategy", strategy, "--seeds", 1)
    rows = ktune.rows(*command, "--evals", 1000)
    assert [int(row["step"]) for row in rows] == list(range(1, 577))
    assert len({row["config"] for row in rows}) == 576
    assert sum(row["time_us"] == "" for row in rows) == 48
    assert ktune.rows(*command, "--evals", 30) == rows[:30]


def test_a_strategy_sees_only_the_times_that_it_asked_for(ktune):
    ktune.write("c.json", cache_text())
    rows = ktune.rows("replay", "c.json", "--evals", 30, "--seeds", 1)
    asked = {tuple(int(pair[2:]) for pair in row["config"].split()) for row in rows}
    ktune.write("c.json", cache_text(lambda *v: milliseconds(*v) if v in asked else 0.001))
    assert ktune.rows("replay", "c.json", "--evals", 30, "--seeds", 1) == rows


@pytest.mark.parametrize(
    "contents, count",
    [
        (gzip.compress(cache_text().encode()), 576),
        (cache_text()[:-2] + ",\n", 576),
        (cache_text()[:-12], 575),
        (cache_text().replace('"time": "Runtime', '"time": 1e20, "__error__": "Runtime'), 576),
    ],
    ids=["gzipped", "unclosed", "cut", "error-key"],
)
def test_a_cache_is_imported_once_and_never_wins(ktune, contents, count):
    ktune.write("c.json", contents)
    assert f"imported {count} of {count}" in ktune("import", "c.json").stdout
    assert f"imported 0 of {count}" in ktune("import", "c.json").stdout
    trials = ktune.trials()
    assert {(r["device"], r["imported"], r["selected"]) for r in trials.values()} == {
        ("Their GPU", "1", "0")
    }
    assert trials["A=8 B=9 C=1 D=2"]["time_us"] == "1000"
    assert trials["A=32 B=7 C=0 D=1"]["status"] == "launch_error"


@pytest.mark.parametrize(
    "contents, message",
    [
        ('{"cache":\n {"a" 1}, "more": "of the file"}', "c.json:2:"),
        ("[1]", "no Kernel Tuner cache"),
        ('{"results": []}', "no results"),
    ],
)
def test_a_bad_file_is_refused(ktune, contents, message):
    ktune.write("c.json", contents)
    assert message in ktune("import", "c.json", status=2).stderr
    assert not (ktune.folder / "results").exists()


def test_t4_export_reads_back(ktune):
    ktune.script()
    ktune.kernel("if (US != 7) " + RIGHT, params={"US": [5, 7], "T": ["a b"]})
    ktune.tune("--jobs", 1)
    ktune("export", "--format", "t4", "-o", "t4.json")
    results = json.loads((ktune.folder / "t4.json").read_text())["results"]
    assert [
        (r["configuration"], r["invalidity"], r["correctness"], r["times"]) for r in results
    ] == [
        ({"US": 5, "T": "a b"}, "correct", 1, {"runtimes": [0.005]}),
        ({"US": 7, "T": "a b"}, "correctness", 0, {"runtimes": []}),
    ]
    ktune("import", "t4.json", "--db", "back.db")
    columns = ("kernel", "model", "shape", "config", "status", "time_us")
    ours, theirs = (
        [[r[c] for c in columns] for r in ktune.rows("show", "--all", *db)]
        for db in ([], ["--db", "back.db"])
    )
    assert ours == theirs


def test_what_won_elsewhere_is_tried_first(ktune):
    ktune.script()
    ktune.kernel(params={"US": "range(40, 0, -1)"})
    ktune.tune("--strategy", "exhaustive")
    for gpu, shape in [("Scripted GPU", "n=900"), ("Another GPU", "n=1001")]:
        ktune.script(gpu=gpu)
        assert "US=1\n" in ktune.tune("--shape", shape, "--evals", 2).stdout


def test_imported_results_warm_a_search(ktune):
    ktune.write("c.json", cache_text())
    ktune("import", "c.json")
    ktune.kernel(params=PARAMS)
    ktune.tune("--evals", 2)
    assert "A=8 B=9 C=1 D=2" in [
        r["config"] for r in ktune.rows("show", "--all") if r["imported"] == "0"
    ]


@pytest.mark.plain_build
def test_a_budget_reaches_every_shape_and_a_second_run_measures_nothing(ktune):
    ktune.script()
    ktune.kernel(params={"US": "range(999, 0, -1)", "P": "range(99)"}, shapes=[{"n": [8, 9, 10]}])
    ktune.tune("--budget", "8s")
    assert len(ktune.rows("show")) == 3
    assert "measured 0 configs" in ktune.tune("--budget", "8s").stderr


T1 = {
    "ConfigurationSpace": {
        "TuningParameters": [
            {"Name": "WG", "Type": "int", "Values": "[16 * i for i in range(1, 4)]", "Default": 48},
            {"Name": "BAD", "Type": "int", "Values": "[0, 1]", "Default": [0]},
        ],
        "Conditions": [{"Expression": "WG < 48", "Parameters": ["WG"]}],
    },
    "KernelSpecification": {
        "KernelName": "k",
        "CompilerOptions": ["-std=c++11"],
        "LocalSize": {"X": "WG", "Y": "1"},
        "ProblemSize": [1001],
        "GridDivX": ["WG"],
        "Stream": None,
        "Arguments": [
            {"Name": "n", "Type": "int32", "MemoryType": "Scalar", "FillValue": 1001},
            {"Name": "a", "Type": "float", "MemoryType": "Scalar", "FillValue": 0.5},
            {
                "Name": "x",
                "Type": "float",
                "AccessType": "ReadOnly",
                "Size": "ProblemSize[0] + max(WG)",
            },
            {"Name": "y", "Type": "float", "FillType": "Constant", "FillValue": 1.0, "Size": 1001},
        ],
    },
}


def write_t1(ktune, language, file):
    kernel = {**T1["KernelSpecification"], "Language": language, "KernelFile": file}
    ktune.write("t1.json", json.dumps({**T1, "KernelSpecification": kernel}))
    return kernel


def test_a_t1_file_is_tuned(ktune, need):
    need("opencl")
    write_t1(ktune, "OpenCL", "k.cl")
    assert ": 4 of 6 configs" in ktune("run", "t1.json", "--dry-run").stdout
    ktune.kernel(RIGHT + "y[i] += BAD;", "opencl")
    ktune.tune(file="t1.json")
    assert ktune.statuses() == {
        f"WG={w} BAD={b}": ["ok", "wrong"][b] for w in (16, 32) for b in (0, 1)
    }


def test_a_t1_files_constant_memory_on_gpu0(ktune, need):
    need("cuda", "gpu0")
    kernel = write_t1(ktune, "CUDA", "k.cu")
    kernel["Arguments"] = [
        {**a, "Name": "table", "MemType": "Constant"} if a["Name"] == "x" else a
        for a in kernel["Arguments"]
    ]
    ktune.write("t1.json", json.dumps({**T1, "KernelSpecification": kernel}))
    ktune.kernel("y[i] = BAD ? table[i] : x[i];", "cuda")
    ktune.write("k.cu", "__constant__ float table[2048];\n" + (ktune.folder / "k.cu").read_text())
    ktune("run", "t1.json")
    assert list(ktune.statuses().values()) == ["ok"] * 4


@pytest.mark.parametrize(
    "name, count",
    [
        ("convolution", "4362 of 10240"),
        ("dedispersion", "11130 of 22272"),
        ("gemm", "116928 of 663552"),
    ],
)
def test_real_t1_files_are_counted(ktune, shared, name, count):
    assert count in ktune("run", shared / f"data/formats/t1-{name}_milo.json", "--dry-run").stdout


@pytest.mark.parametrize(
    "name, count, first_us",
    [
        ("kernel-tuner-cache", 2442, 10861.858),
        ("t4-results", 4362, 3875.328),
        ("ktt-results", 210, 3037.408),
    ],
)
def test_real_results_are_imported(ktune, shared, name, count, first_us):
    ktune("import", shared / f"data/formats/{name}.json.gz")
    rows = ktune.rows("show", "--all")
    assert len(rows) == count
    assert float(rows[0]["time_us"]) == pytest.approx(first_us)
