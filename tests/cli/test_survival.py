"""One config must never end the run."""

import time

import pytest
from conftest import ARGS, RIGHT


def test_a_crash_costs_one_trial_and_is_not_repeated(ktune):
    body = "if (F == 1) *(volatile int *)8 = 0; if (F == 3) __builtin_exit(0);" + RIGHT
    ktune.kernel(body, params={"F": [0, 1, 2, 3, 4]})
    ktune.tune("--strategy", "exhaustive")
    assert ktune.statuses() == {f"F={f}": "crashed" if f % 2 else "ok" for f in range(5)}
    assert "measured 0 configs" in ktune.tune("--more").stderr


def test_a_sticky_error_gets_a_new_worker(ktune):
    ktune.script()
    ktune.kernel(params={"US": [5, 6], "STICKY": [0, 1]})
    ktune.tune("--strategy", "exhaustive", "--jobs", 1)
    assert list(ktune.statuses().values()) == ["ok", "crashed", "ok", "crashed"]


@pytest.mark.plain_build
def test_an_endless_launch_or_compile_times_out_and_leaves_no_process(ktune):
    compiler = """\
        #!/bin/sh
        code=$(cat)
        case $code in *"define F 2"*) sleep 600 ;; *"define F 3"*) kill -ABRT $$ ;; esac
        printf '%s\\n' "$code" | cc "$@"
    """
    ktune.write("slow-cc", compiler).chmod(0o755)
    ktune.env["CC"] = str(ktune.folder / "slow-cc")
    ktune.kernel("while (F == 1) *(volatile float *)y = 0;" + RIGHT, params={"F": [0, 1, 2, 3]})
    ktune.tune("--timeout", "3s")
    assert {c: (r["status"], r["detail"]) for c, r in ktune.trials().items()} == {
        "F=0": ("ok", ""),
        "F=1": ("timeout", "the launch took over 3 s"),
        "F=2": ("timeout", "the compile took over 3 s"),
        "F=3": ("compile_error", "the compiler was killed by a signal"),
    }
    time.sleep(0.2)
    assert ktune.workers() == []


def test_a_compile_error_shows_the_users_own_lines(ktune, backend):
    ktune.write("my headers/outer.h", '#pragma once\n#include "inner.h"\n#include "outer.h"\n')
    ktune.write("my headers/inner.h", "\n\n#if F == 1\n#error in the header\n#endif\n")
    body = (
        "#include <outer.h>\n#include <outer.h>\n#if F == 2\n#error in the kernel\n#endif\n" + RIGHT
    )
    ktune.kernel(body, backend, params={"F": [0, 1, 2]}, include="my headers")
    ktune.tune()
    assert ktune.statuses() == {"F=0": "ok", "F=1": "compile_error", "F=2": "compile_error"}
    shown = ktune("show", "--all").stdout
    assert "inner.h:4" in shown
    assert {"cpu": "k.c:5", "opencl": "k.cl:5", "vulkan": "k.comp:6"}[backend] in shown


