"""qgemm's and quantize_rows's portable variants, their profiles and their example."""

import re
import subprocess

import pytest
from conftest import BUILD


def check(ktune, device, backend, args):
    output = ktune("check", "--device", device, "--backend", backend, *args.split()).stdout
    return set(re.findall(r"/(\w+) in \w+: [1-9]\d* right, 0 failed", output))


ONE_ROW = "--shape m=1,n=19,k=2176"
ANY_LAYOUT = "--shape m=35,n=37,k=131,block_k=24,block_n=5,axis=1,bias=1,relu=1"


# A software device compiles slowly, so each way to decode meets one variant.
@pytest.mark.plain_build
@pytest.mark.parametrize(
    "dtype, variant, shape",
    [
        ("q8f", "streamed", f"{ONE_ROW},act=f32"),
        ("e4m3", "streamed", f"{ONE_ROW},scale_type=bf16"),
        ("q2f", "streamed", f"{ONE_ROW},block_k=32"),
        ("q4s", "streamed_digits", f"{ONE_ROW},block_k=16"),
        ("q4f", "streamed_batch", "--shape m=5,n=19,k=256,act=i8"),
        ("e2m1", "blocked", ANY_LAYOUT),
        ("e5m2", "general", f"{ANY_LAYOUT},store=bytes"),
    ],
)
def test_portable_variants_are_right(ktune, need, dtype, variant, shape):
    need("vulkan")
    args = f"--kernel qgemm --dtype {dtype} --variant {variant} --evals 1 {shape}"
    assert check(ktune, "cpu0", "vulkan", args) == {variant}


@pytest.mark.parametrize("api", ["cuda", "opencl", "vulkan"], ids="gpu0-{}".format)
def test_check_passes_on_a_gpu(ktune, need, api):
    need(api, "gpu0")
    passed = check(ktune, "gpu0", api, "--kernel qgemm --dtype q4s,e4m3,ternary --evals 1")
    assert passed >= {"streamed", "streamed_batch", "blocked", "general"}
    assert check(ktune, "gpu0", api, "--kernel quantize_rows") == {"general"}


def test_rows_are_quantized_on_the_processor(ktune):
    assert "portable" in check(ktune, "cpu0", "cpu", "--kernel quantize_rows --evals 1")


@pytest.mark.plain_build
def test_rows_are_quantized_in_runs(ktune, need):
    need("vulkan")
    args = "--kernel quantize_rows --dtype f16 --evals 1 --shape m=3,k=4112"
    assert check(ktune, "cpu0", "vulkan", args) == {"general"}


@pytest.mark.parametrize("profile, kernel", [("decode", "qgemm"), ("bitnet", "quantize_rows")])
def test_profiles_have_configs(ktune, profile, kernel):
    output = ktune("run", profile, "--device", "cpu0", "--backend", "cpu", "--dry-run").stdout
    assert re.search(rf"{kernel}/.*: [1-9]\d* of \d+ configs", output)


@pytest.mark.plain_build
@pytest.mark.parametrize("dtype, loss, slip", [("q4s", 0.15, 1e-5), ("ternary", 0.5, 0.01)])
def test_the_example_prints_its_error_and_speed(dtype, loss, slip):
    output = subprocess.check_output([BUILD / "quantized-example", dtype, "cpu0"], text=True)
    original, decoded = re.search(r"error: (\S+) against .*, (\S+) against", output).groups()
    assert loss / 2 < float(original) < loss and float(decoded) < slip
    assert "prepared once in" in output and "us a token" in output
