"""qgemm's variants on the cpu backend."""

import re

import pytest


# One type for each way to decode.
@pytest.mark.parametrize("dtype", ["q4s", "q2f", "q8f", "e4m3", "e5m2", "e2m1", "ternary"])
def test_every_variant_is_right(ktune, dtype):
    shapes = [
        "m=2,n=19,k=4396,block_k=64,block_n=3,store=native",
        "m=5,n=19,k=1056,act=i8,bias=1,relu=1",
        "m=6,n=530,k=96,block_k=32,act=f32,scale_type=bf16",
        "m=67,n=21,k=131,block_k=24,block_n=5,axis=1",
    ]
    args = ["--device", "cpu0", "--backend", "cpu", "--kernel", "qgemm", "--dtype", dtype]
    output = ktune("check", *args, "--evals", "1", *(f"--shape={shape}" for shape in shapes)).stdout
    assert re.search(r"/plain in \w+: [1-9]\d* right", output)
    assert set(re.findall(r"(\d+) failed", output)) == {"0"}
