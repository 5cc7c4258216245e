"""The built-in kernels, the portable dialect and the examples, on real backends."""

import json
import platform
import re
import subprocess

import pytest
from conftest import BUILD, ROOT, SEED, is_sanitized
from test_database import query

EXAMPLES = ROOT / "examples/kernels"


def check(ktune, backend, args):
    output = ktune("check", "--device", "cpu0", "--backend", backend, *args.split()).stdout
    return {
        name: int(count) for name, count in re.findall(r"\) (.*): (\d+) right, 0 failed", output)
    }


@pytest.mark.untimed
def test_check_passes_on_the_processor(ktune):
    # Instrumented, each type takes seconds, and tests/hosted has them all.
    types = ("f32",) if is_sanitized() else ("f32", "f64", "f16", "bf16")
    extent = "--evals 1 --dtype f32,q4s" if is_sanitized() else "--evals 1"
    counts = check(ktune, "cpu", extent)
    ran = {name.split()[0] for name, count in counts.items() if count}
    assert is_sanitized() or ran == {name.split()[0] for name in counts}
    for name in ("gemm/portable", "gemm/portable_streamed", "gemv/portable"):
        assert min(counts[f"{name} in {dtype}"] for dtype in types) >= 20


@pytest.mark.untimed
def test_matmul_is_right_at_every_rank_type_and_layout(ktune):
    types = ("f32", "f64", "f16", "bf16", "f16 to f32", "bf16 to f32")
    assert check(ktune, "cpu", "--kernel matmul") == {f"matmul in {t}": 29 * 384 for t in types}


# A software device takes a second to compile a kernel, so it gets only the types that variants
# need, and the two share the kernels. The seed swaps their shares.
@pytest.mark.plain_build
@pytest.mark.untimed
@pytest.mark.parametrize(
    "device, backend",
    [
        *(pytest.param("cpu0", api, marks=pytest.mark.slow) for api in ("opencl", "vulkan")),
        *(("gpu0", api) for api in ("cuda", "opencl", "vulkan")),
    ],
)
def test_every_variant_of_every_kernel_runs_and_is_right(ktune, need, device, backend):
    need(backend, device)
    on_cpu = {kernel.split("/")[0] for kernel in check(ktune, "cpu", "--quick --all")}
    kernels = sorted(k for k in on_cpu if not re.search("prep|winog", k))
    parts = [""]
    if device == "cpu0":
        kernels = kernels[(SEED + (backend == "vulkan")) % 2 :: 2]
        halves = [k for k in kernels if re.search("attention|to_f32", k)]
        shares = {"f32,q4s,binary,i8": [k for k in kernels if "to_f32" not in k], "f16": halves}
        parts = [f"--dtype {t} --kernel {','.join(some)}" for t, some in shares.items() if some]
    asked = f"check --quick --all --device {device} --backend {backend}"
    said = "".join(ktune(*f"{asked} {part}".split()).stdout for part in parts)
    counts = re.findall(r"\) (\w+)/(\w+) in \w+: (\d+) right, 0 failed", said)
    ran = {(kernel, variant) for kernel, variant, count in counts if count != "0"}
    assert {(kernel, variant) for kernel, variant, _ in counts} - ran == set()
    assert {kernel for kernel, _ in ran} == set(kernels)
    assert "all is well" in said.splitlines()[-1]


def test_a_vendors_library_is_a_candidate_only_when_a_profile_asks(ktune):
    entry = "{kernel: gemm, backend: cpu, shapes: [{m: 256, n: 256, k: 256}], libraries: %s}"
    for asked in ("false", "true"):
        ktune.write("p.yaml", f"tune: [{entry % asked}]")
        ktune.tune("--evals", 12, "--db", f"{asked}.db", file="p.yaml")
        trials = ktune.rows("show", "--all", "--db", f"{asked}.db")
        statuses = [row["status"] for row in trials if row["variant"] == "openblas"]
        assert statuses == ["ok"] * (asked == "true")

    # Whichever won, make the library the winner.
    (variant_hash,) = query(ktune, "SELECT hash FROM variants WHERE name = 'openblas'", "true.db")[
        0
    ]
    table = (ktune.folder / "true.table").read_text()
    ktune.write("lib.table", re.sub(r"(config \w+) .*", rf"\1 openblas {variant_hash}", table))
    output = subprocess.check_output([BUILD / "gemm-example", ktune.folder / "lib.table", "cpu0"])
    assert b"config of openblas: \n0 of 65536 elements are wrong" in output


