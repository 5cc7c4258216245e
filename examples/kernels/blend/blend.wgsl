// y = a x + b y. A thread takes PER_THREAD elements, a workgroup's width apart.
struct Params {
    n: u32,
    factors: vec2<f32>,
}

override THREADS: u32 = 64;
override PER_THREAD: u32 = 1;

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> x: array<f32>;
@group(0) @binding(2) var<storage, read_write> y: array<f32>;

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    for (var turn = 0u; turn < PER_THREAD; turn++) {
        let i = (group.x * PER_THREAD + turn) * THREADS + thread;
        if i < params.n {
            y[i] = params.factors.x * x[i] + params.factors.y * y[i];
        }
    }
}
