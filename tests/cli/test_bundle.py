"""Programs that run from a bundle, with no compiler in reach."""

import re
import subprocess

import pytest
from conftest import BUILD, ROOT
from test_foreign import nvrtc, pretend

pytestmark = [pytest.mark.plain_build, pytest.mark.untimed]

PRODUCTS = r"""
#include <string.h>
#include "examples/must.h"

enum { MOST = 300 };
static float a[MOST * MOST], b[MOST * MOST], c[MOST * MOST];

/* BUNDLE DEVICE BACKEND SHAPES. Small whole numbers make every sum exact. */
int main(int argc, char **argv)
{
    ktune_options options = {sizeof options, argv[3], .bundle_path = argv[1][0] ? argv[1] : NULL};
    ktune_device *device;
    ktune_queue *queue;
    must(ktune_open(argv[2], &options, &device));
    if (atoi(argv[4]) == 0)
        return 0;
    must(ktune_queue_create(device, &queue));
    for (int i = 0; i < MOST * MOST; i++)
        a[i] = rand() % 9 - 4, b[i] = rand() % 9 - 4;
    for (int left = atoi(argv[4]); left > 0; left--) {
        int m = 1 + rand() % (left % 2 ? 20 : MOST), n = 1 + rand() % MOST, k = 1 + rand() % MOST;
        ktune_gemm_desc desc = {sizeof desc, KTUNE_F32, .trans_b = left % 5 == 0, .m = m, n, k, 1};
        must(ktune_gemm_on_host(&queue, 1, &desc, a, b, c, NULL));
        for (int i = 0; i < m * n; i++) {
            for (int p = 0; p < k; p++)
                c[i] -= a[i / n * k + p] * b[desc.trans_b ? i % n * k + p : p * n + i % n];
            if (c[i] != 0)
                return 3;
        }
    }
    return argc != 5;
}
"""

# A toolkit's NVRTC is also sought by its whole path, which no empty library can hide.
HIDE_NVRTC = r"""
#define _GNU_SOURCE
#include <dlfcn.h>
#include <string.h>

void *dlopen(const char *file, int mode)
{
    void *(*next)(const char *, int) = dlsym(RTLD_NEXT, "dlopen");
    return next(file && strstr(file, "nvrtc") ? "/nowhere" : file, mode);
}
"""


def run_alone(ktune, app, *args):
    """Empty libraries hide the compilers, and glslc is not on the path."""
    for name in "libshaderc.so.1 libshaderc_shared.so.1 libshaderc_shared.so".split():
        ktune.write(name, "")
    paths = f"{ktune.folder}:{BUILD}/tests/fake-cuda" if "cuda" in args else str(ktune.folder)
    env = {**ktune.env, "LD_LIBRARY_PATH": paths, "PATH": "/nowhere", "KTUNE_CACHE_DIR": "empty"}
    return subprocess.run([app, *args], cwd=ktune.folder, env=env, capture_output=True, text=True)


def test_gemm_runs_at_any_shape_and_a_bad_bundle_is_refused(ktune, need):
    def fault(bundle):
        result = run_alone(ktune, app, bundle, "cpu0", "vulkan", "1")
        assert result.returncode == 1
        return result.stderr

    need("vulkan")
    app, export = (
        ktune.build(PRODUCTS, f"-I{ROOT}"),
        ["export", "--format", "bundle", "--backend", "vulkan"],
    )
    ktune(*export, "--kernel", "gemm", "--shape", "m=1..300:20,n=128,k=128", "-o", "g.bundle")
    result = run_alone(ktune, app, "g.bundle", "cpu0", "vulkan", "100")
    assert result.returncode == 0, result.stderr
    assert "shaderc" in fault("")

    whole = (ktune.folder / "g.bundle").read_bytes()
    for bad in whole[:-1], whole[:20], whole[:-9] + bytes([whole[-9] ^ 1]) + whole[-8:]:
        (ktune.folder / "bad.bundle").write_bytes(bad)
        assert "is damaged or cut short" in fault("bad.bundle")
    assert "is not a bundle" in fault("libshaderc.so.1")
    ktune(*export, "--kernel", "gather", "-o", "bad.bundle")
    assert "the bundle lacks" in fault("bad.bundle")


def test_cubins_are_made_with_no_card_and_serve_only_their_own(ktune):
    pretend(ktune, LD_LIBRARY_PATH=nvrtc("12"))
    export = ["export", "--format", "bundle", "--kernel", "gather", "-o", "g.bundle"]
    said = ktune(*export, "--architecture", "sm_86,sm_90").stderr
    count = int(re.search(r"has (\d+) programs", said)[1])
    assert (ktune.folder / "g.bundle").read_bytes().count(b"\x7fELF") == count >= 2
    app = ktune.build(PRODUCTS, f"-I{ROOT}")
    for card, is_served in ("86", True), ("75", False):
        ktune.env.update(FAKE_CUDA_CARDS=card, LD_DEBUG="files")
        result = run_alone(ktune, app, "g.bundle", "gpu0", "cuda", "0")
        assert (result.returncode == 0 and "libnvrtc" not in result.stderr) == is_served
    del ktune.env["LD_DEBUG"]
    assert "sm_90" in ktune(*export, "--architecture", "hopper", status=2).stderr
    assert "give --architecture" in ktune(*export, status=2).stderr


def test_gemm_runs_from_cubins_on_gpu0(ktune, need):
    need("cuda", "gpu0")
    listing = ktune("devices").stdout
    export = ["export", "--format", "bundle", "--architecture", re.search(r"sm_\d+", listing)[0]]
    ktune(*export, "--kernel", "gemm", "--shape", "m=1..300:20,n=128,k=128", "-o", "g.bundle")
    app = ktune.build(PRODUCTS, f"-I{ROOT}")
    (ktune.folder / "hide.c").write_text(HIDE_NVRTC)
    subprocess.run("cc -shared -fPIC hide.c -o hide.so".split(), cwd=ktune.folder, check=True)
    env = {**ktune.env, "LD_PRELOAD": "./hide.so", "KTUNE_CACHE_DIR": "empty"}
    for bundle, status in ("g.bundle", 0), ("", 1):
        command = [app, bundle, "gpu0", "cuda", "100"]
        assert subprocess.run(command, cwd=ktune.folder, env=env).returncode == status


def test_nothing_that_is_asked_for_is_silently_left_out(ktune):
    def refusal(*more):
        asked = ["--backend", "vulkan", "--kernel", "gather", *more]
        return ktune("export", "--format", "bundle", "-o", "g.bundle", *asked, status=2).stderr

    assert "no type 'fp16'" in refusal("--dtype", "f32,fp16")
    assert "no 'conv2d_prepared'" in refusal("--kernel", "conv2d_prepared")
    assert "is no range" in refusal("--shape", "depth=1..8")
    assert not (ktune.folder / "g.bundle").exists()