def test_gemm_is_tuned_dispatched_checked_and_benchmarked(ktune, backend):
    where = ["--device", "cpu0", "--backend", backend, "--shape", "m=256,n=256,k=256"]
    assert "GFLOP/s" in ktune("run", *where, "--evals", 3, "--cache", "warm").stdout
    assert "measured 0 configs" in ktune("run", *where, "--evals", 3, "--cache", "warm").stderr
    winner = ktune.winner()
    table = ktune.folder / "results/ktune.table"
    output = subprocess.check_output([BUILD / "gemm-example", table, "cpu0"], text=True)
    assert (
        f"({backend}) runs the tuned config of {winner['variant']}: {winner['config']}\n" in output
    )
    checked = ktune("check", *where, "--dtype", "f32", "--table", table).stdout
    assert re.search(rf"{winner['variant']} in f32: [1-9]\d* right, 0 failed", checked)
    peers = ["untuned", "openblas"] if backend == "cpu" else ["untuned"]
    rows = ktune.rows("bench", *where, "--against", ",".join(peers), "--cache", "warm")
    assert [(r["peer"], r["tier"], r["config"]) for r in rows] == [
        (p, "exact", winner["config"]) for p in peers
    ]
    assert all(float(r[column]) > 0 for r in rows for column in ("speedup", "floor_us"))


def test_a_processor_gets_the_shipped_table_of_its_vendor_and_widest_vectors(ktune):
    cpu = json.loads(ktune("devices", "--json").stdout)["devices"][-1]
    features = cpu["backends"][0]["features"]
    widest = "-avx512" if "avx512" in features else "-avx2" if "avx2" in features else ""
    assert cpu["architecture"] == platform.machine() + widest
    told = ktune("explain", "--device", "cpu0", "--kernel", "gemm", "--shape", "m=9,n=99,k=999")
    assert ("ktune comes with" in told.stdout) == (widest != "" and cpu["vendor_id"] == 0x1022)


def test_a_users_kernel_named_gemm_does_not_replace_the_built_in_one(ktune):
    ktune.kernel(kernel="gemm")
    ktune.tune()
    table = ktune.folder / "results/ktune.table"
    output = subprocess.check_output([BUILD / "gemm-example", table, "cpu0"], text=True)
    assert "config of main" not in output and "\n0 of 65536 elements are wrong" in output


def test_a_dry_run_shows_what_shared_memory_removes(ktune, need):
    limit = need("vulkan")["shared_memory"]
    output = ktune("run", "--device", "cpu0", "--backend", "vulkan", "--dry-run").stdout
    assert re.search(rf"[1-9]\d* removed by the shared memory limit of {limit} bytes", output)
    assert list(ktune.folder.iterdir()) == []


@pytest.mark.plain_build
@pytest.mark.parametrize(
    "name, device, apis",
    [
        ("transpose", "cpu0", ["cpu"]),
        ("gemv", "cpu0", ["opencl"]),
        ("blur", "cpu0", ["vulkan"]),
        ("histogram", "cpu0", ["opencl", "vulkan"]),
        ("spmv", "cpu0", ["opencl"]),
        ("compact", "cpu0", ["opencl"]),
        ("jacobi", "cpu0", ["opencl"]),
        ("stencil", "gpu0", ["cuda"]),
        ("gemv", "gpu0", ["opencl"]),
        ("blur", "gpu0", ["vulkan"]),
        ("histogram", "gpu0", ["cuda", "opencl", "vulkan"]),
    ],
)
def test_an_example_is_tuned(ktune, need, name, device, apis):
    for api in apis:
        need(api, device)
    ktune(
        "run", EXAMPLES / name / f"{name}.yaml", "--device", device, "--cache", "warm", "--evals", 4
    )
    assert {row["status"] for row in ktune.rows("show", "--all")} <= {"ok", "over_limit"}
    assert {row["backend"] for row in ktune.rows("show")} == set(apis)


def test_a_tensor_map_is_tuned_on_gpu0(ktune, need, devices):
    need("cuda", "gpu0")
    if "sm90" not in devices["gpu0"]["cuda"]["features"]:
        pytest.skip("gpu0 is no Hopper")
    ktune("run", EXAMPLES / "tile_sum/tile_sum.yaml")
    assert set(ktune.statuses().values()) == {"ok"}


def test_a_vector_too_long_for_local_memory_is_over_the_limit(ktune, need):
    length = need("opencl")["shared_memory"] // 4 + 1
    ktune.tune("--shape", f"m=2,n={length}", file=EXAMPLES / "gemv/gemv.yaml", status=1)
    assert set(ktune.statuses().values()) == {"over_limit"}


