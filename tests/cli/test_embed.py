"""A header that holds portable kernels' code. What it gives is run as a user's native kernel."""

import subprocess

import pytest
from test_foreign import nvrtc, pretend

# CUDA's prelude has templates of T, which the parameter must not disturb.
BODY = """
    const bool inside = GLOBAL_X < u32(n);
    staged[ROOM - 1 - LOCAL_X] = inside ? LOAD(x, GLOBAL_X) : 0.0f;
    twos[LOCAL_X] = f32(T) / f32(WORKGROUP_X / 2);
    BARRIER();
    if (inside)
        STORE(y, GLOBAL_X, a * staged[ROOM - 1 - LOCAL_X] + twos[T - 1] * LOAD(y, GLOBAL_X));
"""
SELECT = r"""
#include <stdlib.h>
#include "app.h"

/* BACKEND N FILE */
int main(int argc, char **argv)
{
    app_target target = {0};
    app_k_sizes sizes = {atoi(argv[2])};
    app_k_config config;
    target.backend = argv[1];
    if (argc != 4 || !app_k_select(&target, &sizes, 0, &config))
        return 1;
    const app_kernel_launch *launch = config.launches;
    FILE *file = fopen(argv[3], "w");
    if (strstr(argv[3], ".spv") && launch->spirv)
        fwrite(launch->spirv, 1, launch->spirv_bytes, file);
    else if (!strstr(argv[3], ".spv") && launch->text)
        fputs(launch->text, file);
    printf("%s %zu %zu %zu %s\n", launch->entry, launch->workgroup[0], launch->groups[0],
           launch->dynamic_shared_bytes, launch->options);
    return fclose(file);
}
"""


def export(ktune, need, room, embeds="cuda,hip,opencl,vulkan"):
    """Gives a function that writes the selected code to a file, and gives keys for its manifest."""
    need("opencl")
    ktune.write("k.kc", BODY)
    shared = [
        {"name": "staged", "type": "f32", "size": "ROOM"},
        {"name": "twos", "type": "f32", "size": "T"},
    ]
    keys = {"params": {"T": [32, 64]}, "workgroup": ["T"], "groups": ["ceil(n / T)"]}
    ktune.kernel(source="k.kc", shared=shared, defines={"ROOM": room}, **keys)
    ktune.tune("--backend", "opencl")
    ktune("export", "--format", "header", "--prefix", "app", "--embed", embeds, "-o", "app.h")
    ktune.write("select.c", SELECT)
    for compiler in (["cc", "-std=c99", "-pedantic"], ["c++", "-xc++"]):
        strict = ["-Wall", "-Wextra", "-Werror", "-Wno-missing-field-initializers"]
        subprocess.run(
            [*compiler, *strict, "select.c", "-o", "select"], cwd=ktune.folder, check=True
        )

    def select(backend, n, file):
        said = subprocess.check_output(["./select", backend, str(n), file], cwd=ktune.folder)
        entry, workgroup, groups, dynamic, *options = said.decode().split()
        keys = {"source": file, "entry": entry if backend != "vulkan" else "main"}
        keys |= {"workgroup": [int(workgroup)], "groups": [int(groups)], "shapes": [{"n": n}]}
        keys |= {"options": options} if not file.endswith(".spv") else {}
        return (
            keys
            | {"rules": [f"n == {n}"]}
            | ({"dynamic_shared": int(dynamic)} if int(dynamic) else {})
        )

    return select


def assert_right(ktune, backend, keys, device="cpu0"):
    ktune.kernel(file="native.yaml", **keys)
    said = ktune("check", "native.yaml", "--device", device, "--backend", backend).stdout
    assert said.endswith("1 right, 0 failed\n")


def test_embedded_source_and_spirv_run_with_the_manifests_own_arguments(ktune, need):
    select = export(ktune, need, "2 * T")
    need("vulkan")
    for backend, file in [("opencl", "e.cl"), ("vulkan", "e.comp"), ("vulkan", "e.spv")]:
        assert_right(ktune, backend, select(backend, 777, file))


def test_code_that_follows_the_sizes_has_text_and_no_spirv(ktune, need):
    select = export(ktune, need, "T + n % 100", "vulkan")
    need("vulkan")
    assert_right(ktune, "vulkan", select("vulkan", 777, "e.comp"))
    for backend, file in [("vulkan", "e.spv"), ("opencl", "e.cl")]:
        select(backend, 777, file)
        assert (ktune.folder / file).read_bytes() == b""
    said = ktune("export", "--format", "header", "--embed", "cpu", "-o", "x.h", status=2).stderr
    assert "not 'cpu'" in said


@pytest.mark.parametrize("room", ["2 * T", "T + n % 100"])
def test_embedded_cuda_runs_on_gpu0(ktune, need, room):
    need("cuda", "gpu0")
    assert_right(ktune, "cuda", export(ktune, need, room)("cuda", 777, "e.cu"), "gpu0")


@pytest.mark.plain_build
@pytest.mark.parametrize(
    "room, extra", [("2 * T", None), ("T + n % 100", 80), ("T + 15000", 15000)]
)
def test_embedded_cuda_compiles_and_large_arrays_are_dynamic(ktune, need, room, extra):
    keys = export(ktune, need, room, "cuda")("cuda", 777, "e.cu")
    assert keys.get("dynamic_shared") == (extra and 4 * (2 * keys["workgroup"][0] + extra))
    pretend(ktune, cuda="90", LD_LIBRARY_PATH=nvrtc("12"))
    ktune.kernel(file="native.yaml", **keys)
    said = ktune("check", "native.yaml", "--device", "gpu0", status=1).stdout
    assert "wrong" in said and "compile" not in said  # the card runs nothing
