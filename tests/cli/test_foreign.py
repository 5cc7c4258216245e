"""Other vendors' compilers, and stand-ins for drivers and limits that this machine lacks."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest
from conftest import BUILD, ROOT, SEED

DRIVERS = Path("/usr/share/vulkan/icd.d")
WHEELS = ROOT / "build/nvrtc"

pytestmark = [pytest.mark.plain_build, pytest.mark.untimed]


def pretend(ktune, vulkan=None, cuda=None, opencl=False, **variables):
    """Has ktune meet the stand-ins of tests/foreign."""
    folders = [BUILD / "tests/fake-cuda"] * bool(cuda) + [BUILD / "tests/fake-opencl"] * opencl
    folders += [variables.pop("LD_LIBRARY_PATH", "/nowhere")]
    ktune.env.update(variables, LD_LIBRARY_PATH=":".join(map(str, folders)))
    ktune.env["FAKE_CUDA_CARDS"] = cuda or ""
    if vulkan:
        driver = {
            "library_path": str(BUILD / "tests/fake-vulkan/vulkan.so"),
            "api_version": "1.3.0",
        }
        icd = ktune.write("fake.json", json.dumps({"file_format_version": "1.0.0", "ICD": driver}))
        ktune.env.update(VK_ICD_FILENAMES=str(icd), FAKE_VULKAN=vulkan)


def gpus(ktune):
    listing = json.loads(ktune("devices", "--json").stdout)
    found = [d for d in listing["devices"] if d["name"] != "cpu0"]
    return [(d["model"], [b["backend"] for b in d["backends"]]) for d in found], listing["missing"]


def present(path):
    if not path or not path.exists():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{path} is not installed")
    return path


def nvrtc(version):
    return present(WHEELS / version / "nvidia/cuda_nvrtc/lib")


def compile_kernels(ktune, backend, others, *kernel):
    """Gives the device's line, and for each program its heading and what the driver printed."""
    command = [BUILD / "tests/compile-kernels", backend, str(SEED), str(others), *kernel]
    result = subprocess.run(
        command, env=ktune.env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, errors="replace"
    )
    first, *parts = result.stdout.split("\n@ ")
    assert result.returncode == 0, [first, *(p[:2000] for p in parts if "\nfailed: " in p)]
    return first, [part.partition("\n")[::2] for part in parts]


def compile_afresh(ktune, driver, third):
    ktune.env["COMPILE_THIRD"] = str(third)
    ktune.env["VK_ICD_FILENAMES"] = str(present(next(DRIVERS.glob(f"{driver}_icd.*"), None)))
    ktune.env.update(KTUNE_CACHE_DIR=str(ktune.folder), MESA_SHADER_CACHE_DISABLE="true")
    _, programs = compile_kernels(ktune, "vulkan", 8)
    assert len(programs) > 100
    return programs


# ---- Compilers ----


@pytest.mark.parametrize("family, third", [("vega20", 0), ("navi21", 1)])
@pytest.mark.slow
def test_radv_neither_spills_nor_truncates(ktune, family, third):
    ktune.env.update(RADV_FORCE_FAMILY=family, RADV_DEBUG="shaders,shaderstats,nocache")
    programs = compile_afresh(ktune, "radeon", third)
    assert any("v_cvt_f16_f32" in code for _, code in programs)
    assert [name for name, code in programs if "v_cvt_pkrtz" in code] == []
    spills = {
        name: re.findall(r"^(?:Spilled VGPRs|Scratch size): (\d+)", code, re.M)
        for name, code in programs
        if name.startswith("default") and code
    }
    assert {name: found for name, found in spills.items() if found != ["0", "0"]} == {}


@pytest.mark.slow
def test_anv_compiles_at_the_width_that_a_kernel_assumes_and_does_not_spill(ktune):
    ktune.env.update(LD_PRELOAD=str(BUILD / "tests/fake-intel/intel.so"), INTEL_NO_HW="1")
    ktune.env["INTEL_DEBUG"] = "cs"
    trading, spilling = 0, []
    for name, code in compile_afresh(ktune, "intel", 2):
        made = re.findall(r"^SIMD(\d+) shader:.* (\d+):\d+ spills", code, re.M)
        if name.startswith("default") and any(spills != "0" for _, spills in made):
            spilling.append(name)
        if "intrinsic shuffle" in code:
            assert [width for width, _ in made] == ["16"], name
            trading += 1
    assert trading > 20 and spilling == []


@pytest.mark.parametrize("card, third", [("75", 0), ("86", 1), ("90", 0), ("120", 2)])
@pytest.mark.slow
def test_nvrtc_compiles_for_each_architecture(ktune, card, third):
    ktune.env["COMPILE_THIRD"] = str(third)
    pretend(ktune, cuda=card, LD_LIBRARY_PATH=nvrtc("12"), FAKE_CUDA_DRIVER="12090")
    device, programs = compile_kernels(ktune, "cuda", 4)
    assert "NVRTC 12.9" in device and len(programs) > 100
    variants = {" ".join(name.split()[1:4]) for name, _ in programs if name.startswith("default")}
    matrix = {"75": "blocked", "90": "wgmma"}.get(card, "mma")
    types = {name.split()[1] for name in variants if re.fullmatch(rf"qgemm \w+ {matrix}", name)}
    assert types if card == "75" else {"q8s", "e4m3"} <= types


