"""`ktune init` drafts a manifest that runs as it is."""

import subprocess

import pytest
from conftest import ROOT

SHADER = """#version 450
layout(local_size_x_id = 0) in;
layout(constant_id = 1) const uint REPEATS = 2;
layout(push_constant) uniform P { uint count; float factor; uvec2 unused; };
layout(binding = 1) readonly buffer X { IN_TYPE x[]; };
layout(set = 1, binding = 0) buffer Y { float y[]; };
void main() {
    uint i = gl_GlobalInvocationID.x;
    if (i >= count) { return; }
    IN_TYPE own = x[i];
    for (uint r = 0; r < REPEATS; r++) y[i] = factor * own;
}"""

KERNELS = {
    "scale.cl": (
        "opencl",
        """#ifndef UNROLL
        #define UNROLL 2
        #endif
        typedef float real;
        typedef struct { real factor, shift; unsigned int n; } settings;
        static real twice(real x) { return 2 * x; } // kernel void decoy(int n) {}
        __kernel __attribute__((reqd_work_group_size(THREADS, 1, 1)))
        void scale(settings s, __global const real *restrict X, __global float4 *Y,
                   __local real *spare) {
            size_t i = get_global_id(0);
        #if USE_SPARE
            spare[get_local_id(0)] = 0;
        #endif
            for (int u = 0; u < UNROLL && i < s.n; u++) Y[i] = twice(X[i]) * s.factor + M_PI_F;
        }""",
        [
            "UNROLL: [2, 4]",
            "USE_SPARE: [0, 1]",
            "workgroup: [THREADS]",
            "{name: n, type: u32, value: n}",
            "{name: X, type: f32, size: n, access: in}",
            "{name: Y, type: f32, size: 4 * n, access: inout}",
            "local: THREADS}",
        ],
    ),
    "flip.cl": (
        "opencl",
        """kernel void flip(int width, int height, int pitch, global const int *a, global int *b) {
            int x = get_global_id(0), y = get_global_id(1);
            if (x < width && y < height) b[x * height + y] = a[y * pitch + x];
        }""",
        ["groups: [ceil(width / 8), ceil(height / 8)]", "pitch, type: i32, value: width"],
    ),
    "widen.c": (
        "cpu",
        """#include <complex.h>
        #if !defined(STEP)
        #define STEP (0x4u)
        #endif
        void widen(int n, const float complex *null, double _Complex *out) {
            for (unsigned i = 0; i < n; i += STEP)
                for (unsigned j = i; j < i + STEP && j < n; j++) out[j] = null[j];
        }""",
        ["STEP: [4, 8]", '{name: "null", type: f32, size: 2 * n', "f64, size: 2 * n"],
    ),
    "my scale.comp": ("vulkan", SHADER, ["IN_TYPE: [float]", "REPEATS: 1", "set: 1, binding: 0"]),
    "sum.c": (
        "cpu",
        """#include <stddef.h>
        enum { FIRST = 0 };
        void sum(size_t n, const double a[], double *out) {
            for (size_t i = FIRST; i < n; i += STEP)
                for (size_t j = i; j < i + STEP && j < n; j++) out[j] += a[j];
        }""",
        ["STEP: [1, 2, 4]", "{name: n, type: u64, value: n}", "name: a, type: f64"],
    ),
}


def tunes_as_it_is(ktune, file):
    ktune.tune("--evals", 3, file=file)
    assert set(ktune.statuses().values()) == {"ok"}


@pytest.mark.parametrize("source", KERNELS)
def test_a_draft_runs_as_it_is(ktune, need, source):
    backend, text, lines = KERNELS[source]
    need(backend)
    ktune.write(f"kernels/{source}", text)
    ktune("init", f"kernels/{source}", "-o", "drafts/k.yaml")
    draft = (ktune.folder / "drafts/k.yaml").read_text()
    assert [line for line in [*lines, "# Guess"] if line not in draft] == [], draft
    tunes_as_it_is(ktune, "drafts/k.yaml")


def test_spirv_needs_no_names(ktune, need):
    need("vulkan")
    ktune.write("k.comp", SHADER.replace("IN_TYPE", "float"))
    subprocess.run(["glslc", "-O", "k.comp", "-o", "k.spv"], cwd=ktune.folder, check=True)
    ktune("init", "k.spv")
    tunes_as_it_is(ktune, "k.yaml")


def test_a_cuda_template_is_drafted_without_a_gpu(ktune):
    ktune.write(
        "k.cu",
        """#include <cuda_fp16.h>
        extern "C" __global__ void first(int n) {}
        template <typename T, int TILE = 4>
        __global__ void __launch_bounds__(256) add(T *c, const __half *__restrict__ a, int n) {
            int i = blockIdx.x * block_size_x + threadIdx.x;
        }""",
    )
    draft = ktune("init", "k.cu", "--kernel", "add", "-o", "-").stdout
    lines = ["entry: add<T, TILE>", "T: [float]", "TILE: [4, 8]", "workgroup: [block_size_x]"]
    lines += ["also first", "{name: a, type: f16, size: n, access: in}", "name: c, type: f32"]
    assert [line for line in lines if line not in draft] == [], draft


def test_a_draft_replaces_nothing_and_mistakes_are_named(ktune):
    ktune.write("k.cl", "kernel void k(read_only image2d_array_t pictures) {}")
    ktune.write("k.spv", "no code")
    assert "type image2d_array_t" in ktune("init", "k.cl", status=2).stderr
    assert "there are k" in ktune("init", "k.cl", "--kernel", "other", status=2).stderr
    assert "not SPIR-V" in ktune("init", "k.spv", status=2).stderr
    assert "absent.cl" in ktune("init", "absent.cl", status=2).stderr
    ktune.write("k.yaml", "mine")
    assert "exists" in ktune("init", "k.cl", status=2).stderr
    assert (ktune.folder / "k.yaml").read_text() == "mine"


@pytest.mark.parametrize("share", [0.3, 0.5, 0.7, 0.9])
def test_a_source_that_is_cut_short_gives_a_draft_or_a_message(ktune, share):
    for source in (ROOT / "examples/kernels").glob("*/*.c[lu]"):
        text = source.read_text()
        ktune.write(source.name, text[: int(share * len(text))])
        command = [ktune.program, "init", source.name, "-o", "-"]
        assert subprocess.run(command, cwd=ktune.folder, capture_output=True).returncode in (0, 2)
