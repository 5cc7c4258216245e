"""The webgpu backend, through wgpu-native. No other test sees that library."""

import re
import shutil
import subprocess

import pytest
from conftest import ROOT, from_conda

EXAMPLE = ROOT / "examples/kernels/blend"

pytestmark = pytest.mark.plain_build


@pytest.fixture(autouse=True)
def wgpu(ktune):
    """Puts it in the scratch folder, and leaves its neighbours off the library path."""
    (ktune.folder / "libwgpu_native.so").symlink_to(from_conda("libwgpu_native.so"))
    ktune.env["LD_LIBRARY_PATH"] = str(ktune.folder)


@pytest.mark.parametrize("more", ["f32", "f16,q4s --kernel gemm,qgemm,cast"])
@pytest.mark.slow
def test_the_built_in_kernels_are_right(ktune, more):
    asked = f"check --quick --device cpu0 --backend webgpu --dtype {more}"
    assert re.search(r"all is well, in \d\d+ checks\n$", ktune(*asked.split()).stdout)


def test_a_recent_shaderc_folds_no_infinity_that_webgpu_would_refuse(ktune):
    ktune.env["LD_LIBRARY_PATH"] = str(from_conda("libshaderc.so.1").parent)
    ktune.env["KTUNE_CACHE_DIR"] = "empty"
    asked = (
        "check --device cpu0 --backend webgpu --kernel softmax --dtype f32 --shape n=9 --evals 1"
    )
    assert re.search(r"softmax/\w+ in f32: [1-9]\d* right", ktune(*asked.split()).stdout)


def test_a_shader_is_tuned_and_its_wrong_and_oversized_configs_get_their_status(ktune):
    shutil.copytree(EXAMPLE, ktune.folder, dirs_exist_ok=True)
    shader = ktune.folder / "blend.wgsl"
    fault = "turn < min(PER_THREAD, 3u) /* var<uniform> /* nested */ */"
    shader.write_text(shader.read_text().replace("turn < PER_THREAD", fault))
    ktune("run", "blend.yaml", "--device", "cpu0", "--cache", "warm", "--strategy", "exhaustive")
    statuses = ktune.statuses()
    assert statuses["THREADS=512 PER_THREAD=1"] == "over_limit"
    assert statuses["THREADS=64 PER_THREAD=4"] == "wrong"
    assert ktune.winner()["backend"] == "webgpu"
    assert '"webgpu"' in (ktune.folder / "results/ktune_selection.h").read_text()


OWN_DEVICE = r"""
#include <dlfcn.h>
#include <string.h>
#include "backends/webgpu/driver.h"
#include "examples/must.h"

struct webgpu_driver wgpu;

static void take(uint32_t status, void *device, wgpu_text message, void **out, void *unused)
{
    *out = device;
}

int main(void)
{
    void *library = dlopen(WEBGPU_LOADER, RTLD_NOW), *adapters[16];
#define FIND(result, name, parameters) wgpu.name = dlsym(library, "wgpu" #name);
    WEBGPU_FUNCTIONS(FIND)
    wgpu.InstanceEnumerateAdapters(wgpu.CreateInstance(NULL), NULL, adapters);
    ktune_native native = {sizeof native, "webgpu", .physical_device = adapters[0]};
    wgpu.AdapterRequestDevice(adapters[0], NULL,
                              (wgpu_callback){NULL, WHENEVER_READY, (void *)take, &native.device});
    wgpu_buffer_desc desc = {.usage = USE_STORAGE | USE_COPY_FROM | USE_COPY_TO, .size = 64};
    void *buffer = wgpu.DeviceCreateBuffer(native.device, &desc);

    ktune_device *device;
    ktune_queue *queue;
    float numbers[16] = {0, 1, -2, 3};
    char text[8] = "";
    must(ktune_open_native(&native, NULL, &device));
    must(ktune_queue_wrap(device, wgpu.DeviceGetQueue(native.device), &queue));
    must(ktune_buffer_write(queue, (ktune_buffer){buffer}, numbers, sizeof numbers));
    ktune_tensor x = {{buffer, 4}, 1, (int64_t[]){3}};
    must(ktune_relu(queue, &(ktune_elementwise_desc){sizeof(ktune_elementwise_desc), KTUNE_F32}, &x, &x));
    must(ktune_buffer_write(queue, (ktune_buffer){buffer, 19}, "uneven", 6));
    must(ktune_buffer_copy(queue, (ktune_buffer){buffer, 41}, (ktune_buffer){buffer, 19}, 6));
    must(ktune_buffer_read(queue, text, (ktune_buffer){buffer, 41}, 7));
    must(ktune_buffer_read(queue, numbers, (ktune_buffer){buffer}, 16));
    printf("%g %g %g %s\n", numbers[1], numbers[2], numbers[3], text);
}
"""


def test_a_callers_device_and_buffer_serve_at_any_offset(ktune):
    app = ktune.build(OWN_DEVICE, f"-I{ROOT}", "-D_GNU_SOURCE")
    assert subprocess.check_output([app], env=ktune.env, text=True) == "1 0 3 uneven\n"