@pytest.mark.parametrize(
    "card, driver, versions, outcome",
    [
        ("86", "11040", ["12", "11"], "NVRTC 11.8"),
        ("70", "13000", ["12"], "NVRTC 12.9"),
        ("90", "12020", ["11", "12"], "NVRTC 12.9"),
        ("120", "12080", ["11"], "NVRTC 11.8 to PTX for sm_90"),
    ],
)
def test_the_nvrtc_that_suits_is_taken_and_compiles(ktune, card, driver, versions, outcome):
    folders = ":".join(str(nvrtc(version)) for version in versions)
    pretend(ktune, cuda=card, LD_LIBRARY_PATH=folders, FAKE_CUDA_DRIVER=driver)
    device, programs = compile_kernels(ktune, "cuda", 0, "gemm_to_f32")
    assert device.strip().endswith(outcome) and len(programs) >= 2


def test_a_card_with_no_compiler_is_left_to_the_next_backend(ktune):
    pretend(ktune, "nvidia", "30,86", LD_LIBRARY_PATH=nvrtc("12"))
    found, missing = gpus(ktune)
    assert [backends for _, backends in found] == [["cuda"], ["vulkan"]]
    assert "Fake sm_30: found no NVRTC for sm_30" in missing["cuda"]
    assert "12.9 has dropped this card" in missing["cuda"]


# ---- Which devices there are ----


def test_one_backends_matrix_units_are_not_taken_for_anothers(ktune):
    pretend(ktune, "nvidia", "90", LD_LIBRARY_PATH=nvrtc("12"))
    (card,) = [
        d for d in json.loads(ktune("devices", "--json").stdout)["devices"] if "gpu" in d["name"]
    ]
    assert [b["limits"].get("matrix_m", 0) for b in card["backends"]] == [16, 0]


@pytest.mark.parametrize(
    "mask, expected",
    [("0", [("Fake sm_86", ["cuda", "vulkan"])]), ("1", [("Fake sm_90", ["cuda"])]), ("", [])],
)
def test_cudas_mask_hides_a_card_from_every_api(ktune, mask, expected):
    pretend(ktune, "nvidia", "86,90", LD_LIBRARY_PATH=nvrtc("12"), CUDA_VISIBLE_DEVICES=mask)
    assert gpus(ktune)[0] == expected


@pytest.mark.parametrize(
    "masks, is_shown",
    [
        ({}, True),
        ({"ROCR_VISIBLE_DEVICES": "0", "HIP_VISIBLE_DEVICES": "0,1"}, True),
        ({"ROCR_VISIBLE_DEVICES": ""}, False),
        ({"HIP_VISIBLE_DEVICES": "-1,0"}, False),
        ({"GPU_DEVICE_ORDINAL": "1"}, False),
        ({"CUDA_VISIBLE_DEVICES": "NoDevFiles"}, False),
    ],
)
def test_an_amd_card_is_one_device_unless_a_mask_hides_it(ktune, masks, is_shown):
    pretend(ktune, "amd", opencl=True, **masks)
    found, missing = gpus(ktune)
    assert found == [("Radeon RX 7900 XTX", ["opencl", "vulkan"])] * is_shown
    assert is_shown or "hides its GPUs" in missing["vulkan"]


OPEN = """
    #include <dlfcn.h>
    #include <stdio.h>
    int main(int argc, char **argv) {
        ktune_options options = {sizeof options, argv[2][0] ? argv[2] : NULL};
        ktune_device_info info = {sizeof info};
        ktune_device *device;
        if (ktune_open(argv[1][0] ? argv[1] : NULL, &options, &device))
            return puts(ktune_last_error()), 1;
        ktune_device_describe(device, &info);
        printf("%s %s %.6s %d", info.name, info.backend, info.model,
               dlopen("libOpenCL.so.1", RTLD_LAZY | RTLD_NOLOAD) != NULL);
    }
"""


@pytest.mark.parametrize(
    "vulkan, crash, name, backend, expected",
    [
        ("amd", False, "gpu0", "vulkan", "gpu0 vulkan Radeon 0"),
        ("amd", True, "gpu0", "vulkan", "gpu0 vulkan llvmpi 0"),
        ("amd", True, "", "", "gpu0 vulkan llvmpi 0"),
        ("plain", True, "", "", "cpu0 cpu"),
        ("plain", True, "cpu0", "vulkan", "cpu0 vulkan"),
    ],
)
def test_only_the_driver_that_serves_is_loaded(ktune, vulkan, crash, name, backend, expected):
    pretend(ktune, vulkan, opencl=True, **({"FAKE_OPENCL_CRASH": "1"} if crash else {}))
    said = subprocess.check_output([ktune.build(OPEN), name, backend], env=ktune.env, text=True)
    assert said.startswith(expected) and said.endswith(" 0")


# ---- The least that a device may have ----


@pytest.mark.slow
def test_every_kernel_is_right_on_a_device_that_promises_the_least(ktune, need):
    need("vulkan")
    pretend(ktune, "partial least bare intel")
    types = "f32,f16,q4s"
    said = ktune("check", "--quick", "--backend", "vulkan", "--dtype", types).stdout
    assert re.search(r"on gpu0 .*: all is well, in \d\d+ checks\n$", said)


@pytest.mark.parametrize("api", ["opencl", "vulkan"])
def test_every_kernel_has_a_default_at_the_least_limits(ktune, need, api):
    need(api)
    pretend(ktune, "least", POCL_MAX_WORK_GROUP_SIZE="128")
    assert len(compile_kernels(ktune, api, -1)[1]) > 150


def test_a_quick_check_of_a_faulty_device_prints_what_a_report_needs(ktune):
    ktune.script(workgroup=256, shared=16384, portable=1, broken=1)
    said = ktune("check", "--quick", "--kernel", "softmax", status=1).stdout
    assert "fallen off the bus" in said and "max_workgroup    256" in said
    assert re.search(r"on gpu0 \(Scripted GPU\): FAULTY: .*\n$", said)
