"""What the library does to, and in spite of, the program that it is loaded into."""

import os
import subprocess

import pytest
from conftest import RIGHT

pytestmark = pytest.mark.plain_build

PRELUDE = """
    #include <stdio.h>
    #include <stdlib.h>
    #include <string.h>
    #define OK(call) if (call) exit(printf("line %d: %s", __LINE__, ktune_last_error()) > 0)
    static ktune_device *device;
    static ktune_queue *queue;
    static ktune_buffer a, c;

    static void start(const char *name, ktune_options options) {
        options.size = sizeof options;
        OK(ktune_open(name, &options, &device));
        OK(ktune_queue_create(device, &queue));
    }

    /* Gives the last element of a product of ones, which is k; or 0 after an error. */
    static float multiply(int m, int k) {
        static float ones[1 << 18];
        float last = 0;
        ktune_gemm_desc desc = {sizeof desc, KTUNE_F32, .m = m, .n = m, .k = k, .alpha = 1};
        for (int i = 0; i < 1 << 18; i++) ones[i] = 1;
        if (!a.handle) {
            OK(ktune_buffer_create(device, sizeof ones, &a) || ktune_buffer_create(device, sizeof ones, &c));
            OK(ktune_buffer_write(queue, a, ones, sizeof ones));
        }
        if (!ktune_gemm(queue, &desc, a, a, c))
            ktune_buffer_read(queue, &last, (ktune_buffer){c.handle, 4 * (m * m - 1)}, 4);
        return last;
    }
"""


