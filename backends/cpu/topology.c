#include "backends/cpu/topology.h"

#include <hwloc.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "backends/cpu/cores.h"
#include "backends/support/hash.h"
#include "backends/support/numbers.h"
#include "backends/support/text.h"

static uint64_t cache_size(hwloc_topology_t topology, hwloc_obj_type_t level)
{
    hwloc_obj_t cache = hwloc_get_obj_by_type(topology, level, 0);
    return cache ? cache->attr->cache.size : 0;
}

#if defined(__x86_64__)
#include <cpuid.h>
#include <hwloc/glibc-sched.h>
#include <sys/auxv.h>

/* Clang 14's __builtin_cpu_supports doesn't know this one. */
static bool has_f16c(void)
{
    unsigned a, b, c, d;
    return __get_cpuid(1, &a, &b, &c, &d) && (c & bit_F16C);
}
#endif

bool cpu_enable_amx(void)
{
#if defined(__x86_64__)
    enum {
        BF16_TILES_AND_I8 = 1 << 22 | 1 << 24 | 1 << 25,
        REQUEST_STATE = 0x1023,
        TILE_DATA = 18
    };
    unsigned a, b, c, d;
    return __get_cpuid_count(7, 0, &a, &b, &c, &d) &&
           (d & BF16_TILES_AND_I8) == BF16_TILES_AND_I8 &&
           syscall(SYS_arch_prctl, REQUEST_STATE, TILE_DATA) == 0;
#else
    return false;
#endif
}

void cpu_describe_vectors(target *target)
{
#if defined(__x86_64__)
    target_grant(target, FEATURE_AVX2,
                 __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && has_f16c());
    target_grant(target, FEATURE_AVX512,
                 __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
                     __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
                     __builtin_cpu_supports("bmi2"));
    bool wide = target_has(target, FEATURE_AVX512);
    target_grant(target, FEATURE_VNNI, wide && __builtin_cpu_supports("avx512vnni"));
    target_grant(target, FEATURE_VPOPCNTDQ, wide && __builtin_cpu_supports("avx512vpopcntdq"));
    target_grant(target, FEATURE_BF16_DOT, wide && __builtin_cpu_supports("avx512bf16"));
    target->vendor_id = __builtin_cpu_is("amd") ? 0x1022 : __builtin_cpu_is("intel") ? 0x8086 : 0;
#elif defined(__aarch64__)
    target_grant(target, FEATURE_NEON, true);
#endif
}

static void describe_features(target *target)
{
    target_grant(target, FEATURE_F64, true);
    target_grant(target, FEATURE_I64, true);
    target_grant(target, FEATURE_NARROW_STORAGE, true);
    cpu_describe_vectors(target);
    target_grant(target, FEATURE_AMX, target_has(target, FEATURE_AVX512) && cpu_enable_amx());
}

/* Timings hold for one number of threads, as a GPU's do for one driver. */
void cpu_set_threads(target *target, uint64_t threads)
{
    target->limits[LIMIT_COMPUTE_UNITS] = threads;
    SET_TEXT(target->driver, "%d threads", (int)threads);
}

static void describe_topology(hwloc_topology_t topology, target *target)
{
    struct utsname system;
    uname(&system);
    hwloc_obj_t package = hwloc_get_obj_by_type(topology, HWLOC_OBJ_PACKAGE, 0);
    const char *model = package ? hwloc_obj_get_info_by_name(package, "CPUModel") : NULL;
    SET_TEXT(target->name, "%s", model ? model : system.machine);
    SET_TEXT(target->architecture, "%s%s", system.machine,
             target_has(target, FEATURE_AVX512) ? "-avx512"
             : target_has(target, FEATURE_AVX2) ? "-avx2"
                                                : "");

    /* A core's second hardware thread adds no arithmetic units, so a core is the compute unit. */
    int cores = hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_CORE);
    int threads = hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_PU);
    SET_TEXT(target->topology, "packages %d, NUMA nodes %d, cores %d, hardware threads %d",
             hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_PACKAGE),
             hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_NUMANODE), cores, threads);
    uint64_t *limits = target->limits;
    cpu_set_threads(target, min_u64((uint64_t)(cores > 0 ? cores : threads), cores_in_quota()));
    limits[LIMIT_L1_CACHE] = cache_size(topology, HWLOC_OBJ_L1CACHE);
    limits[LIMIT_L2_CACHE] = cache_size(topology, HWLOC_OBJ_L2CACHE);
    limits[LIMIT_L3_CACHE] = cache_size(topology, HWLOC_OBJ_L3CACHE);
    uint64_t memory = hwloc_get_root_obj(topology)->total_memory;
    limits[LIMIT_MEMORY] = limits[LIMIT_BUFFER] = memory ? memory : SIZE_MAX / 2;
}

ktune_status cpu_describe(target *target)
{
    hwloc_topology_t topology;
    if (hwloc_topology_init(&topology) != 0)
        return out_of_memory();
    /* hwloc obeys a container's cpuset by itself, but taskset only when told. */
    hwloc_topology_set_flags(topology, HWLOC_TOPOLOGY_FLAG_IS_THISSYSTEM |
                                           HWLOC_TOPOLOGY_FLAG_DONT_CHANGE_BINDING);
    cpu_set_t cores;
    cores_allowed(&cores);
    bool loaded = hwloc_topology_load(topology) == 0;
    hwloc_bitmap_t allowed = hwloc_bitmap_alloc();
    if (loaded && allowed && CPU_COUNT(&cores) > 0 &&
        hwloc_cpuset_from_glibc_sched_affinity(topology, allowed, &cores, sizeof cores) == 0)
        loaded = hwloc_topology_restrict(topology, allowed, 0) == 0;
    describe_features(target); /* first, since they name the architecture */
    if (loaded)
        describe_topology(topology, target);
    hwloc_bitmap_free(allowed);
    hwloc_topology_destroy(topology);
    return loaded ? KTUNE_OK : fail(KTUNE_NOT_FOUND, "hwloc cannot read this machine's topology");
}

uint64_t cpu_instruction_set(void)
{
    static _Atomic uint64_t known; /* cpuid is slow in a virtual machine */
    if (known)
        return known;
    uint64_t hash = hash_number(getauxval(AT_HWCAP), getauxval(AT_HWCAP2));
#if defined(__x86_64__)
    static const unsigned leaves[][2] = {{1, 0}, {7, 0}, {7, 1}, {0xD, 1}, {0x80000001, 0}};
    for (size_t i = 0; i < COUNT_OF(leaves); i++) {
        unsigned words[4] = {0};
        __get_cpuid_count(leaves[i][0], leaves[i][1], &words[0], &words[1], &words[2], &words[3]);
        words[1] =
            leaves[i][0] == 7 ? words[1] : 0; /* elsewhere it tells of the core, or of sizes */
        hash = hash_bytes(hash, words, sizeof words);
    }
#endif
    known = hash;
    return hash;
}
