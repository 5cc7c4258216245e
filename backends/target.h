/* A target is one device as one backend reaches it. It is plain data, so that it can be sent
 * between processes. */
#pragma once

#include "ktune/ktune.h"

/* Manifests read these as device.NAME. Sizes are in bytes, and 0 means unknown or absent. */
typedef enum limit {
    LIMIT_COMPUTE_UNITS,
    LIMIT_SUBGROUP_SIZE,
    LIMIT_WORKGROUP,
    LIMIT_WORKGROUP_X,
    LIMIT_WORKGROUP_Y,
    LIMIT_WORKGROUP_Z,
    LIMIT_GROUPS_X,
    LIMIT_GROUPS_Y,
    LIMIT_GROUPS_Z,
    LIMIT_LOOP,     /* the iterations after which a thread's loops end, done or not */
    LIMIT_MATRIX_M, /* the shape of a fragment, where the dialect reaches matrix units */
    LIMIT_MATRIX_N,
    LIMIT_MATRIX_K,
    LIMIT_SHARED_MEMORY,
    LIMIT_BUFFER,
    LIMIT_MEMORY,
    LIMIT_L1_CACHE,
    LIMIT_L2_CACHE,
    LIMIT_L3_CACHE,
    LIMIT_REGISTERS, /* of 32 bits, that a thread of a GPU can have */
    LIMIT_COUNT
} limit;

typedef enum feature {
    FEATURE_F64,
    FEATURE_F16,
    FEATURE_I64,
    FEATURE_NARROW_STORAGE, /* buffers of 8-bit and 16-bit elements */
    FEATURE_SUBGROUPS,
    FEATURE_F16_MATRICES, /* matrix units for the dialect's fragments, with f32 sums */
    FEATURE_MATRIX_GLSL,  /* on Vulkan, a compiler that knows them */
    FEATURE_SM80,
    FEATURE_SM90,
    FEATURE_AVX2,
    FEATURE_AVX512,
    FEATURE_NEON,
    FEATURE_VNNI, /* these two are AVX-512's */
    FEATURE_VPOPCNTDQ,
    FEATURE_INTEGER_DOT,    /* dot products of packed bytes, in OpenCL and Vulkan */
    FEATURE_FULL_SUBGROUPS, /* Vulkan's promise of their size, and that no lane is idle */
    FEATURE_PTX,            /* NVIDIA's OpenCL takes it inline */
    FEATURE_BF16_DOT,       /* AVX-512's */
    FEATURE_AMX,            /* for bf16 and i8, which the system lets this process use */
    FEATURE_BF16_MATRICES,
    FEATURE_COUNT
} feature;

#define FEATURE_BIT(feature) (1U << (feature))

extern const char *const limit_names[LIMIT_COUNT];
extern const char *const feature_names[FEATURE_COUNT];

enum { VENDOR_AMD = 0x1002, VENDOR_NVIDIA = 0x10DE }; /* of GPUs, on the PCI bus */
enum { MAX_NAME = 160, MAX_SHORT_NAME = 32, UUID_SIZE = 16 };

typedef struct target {
    char device[MAX_SHORT_NAME]; /* gpu0; set when targets are merged into devices */
    char backend[MAX_SHORT_NAME];
    char model[MAX_NAME]; /* the device's one name, whatever this backend calls it */
    char name[MAX_NAME];  /* what this backend calls it */
    char architecture[MAX_SHORT_NAME];
    char driver[MAX_NAME];
    char compiler[MAX_NAME];
    char topology[MAX_NAME];
    char pci_address[MAX_SHORT_NAME];
    uint8_t uuid[UUID_SIZE];
    uint32_t ordinal;              /* among the backend's own targets */
    uint32_t vendor_id, device_id; /* as on the PCI bus; 0 if unknown */
    uint32_t features;
    uint64_t prelude_hash; /* a new prelude calls for new binaries, but not for new trials */
    bool is_gpu;
    uint64_t limits[LIMIT_COUNT];
} target;

static inline bool target_has(const target *target, feature feature)
{
    return target->features & FEATURE_BIT(feature);
}

static inline void target_grant(target *target, feature feature, bool present)
{
    target->features |= present ? FEATURE_BIT(feature) : 0;
}

/* Fragments of 16 by 16 by 16, in f16 and bf16. */
static inline void target_grant_matrices(target *target, bool present)
{
    target_grant(target, FEATURE_F16_MATRICES, present);
    target_grant(target, FEATURE_BF16_MATRICES, present);
    for (limit side = LIMIT_MATRIX_M; side <= LIMIT_MATRIX_K; side++)
        target->limits[side] = present ? 16 : 0;
}

/* For NVIDIA's mma.sync, which came with Ampere. */
static inline void target_grant_mma(target *target, int architecture)
{
    target_grant_matrices(target, architecture >= 80);
}

/* No API tells. Only NVIDIA's and AMD's GPUs are known to have many. */
static inline void target_guess_registers(target *target)
{
    target->limits[LIMIT_REGISTERS] = !target->is_gpu                      ? 0
                                      : target->vendor_id == VENDOR_NVIDIA ? 255
                                      : target->vendor_id == VENDOR_AMD    ? 256
                                                                           : 128;
}

/* A target of no backend in particular, on which only a config's own constraints count. */
target target_without_limits(void);

/* From names with commas between. */
ktune_status features_parse(const char *list, uint32_t *out_features);

/* From NAME=VALUE pairs with spaces between. Those that are left out are 0. */
void limits_parse(const char *pairs, uint64_t out_limits[LIMIT_COUNT]);

/* KTUNE_UNSUPPORTED, with the first that is missing, unless the target has all these features. */
ktune_status target_check_features(const target *target, uint32_t features);

void target_set_pci_address(target *target, uint32_t domain, uint32_t bus, uint32_t device);

/* KTUNE_OVER_LIMIT, with the need and the limit, if `need` is too much. */
ktune_status target_check(const target *target, limit limit, uint64_t need);
ktune_status target_check_workgroup(const target *target, const uint32_t workgroup[3]);

/* The same for the workgroup that one compiled kernel can have. */
ktune_status check_kernel_workgroup(const uint32_t workgroup[3], uint64_t most);