def run(ktune, source, *args, options=(), **variables):
    program = ktune.build(PRELUDE + source, *options)
    result = subprocess.run(
        [program, *args],
        cwd=ktune.folder,
        env=ktune.env | variables,
        capture_output=True,
        timeout=200,
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout.decode()


def test_a_forked_child_works_or_gets_an_error(ktune, backend):
    source = """
        #include <sys/wait.h>
        #include <unistd.h>
        int main(int argc, char **argv) {
            int status;
            start("cpu0", (ktune_options){.backend = argv[1]});
            multiply(256, 64);
            if (!fork()) {
                alarm(60);
                printf("%g", multiply(256, 64));
                ktune_queue_destroy(queue);
                ktune_buffer_destroy(device, a);
                ktune_close(device);
                if (ktune_open("cpu0", &(ktune_options){sizeof(ktune_options), argv[1]}, &device))
                    printf(" %s", ktune_last_error());
                return 0;
            }
            wait(&status);
            return status != 0 || multiply(256, 64) != 64;
        }
    """
    said = run(ktune, source, backend)
    assert said == "64" if backend == "cpu" else said.startswith("0 ") and "forked" in said


@pytest.mark.parametrize(
    "body, options",
    [(RIGHT, ["-ffast-math"]), (RIGHT + "int fesetround(int); fesetround(3072);", [])],
)
def test_a_host_kernel_leaves_the_floating_point_mode(ktune, body, options):
    ktune.kernel(body, options=options)
    ktune.tune()
    source = """
        int main(void) {
            static float x[64], y[64];
            volatile float tiny = 1e-38f, two = 2;
            ktune_kernel_desc desc = {sizeof desc, "k", .sizes = (ktune_size[]){{"n", 64}}, .size_count = 1};
            start("cpu0", (ktune_options){.table_path = "results/ktune.table"});
            OK(ktune_run(queue, &desc, (ktune_buffer[]){{x}, {y}}));
            printf("%d %d", tiny / 8 > 0, two / 3 == 2.0f / 3);
        }
    """
    assert run(ktune, source) == "1 1"


DESCRIBE = """
    #include <dirent.h>
    #include <sched.h>
    int main(int argc, char **argv) {
        ktune_device_info info = {sizeof info};
        unsigned long cores[16] = {0};
        int most = 0;
        start("cpu0", (ktune_options){.threads = atoi(argv[1])});
        ktune_device_describe(device, &info);
        DIR *threads = opendir("/proc/self/task");
        for (struct dirent *thread; (thread = readdir(threads));) {
            int count = 0, sched_getaffinity(int, size_t, void *);
            sched_getaffinity(atoi(thread->d_name), sizeof cores, cores);
            for (int i = 0; i < 16; i++) count += __builtin_popcountl(cores[i]);
            most = count > most ? count : most;
        }
        printf("%s on %d", info.driver, most);
    }
"""


def test_threads_are_counted_as_asked_and_spread_though_openmp_binds(ktune):
    cores = len(os.sched_getaffinity(0))
    assert run(ktune, DESCRIBE, "1") == f"1 threads on {cores}"
    bound = {"options": ["-Wl,--no-as-needed", "-lgomp"], "OMP_PROC_BIND": "true"}
    assert run(ktune, DESCRIBE, "2", **bound) == f"2 threads on {cores}"
    assert run(ktune, DESCRIBE, "0", **bound).split()[0] == run(ktune, DESCRIBE, "0").split()[0]


@pytest.mark.parametrize(
    "groups, files",
    [
        ("0::/job/step", {"job/cpu.max": "150000 100000", "job/step/cpu.max": "max 100000"}),
        (
            "3:cpu,cpuacct:/elsewhere",
            {"cpu/cpu.cfs_quota_us": "5000", "cpu/cpu.cfs_period_us": "10000"},
        ),
    ],
)
def test_a_quota_limits_the_threads(ktune, groups, files):
    for name, text in {
        "proc/self/cgroup": groups,
        **{f"sys/fs/cgroup/{n}": t for n, t in files.items()},
    }.items():
        (ktune.folder / name).parent.mkdir(parents=True, exist_ok=True)
        ktune.write(name, text + "\n")
    redirect = """
        #include <fcntl.h>
        FILE *fopen(const char *path, const char *mode) {
            int descriptor = open(path + (strstr(path, "cgroup") != NULL), O_RDONLY);
            return descriptor < 0 ? NULL : fdopen(descriptor, "r");
        }
    """
    assert run(ktune, DESCRIBE + redirect, "0").startswith("1 threads")


def test_a_workspace_grows_in_few_steps(ktune, need):
    need("vulkan")
    source = """
        #include <ktune/statistics.h>
        int main(void) {
            ktune_memory_statistics memory = {sizeof memory};
            start("cpu0", (ktune_options){.backend = "vulkan"});
            for (int m = 9; m <= 32; m++)
                if (multiply(m, 8192) != 8192) return 1;
            ktune_statistics_memory(device, &memory);
            printf("%d", (int)memory.allocations - 2);
        }
    """
    assert 2 <= int(run(ktune, source)) <= 6


def test_a_context_may_have_several_devices(ktune, need):
    need("opencl")
    source = """
        #define CL_TARGET_OPENCL_VERSION 120
        #include <CL/cl.h>
        int main(void) {
            cl_platform_id platform;
            cl_device_id devices[2];
            cl_uint count;
            clGetPlatformIDs(1, &platform, NULL);
            clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 2, devices, &count);
            ktune_native native = {sizeof native, "opencl", .device = devices[1],
                                   .context = clCreateContext(NULL, count, devices, NULL, NULL, NULL)};
            OK(ktune_open_native(&native, NULL, &device) || ktune_queue_create(device, &queue));
            printf("%u %g", count, multiply(16, 16));
        }
    """
    variables = {"POCL_DEVICES": "basic pthread", "KTUNE_CACHE_DIR": str(ktune.folder)}
    assert run(ktune, source, options=["-l:libOpenCL.so.1"], **variables) == "2 16"


def test_a_graph_replays_after_its_queue_has_grown_and_been_wrapped_anew(ktune, need):
    need("cuda", "gpu0")
    source = """
        #include <ktune/statistics.h>
        int cuDevicePrimaryCtxRetain(), cuCtxSetCurrent(), cuStreamCreate(), cuStreamBeginCapture_v2(),
            cuStreamEndCapture(), cuGraphInstantiateWithFlags(), cuGraphLaunch();
        int main(void) {
            void *context, *streams[2], *graph, *runnable;
            ktune_memory_statistics before = {sizeof before}, after = {sizeof after};
            ktune_gemm_desc desc = {sizeof desc, KTUNE_F32, .m = 9, .n = 9, .k = 8192, .alpha = 1};
            static float found[81], zeros[1 << 16];
            start("gpu0", (ktune_options){.backend = "cuda"});
            multiply(1, 1);
            OK(cuDevicePrimaryCtxRetain(&context, 0) || cuCtxSetCurrent(context));
            OK(cuStreamCreate(&streams[0], 1) || cuStreamCreate(&streams[1], 1));
            OK(ktune_queue_wrap(device, streams[0], &queue) || ktune_statistics_enable(device, true));

            OK(cuStreamBeginCapture_v2(streams[0], 0));
            ktune_statistics_memory(device, &before);
            OK(ktune_gemm(queue, &desc, a, a, c));
            ktune_statistics_memory(device, &after);
            OK(cuStreamEndCapture(streams[0], &graph) || cuGraphInstantiateWithFlags(&runnable, graph, 0L));

            printf("%d %g ", (int)(after.allocations - before.allocations), multiply(32, 8192));
            ktune_statistics_memory(device, &before);
            OK(ktune_queue_rewrap(queue, streams[1]));
            ktune_statistics_memory(device, &after);
            printf("%d ", after.allocations > 3 && after.bytes == before.bytes);
            OK(ktune_buffer_write(queue, c, zeros, sizeof zeros));
            OK(cuGraphLaunch(runnable, streams[1]) || ktune_buffer_read(queue, found, c, sizeof found));
            printf("%g %g", found[0], found[80]);
        }
    """
    assert run(ktune, source, options=["-l:libcuda.so.1"]) == "1 8192 1 8192 8192"