@pytest.mark.plain_build
@pytest.mark.parametrize("declared", [False, True])
@pytest.mark.parametrize("api", ["opencl", "vulkan"])
def test_shared_memory_runs_at_the_limit_and_not_over_it(ktune, need, api, declared):
    limit = need(api)["shared_memory"]
    use = "tile[WORDS - 1 - i % 32] = x[i]; y[i] = a * tile[WORDS - 1 - i % 32] + 2.0f * y[i];"
    params = {"WORDS": [limit // 4, limit // 4 + 1]}
    ktune.kernel(use, api, params=params, shared="4 * WORDS" if declared else None)
    source = ktune.folder / ("k.cl" if api == "opencl" else "k.comp")
    text = source.read_text().replace(
        "int i = get", "volatile __local float tile[WORDS]; int i = get"
    )
    source.write_text(text.replace("void main", "shared float tile[WORDS]; void main"))
    ktune.tune()
    fits, over = (ktune.trials()[f"WORDS={words}"] for words in params["WORDS"])
    assert (fits["status"], over["status"]) == ("ok", "over_limit")
    assert over["detail"] == f"needs {limit + 4} bytes of shared memory; cpu0 ({api}) has {limit}"


def test_a_workgroup_over_the_compiled_kernels_limit(ktune):
    ktune.script()
    ktune.kernel(params={"US": [5], "MOST": [64, 32]})
    ktune.tune()
    assert ktune.statuses() == {"US=5 MOST=64": "ok", "US=5 MOST=32": "over_limit"}


def test_a_missing_driver_leaves_the_other_backends(ktune):
    ktune.write("icd/broken.icd", "/no/such/driver.so")
    ktune.env["OCL_ICD_VENDORS"] = str(ktune.folder / "icd")
    assert "opencl is missing: " in ktune("devices").stdout
    ktune.kernel()
    ktune.tune()
    assert "has no backend 'opencl'" in ktune.tune("--backend", "opencl", status=2).stderr


def test_a_driver_that_crashes_when_listed_is_only_missing(ktune):
    ktune.script(crash=1)
    listing = ktune("devices").stdout
    assert "cpu0: " in listing
    assert "scripted is missing: the worker ended with signal 6" in listing


@pytest.mark.parametrize(
    "keys, status, words",
    [
        ({"shapes": [{"n": 32 * 65536}]}, 1, "needs 65536 groups along x; cpu0 (vulkan) has 65535"),
        ({"shapes": [{"n": 2**25 + 1}], "groups": [1]}, 1, "bytes in one buffer"),
        ({"shapes": [{"n": 2**31}], "groups": [1]}, 1, "which i32 cannot hold"),
        ({"args": [{**ARGS[3], "size": "n * n"}], "shapes": [{"n": 2**40}]}, 2, "exceeds 64 bits"),
    ],
)
def test_vulkans_unchecked_limits_are_refused_by_name(ktune, need, keys, status, words):
    limits = need("vulkan")
    if (limits["max_groups_x"], limits["max_buffer"]) != (65535, 2**27):
        pytest.skip("this Vulkan driver has other limits")
    ktune.kernel(backend="vulkan", **keys)
    assert words in ktune.tune(status=status).stderr


def test_a_reference_that_crashes_blames_no_config(ktune):
    ktune.kernel()
    ktune.write(
        "reference.c", "void reference(int n, float a, float *x, float *y) { __builtin_trap(); }"
    )
    assert "the reference " in ktune.tune(status=1).stderr
    assert ktune.trials() == {}


@pytest.mark.parametrize("api", ["cuda", "opencl"])
def test_an_illegal_access_on_gpu0_costs_one_trial(ktune, need, api):
    need(api, "gpu0")
    ktune.kernel("if (P == 20) y[(long)n << 32] = 1;" + RIGHT, api, params={"P": "range(40)"})
    ktune("run", "k.yaml", "--strategy", "exhaustive")
    assert ktune.statuses() == {f"P={p}": "crashed" if p == 20 else "ok" for p in range(40)}


def test_cudas_compiled_limits_on_gpu0(ktune, need):
    too_many = need("cuda", "gpu0")["shared_memory"] // 4 + 1
    body = "__shared__ volatile float tile[WORDS]; tile[threadIdx.x] = x[i];" + RIGHT
    params = {"WG": [64, 128], "WORDS": [12288, too_many]}
    ktune.kernel(body, "cuda", params=params, workgroup=["WG"])
    ktune("run", "k.yaml")
    trials = ktune.trials()
    assert [config for config, row in trials.items() if row["status"] != "over_limit"] == [
        "WG=64 WORDS=12288"
    ]
    assert trials["WG=128 WORDS=12288"]["detail"].endswith("the compiled kernel allows 64")
    assert trials[f"WG=64 WORDS={too_many}"]["detail"].startswith(f"needs {4 * too_many} bytes")
