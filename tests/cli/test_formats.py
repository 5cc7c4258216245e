"""Files of NumPy, and of other tuners, mean what their specifications say."""

import copy
import json
import struct

import pytest
from conftest import ARGS


def npy(descr, fortran, shape, payload):
    header = f"{{'descr': '{descr}', 'fortran_order': {fortran}, 'shape': {shape}, }}\n".encode()
    return b"\x93NUMPY\x01\x00" + struct.pack("<H", len(header)) + header + payload


COLUMN_MAJOR = [12 * i + 4 * j + k for k in range(4) for j in range(3) for i in range(2)]


@pytest.mark.parametrize(
    "contents",
    [
        npy(">f4", False, (24,), struct.pack(">24f", *range(24))),
        npy("<f4", True, (2, 3, 4), struct.pack("<24f", *COLUMN_MAJOR)),
        npy(">i8", True, (2, 3, 4), struct.pack(">24q", *COLUMN_MAJOR)),
        npy("<c16", False, (12,), struct.pack("<24d", *range(24))),
    ],
)
def test_a_npy_file_in_any_order_gives_its_elements_in_c_order(ktune, contents):
    ktune.write("x.npy", contents)
    args = [*ARGS[:2], {**ARGS[2], "fill": "x.npy"}, {**ARGS[3], "expect": {"each": "i"}}]
    ktune.kernel("y[i] = x[i];", args=args, shapes=[{"n": 24}], reference=None)
    ktune.tune()
    assert ktune.statuses() == {"": "ok"}


@pytest.mark.parametrize(
    ("values", "status", "words"),
    [
        ("[4,096, 8,192]", 2, "write 4096"),
        ("[16,384]", 0, "for 16384"),
        ("'[1,000]'", 2, "thousands"),
    ],
)
def test_a_thousands_separator_in_a_list_is_noticed(ktune, values, status, words):
    manifest = ktune.kernel(shapes="SHAPES")
    manifest.write_text(manifest.read_text().replace('"SHAPES"', f"[{{n: {values}}}]"))
    assert words in ktune.tune("--dry-run", status=status).stderr


def test_columns_are_matched_loosely_and_the_ignored_ones_named(ktune):
    ktune.write("s.csv", "m,n,k,batch size,layer,a_t\n1,2,1.02E+03,8,first,1\n")
    result = ktune(
        "run", "--backend", "cpu", "--variant", "portable", "--shapes", "s.csv", "--dry-run"
    )
    assert "m=1 n=2 k=1020 batch=8 " in result.stdout
    assert result.stderr.count("ignoring the columns 'layer', 'a_t'") == 1
    assert "may have rounded" in result.stderr


# ---- T1 ----

X = {"Name": "x", "Type": "float", "Size": 64, "MemoryType": "Vector", "AccessType": "ReadOnly"}
Y = {**X, "Name": "y", "AccessType": "WriteOnly", "FillType": "Constant", "FillValue": 0}
T1 = {
    "ConfigurationSpace": {
        "TuningParameters": [{"Name": "E", "Type": "int", "Values": "[0, 1, 2]"}]
    },
    "KernelSpecification": {
        "Language": "OpenCL",
        "KernelName": "k",
        "KernelFile": "k.cl",
        "GlobalSize": {"X": "64"},
        "LocalSize": {"X": "8"},
        "Arguments": [X, Y],
    },
}


def write_t1(ktune, result="x[i]", x=None, reference=None, kernel=None, **top):
    source = (
        "kernel void k(global float *x, global float *y) { int i = get_global_id(0); y[i] = %s; }"
    )
    ktune.write("k.cl", source % result)
    t1 = {**copy.deepcopy(T1), **top}
    t1["KernelSpecification"]["Arguments"][0].update(x or {})
    t1["KernelSpecification"].update(kernel or {})
    if reference:
        t1["KernelSpecification"]["ReferenceArguments"] = [
            {"Name": "r", "TargetName": "y", **reference}
        ]
    ktune.write("t1.json", json.dumps(t1))


@pytest.mark.parametrize(
    ("method", "threshold", "right"),
    [
        ("SideBySideComparison", 0.3, 2),
        ("SideBySideRelativeComparison", 0.01, 1),
        ("SideBySideRelativeComparison", 0.06, 3),
        ("AbsoluteDifference", 20, 2),
        ("AbsoluteDifference", 10, 1),
    ],
)
def test_a_generator_and_a_reference_are_read(ktune, need, method, threshold, right):
    need("opencl")
    reference = {"FillType": "Generator", "DataSource": "i % 7 + 10"}
    reference.update(ValidationMethod=method, ValidationThreshold=threshold)
    write_t1(
        ktune, "x[i] + 10 + E * 0.25f", {"FillType": "Generator", "DataSource": "i % 7"}, reference
    )
    ktune.tune(file="t1.json")
    assert ktune.statuses() == {f"E={e}": "ok" if e < right else "wrong" for e in range(3)}


def test_an_axis_that_the_problem_lacks_has_one_group(ktune):
    write_t1(ktune, kernel={"ProblemSize": 64, "GridDivX": ["1"], "GridDivY": ["block_size_y"]})
    assert "size0=64: 3 of 3 configs" in ktune.tune("--dry-run", file="t1.json").stdout


