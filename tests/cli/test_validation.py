"""The built-in kernels under Oclgrind and under Vulkan's validation layer."""

import fcntl
import os
from pathlib import Path

import pytest
from conftest import RIGHT

pytestmark = [pytest.mark.plain_build, pytest.mark.untimed]

OCLGRIND = "lib*/oclgrind/liboclgrind-rt-icd.so"
LAYER = "share/vulkan/explicit_layer.d/VkLayer_khronos_validation.json"
LAYER_GREETING = "Khronos Validation Layer Active"

# Oclgrind takes seconds for each trial, so these are few and small, each on a ragged edge. A GEMM
# that is deep enough to be sliced would take 20 s more.
CHECKS = [
    "--kernel gemm --dtype f32 --shape m=9,n=12,k=68",
    "--kernel gemv --dtype f16 --shape m=5,n=136 --variant short_rows,rows,staged_rows",
    "--kernel gemv --dtype f32 --shape m=261,n=3,trans=1",
    "--kernel strided_copy --dtype f32 --shape m=3,n=5,in_row=1,in_column=4",
]


def installed(pattern):
    found = next(Path("/usr").glob(pattern), None)
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"/usr/{pattern} is absent")
    return found


@pytest.fixture
def log(ktune):
    """The file `log`. It is a pipe, because each worker would empty a plain file on opening it."""
    os.mkfifo(ktune.folder / "log")
    with open(os.open(ktune.folder / "log", os.O_RDWR | os.O_NONBLOCK), "rb") as pipe:
        fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, 2**20)
        yield lambda: (pipe.read() or b"").decode(errors="replace")


@pytest.fixture
def oclgrind(ktune, log):
    ktune.write("icd/oclgrind.icd", f"{installed(OCLGRIND)}\n")
    ktune.env.update(
        OCL_ICD_VENDORS=str(ktune.folder / "icd"),
        OCLGRIND_LOG=str(ktune.folder / "log"),
        OCLGRIND_DATA_RACES="1",
        OCLGRIND_MAX_ERRORS="5",
        # It lacks some of the intrinsics that the optimiser makes.
        OCLGRIND_BUILD_OPTIONS="-cl-opt-disable",
    )
    return log


def check(ktune, backend, *args):
    ktune("check", "--device", "cpu0", "--backend", backend, "--evals", 1, *args)


def test_oclgrind_reports_a_race_that_gives_the_right_answer(ktune, oclgrind):
    race = f"volatile float seen = y[0]; {RIGHT}"
    check(ktune, "opencl", ktune.kernel(race, "opencl", shapes=[{"n": 32}]))
    assert "data race" in oclgrind()


@pytest.mark.parametrize("args", CHECKS)
def test_oclgrind_finds_nothing(ktune, oclgrind, args):
    check(ktune, "opencl", *args.split())
    assert oclgrind() == ""


@pytest.mark.parametrize("args", CHECKS)
def test_the_validation_layer_finds_nothing(ktune, need, log, args):
    need("vulkan")
    installed(LAYER)
    ktune.write(
        "vk_layer_settings.txt",
        f"""\
        khronos_validation.debug_action = VK_DBG_LAYER_ACTION_LOG_MSG
        khronos_validation.log_filename = {ktune.folder / "log"}
        khronos_validation.report_flags = error,warn,info
        khronos_validation.enables = VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT
        """,
    )
    ktune.env["VK_INSTANCE_LAYERS"] = "VK_LAYER_KHRONOS_validation"
    check(ktune, "vulkan", *args.split())
    report = log()
    assert LAYER_GREETING in report
    assert "Validation Error" not in report and "Validation Warning" not in report, report