def test_spirv_is_tuned_through_its_specialization_constants(ktune, need):
    need("vulkan")
    body = "tile[i % 32] = x[i]; y[i] = a * tile[i % 32] + factor * y[i];"
    params = {"WG": [32, 64], "FACTOR": [2, 2.5], "WORDS": [32, 1 << 20]}
    keys = {"source": "k.spv", "entry": "main", "workgroup": ["WG"], "params": params}
    ktune.kernel(
        body,
        "vulkan",
        groups=[1],
        shapes=[{"n": 31}],
        specialize=dict(zip(params, range(3))),
        **keys,
    )
    constants = (
        "layout(local_size_x_id = 0) in; layout(constant_id = 1) const float factor = 0;"
        " layout(constant_id = 2) const uint words = 1; shared float tile[2 * words];"
    )
    source = ktune.folder / "k.comp"
    source.write_text(source.read_text().replace("layout(local_size_x = 32) in;", constants))
    subprocess.check_call(["glslc", source, "-o", ktune.folder / "k.spv"])
    ktune.tune()
    for config, status in ktune.statuses().items():
        assert status == (
            "over_limit" if "WORDS=32" not in config else "wrong" if "2.5" in config else "ok"
        )


def test_a_shaders_image_is_refused_by_name(ktune, need):
    need("vulkan")
    ktune.kernel("y[i] = texelFetch(picture, ivec2(i), 0).x;", "vulkan")
    source = ktune.folder / "k.comp"
    source.write_text(
        source.read_text().replace(
            "void main", "layout(binding = 2) uniform sampler2D picture; void main"
        )
    )
    assert "binding 2 is an image or a sampler" in ktune.tune(status=1).stderr


C_TYPES = {"f16": "short", "bf16": "short", "f32": "float", "f64": "double"}
C_TYPES.update(
    {
        f"{s}{bits}": f"{u}int{bits}_t"
        for s, u in (("i", ""), ("u", "u"))
        for bits in (8, 16, 32, 64)
    }
)


@pytest.mark.plain_build
@pytest.mark.parametrize("dtype", C_TYPES)
def test_every_type_is_stored_and_compared(ktune, need, dtype):
    need("vulkan")
    need("opencl")
    args = [{"name": "n", "type": "u32", "value": "n"}]
    args += [
        {"name": n, "type": dtype, "size": "n", "access": a} for n, a in (("x", "in"), ("y", "out"))
    ]
    ktune.kernel(source="k.kc", args=args, params={"BAD": [0, 1]})
    ktune.write(
        "k.kc",
        "u32 i = GLOBAL_X;\nif (i < n) STORE(y, i, LOAD(x, n - 1u - i + u32(BAD == 1 && i == n - 2u)));",
    )
    kind = C_TYPES[dtype]
    ktune.write(
        "reference.c",
        f"#include <stdint.h>\nvoid reference(unsigned n, {kind} *x, {kind} *y)"
        " { for (unsigned i = 0; i < n; i++) y[i] = x[n - 1 - i]; }",
    )
    ktune.tune()
    rows = ktune.rows("show", "--all")
    assert (
        sorted((r["config"], r["status"], r["detail"][:6]) for r in rows)
        == [("BAD=0", "ok", "")] * 2 + [("BAD=1", "wrong", "y[999]")] * 2
    )


EACH_FAILURE = """
    }
    __local float huge[FAULT == 6 ? 1 << 24 : 1];
    if (i < n) {
    if (FAULT == 6) { ((volatile __local float *)huge)[i] = x[i]; y[i] += huge[i] - x[i]; }
    if (FAULT != 1 || i % 2) y[i] = a * x[i] + 2.0f * y[i];
    if (FAULT == 2 && i == n - 1) y[i + 1] = 0;
    if (FAULT == 3) y[(long)n << 32] = 0;
    while (FAULT == 4 && n) *(volatile __global float *)y = 0;
    if (FAULT == 7) x[i] = -x[i];
    #if FAULT == 5
    this is no statement
    #endif
"""


def test_the_planted_faults_each_get_their_status(ktune, need):
    need("opencl")
    params = {"WG": [32], "FAULT": "range(8)"}
    ktune.kernel(EACH_FAILURE, "opencl", params=params, workgroup=["WG"], groups=["ceil(n / WG)"])
    ktune.tune("--timeout", "5s")
    statuses = "ok wrong wrong crashed timeout compile_error over_limit wrong".split()
    assert ktune.statuses() == {f"WG=32 FAULT={f}": s for f, s in enumerate(statuses)}
    assert ktune.winner()["config"].endswith("FAULT=0")


def test_a_product_too_deep_for_the_drivers_loops_is_refused(ktune, need):
    limit = need("vulkan")["max_loop"]
    if not limit:
        pytest.skip("this Vulkan driver has no limit on loops")
    where = ["run", "--device", "cpu0", "--backend", "vulkan", "--dry-run", "--shape"]
    assert "max_loop" in ktune(*where, f"m=8,n=8,k={limit}", status=2).stderr
