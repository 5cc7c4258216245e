"""The hip backend, as far as it can be tested with no AMD card; see tests/foreign/hip.c."""

import re
import shutil
import subprocess

import pytest
from conftest import BUILD, ROOT, from_conda
from test_foreign import OPEN, compile_kernels, gpus, nvrtc, pretend

pytestmark = [pytest.mark.plain_build, pytest.mark.untimed]

FORWARDERS = f"{BUILD}/tests/fake-hip:{BUILD}/tests/fake-hiprtc"


def pretend_amd(ktune, card):
    """A card that runs nothing, with AMD's own compiler."""
    paths = f"{BUILD}/tests/fake-hip:{from_conda('libhiprtc.so.6').parent}"
    pretend(ktune, cuda="30", LD_LIBRARY_PATH=paths, FAKE_HIP_CARD=card)
    ktune.env["KTUNE_CACHE_DIR"] = str(ktune.folder / "cache")


@pytest.mark.parametrize(
    "card, third, kernel",
    [
        ("gfx90a", 0, ["gemm_to_f32"]),
        ("gfx942", 1, []),
        ("gfx1100", 2, []),
        ("gfx1201", 0, ["gemm_to_f32"]),
    ],
)
@pytest.mark.slow
def test_hiprtc_compiles_every_default(ktune, card, third, kernel):
    ktune.env["COMPILE_THIRD"] = str(third)
    pretend_amd(ktune, card)
    device, programs = compile_kernels(ktune, "hip", 0, *kernel)
    assert device.strip().endswith(f"for {card}") and len(programs) > (3 if kernel else 100)
    assert any(re.match(r"default gemm\w* bf16 cooperative", name) for name, _ in programs)


def test_a_users_kernel_is_compiled_and_held_to_its_manifest(ktune):
    pretend_amd(ktune, "gfx942")
    shutil.copytree(ROOT / "examples/kernels/stencil", ktune.folder, dirs_exist_ok=True)
    source, manifest = (ktune.folder / "stencil.cu").read_text(), ktune.folder / "stencil.yaml"
    manifest.write_text(manifest.read_text().replace(".cu", ".hip"))

    def fault(old, new):
        ktune.write("stencil.hip", source.replace(old, new))
        shape = "nx=9,ny=9,nz=9"
        return ktune("check", manifest, "--device", "gpu0", "--shape", shape, status=1).stdout

    assert "has no __constant__ array" in fault("", "")  # it was loaded, by a driver that has none
    assert "not the kernel's parameters" in fault("int nz,", "int nz, int more,")
    assert "does not suit the parameter" in fault("int nz,", "float nz,")


def test_a_program_gets_hip_only_by_its_name(ktune):
    pretend(ktune, cuda="30", LD_LIBRARY_PATH=f"{FORWARDERS}:{nvrtc('12')}")
    assert gpus(ktune)[0] == [("Fake sm_30", ["hip"])]
    app = ktune.build(OPEN)
    for backend, expected in [("", "cpu0 cpu"), ("hip", "gpu0 hip")]:
        said = subprocess.check_output([app, "", backend], env=ktune.env, text=True)
        assert said.startswith(expected)


CALLS = r"""
#include "examples/must.h"

int main(int argc, char **argv)
{
    ktune_device *device;
    ktune_queue *queue;
    ktune_graph *graph;
    ktune_buffer buffer;
    char text[6];
    must(ktune_open("gpu0", &(ktune_options){sizeof(ktune_options), argv[1]}, &device));
    must(ktune_queue_create(device, &queue));
    must(ktune_buffer_create(device, 4000, &buffer));
    ktune_tensor x = {buffer, 1, (int64_t[]){1000}};
    ktune_elementwise_desc desc = {sizeof desc, KTUNE_F32};
    must(ktune_relu(queue, &desc, &x, &x));
    must(ktune_graph_begin(queue));
    must(ktune_relu(queue, &desc, &x, &x));
    must(ktune_graph_end(queue, &graph));
    must(ktune_graph_launch(graph));
    must(ktune_buffer_write(queue, buffer, "moved", 6));
    must(ktune_buffer_copy(queue, (ktune_buffer){buffer.handle, 99}, buffer, 6));
    must(ktune_buffer_read(queue, text, (ktune_buffer){buffer.handle, 99}, 6));
    ktune_graph_destroy(graph);
    ktune_queue_destroy(queue);
    ktune_buffer_destroy(device, buffer);
    ktune_close(device);
    puts(text);
}
"""


def test_hip_and_cuda_make_the_same_calls(ktune):
    pretend(ktune, cuda="90", LD_LIBRARY_PATH=f"{FORWARDERS}:{nvrtc('12')}")
    app = ktune.build(CALLS, f"-I{ROOT}")
    said = [subprocess.check_output([app, b], env=ktune.env, text=True) for b in ("cuda", "hip")]
    assert re.fullmatch(r"(launch [1-9].*\n)+graph\nmoved\n", said[0]) and said[1] == said[0]


def test_the_hosts_side_of_hip_runs_on_an_nvidia_card(ktune, need):
    need("cuda", "gpu0")
    ktune.env["LD_LIBRARY_PATH"] = f"{FORWARDERS}:{ktune.env.get('LD_LIBRARY_PATH', '/nowhere')}"
    said = ktune("check", "--quick", "--backend", "hip", "--dtype", "f32").stdout
    assert re.search(r"all is well, in \d\d+ checks\n$", said)