@pytest.mark.parametrize(("kind", "lanes"), [("float2", 2), ("float16", 16)])
def test_a_vector_type_is_that_many_floats(ktune, need, kind, lanes):
    need("opencl")
    x = {
        "Type": kind,
        "TypeSize": 4 * lanes,
        "Size": 64 // lanes,
        "FillType": "Generator",
        "DataSource": "i",
    }
    write_t1(ktune, x=x, reference={"FillType": "Generator", "DataSource": f"i // {lanes}"})
    ktune.tune(file="t1.json")
    assert set(ktune.statuses().values()) == {"ok"}


def test_random_values_lie_under_the_fill_value(ktune, need):
    need("opencl")
    x = {"FillType": "Random", "FillValue": 40.0}
    write_t1(
        ktune,
        "x[i] >= 0 && x[i] < 40 && fmax(x[0], x[1]) > 1",
        x,
        {"FillType": "Constant", "FillValue": 1},
    )
    ktune.tune(file="t1.json")
    assert set(ktune.statuses().values()) == {"ok"}


@pytest.mark.parametrize("budget", [("ConfigurationCount", 2), ("ConfigurationFraction", 0.6)])
def test_a_budget_and_a_search_are_obeyed_and_unused_keys_named(ktune, need, budget):
    need("opencl")
    top = {
        "Budget": [dict(zip(("Type", "BudgetValue"), budget))],
        "Search": {"Name": "Deterministic"},
    }
    write_t1(ktune, kernel={"Device": {"DeviceId": 3}}, General={"OutputFile": "out"}, **top)
    said = ktune.tune(file="t1.json").stderr
    assert "does not act on General.OutputFile, KernelSpecification.Device" in said
    assert sorted(ktune.statuses()) == ["E=0", "E=1"]
    assert "k/main" in ktune("check", "--table", "results/ktune.table", "--device", "cpu0").stdout


@pytest.mark.parametrize("options", [["--dry-run"], []])
@pytest.mark.parametrize(
    ("keys", "message"),
    [
        (
            {"x": {"FillType": "BinaryHDF"}},
            "Arguments[0].FillType: ktune cannot supply the FillType 'BinaryHDF'",
        ),
        ({"x": {"Type": "custom"}}, "Arguments[0].TypeSize: the type 'custom' needs"),
        ({"x": {"TypeSize": 8}}, "Arguments[0].TypeSize: the type 'float' has 4 bytes"),
        ({"x": {"Size": "N * 2"}}, "Arguments[0].Size: unknown name 'N'"),
        ({"x": {"AccessType": "Read"}}, "Arguments[0].AccessType: ktune cannot take 'Read'"),
        ({"x": {"FillType": "BinaryRaw", "DataSource": "k.cl"}}, "'x' needs 64 elements"),
        ({"reference": {"FillType": "Random"}}, "ReferenceArguments[0].FillType"),
        (
            {"kernel": {"LocalSize": {"X": "WG"}}},
            "t1.json: KernelSpecification.LocalSize.X: unknown name",
        ),
        ({"kernel": {"SharedMemory": 64}}, "KernelSpecification.SharedMemory: only a CUDA kernel"),
        ({"kernel": {"Language": "Hypertuner"}}, "KernelSpecification.Language"),
    ],
)
def test_what_cannot_be_done_is_refused_by_its_key_in_a_dry_run_too(
    ktune, need, keys, message, options
):
    need("opencl")
    write_t1(ktune, **keys)
    assert message in ktune.tune(*options, file="t1.json", status=2).stderr


# ---- Results ----


def imported(ktune, text):
    ktune.write("results.json", text)
    ktune("import", "results.json")
    return {row["config"]: row["time_us"] or row["status"] for row in ktune.rows("show", "--all")}


def test_a_nan_in_a_cache_spoils_only_its_own_result(ktune):
    times = [1.5, float("nan"), float("-inf")]
    cache = {
        str(p): {"P": p, "time": t, "note": 'a "NaN"', "watts": float("nan")}
        for p, t in enumerate(times)
    }
    text = json.dumps({"tune_params_keys": ["P"], "cache": cache})
    assert imported(ktune, text) == {"P=0": "1500", "P=1": "launch_error", "P=2": "launch_error"}


def test_every_key_of_a_t4_result_counts(ktune):
    def result(p, **keys):
        return {
            "configuration": {"P": p},
            "times": {},
            "invalidity": "correct",
            "correctness": 1,
            **keys,
        }

    results = [
        result(0, measurements=[{"name": "time", "value": 2, "unit": "s"}]),
        result(1, measurements=[{"name": "time", "value": [3, 5], "unit": "ns"}]),
        result(2, times={"runtimes": [1, 3]}),
        result(3, times={"runtimes": [1]}, correctness=0),
        result(4, invalidity="timeout"),
        result([1, 2], invalidity="compile"),
    ]
    got = imported(ktune, json.dumps({"schema_version": "1.0.0", "results": results}))
    assert [float(got.pop(f"P={p}")) for p in range(3)] == [2e6, 0.004, 2000]
    assert got == {"P=3": "wrong", "P=4": "timeout", "P=[1,2]": "compile_error"}
    ktune.write("new.json", json.dumps({"schema_version": "2.0.0", "results": results}))
    assert "schema_version is 2.0.0" in ktune("import", "new.json", status=2).stderr
