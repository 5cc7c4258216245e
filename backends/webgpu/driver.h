/* The parts of webgpu.h that ktune uses, as wgpu-native 27 has them, declared here so that the
 * build needs no header. Handles are opaque pointers, and `chain` is each struct's list of
 * extensions. */
#pragma once

#include <pthread.h>

#include "backends/backend.h"

#define WEBGPU_LOADER "libwgpu_native.so"

enum {
    USE_MAP_READ = 1,
    USE_COPY_FROM = 4,
    USE_COPY_TO = 8,
    USE_UNIFORM = 0x40,
    USE_STORAGE = 0x80,
    USE_QUERIES = 0x200
};
enum { BINDS_UNIFORM = 2, BINDS_STORAGE = 3, BINDS_READ_ONLY = 4 };
enum { WEBGPU_SUCCESS = 1, WHENEVER_READY = 3, HAS_TIMESTAMPS = 3 };
enum { BINDING_ALIGNMENT = 256 }; /* the most that a device may ask for */

typedef struct wgpu_text {
    const char *data;
    size_t length;
} wgpu_text;

typedef struct wgpu_link {
    const struct wgpu_link *next;
    uint32_t type;
} wgpu_link;

typedef struct wgpu_heading {
    const wgpu_link *chain;
    wgpu_text label;
} wgpu_heading;

typedef struct wgpu_callback {
    const wgpu_link *chain;
    uint32_t mode;
    void (*function)(void); /* of the type that the call names */
    void *data, *more_data;
} wgpu_callback;

typedef struct wgpu_adapter_info {
    wgpu_link *chain;
    wgpu_text vendor, architecture, device, description;
    uint32_t api, type, vendor_id, device_id;
} wgpu_adapter_info;

typedef struct wgpu_limits {
    wgpu_link *chain;
    uint32_t of_textures[4], groups, of_bindings[6], storage_buffers, storage_textures,
        uniform_buffers;
    uint64_t uniform_bytes, storage_bytes;
    uint32_t uniform_alignment, storage_alignment, vertex_buffers;
    uint64_t buffer_bytes;
    uint32_t of_drawing[5], shared_bytes, threads, workgroup[3], workgroups;
} wgpu_limits;

typedef struct wgpu_device_desc {
    wgpu_heading heading;
    size_t feature_count;
    const uint32_t *features;
    const wgpu_limits *limits;
    wgpu_heading queue;
    wgpu_callback on_loss;
    void *on_error[4];
} wgpu_device_desc;

typedef struct wgpu_buffer_desc {
    wgpu_heading heading;
    uint64_t usage, size;
    uint32_t is_mapped;
} wgpu_buffer_desc;

typedef struct wgpu_slot {
    const wgpu_link *chain;
    uint32_t binding;
    uint64_t stages;
    const wgpu_link *buffer_chain;
    uint32_t type, has_dynamic_offset;
    uint64_t least_size, of_samplers_and_textures[8];
} wgpu_slot;

/* Describes a bind group's layout by its slots, or a pipeline's by those layouts. */
typedef struct wgpu_layout_desc {
    wgpu_heading heading;
    size_t count;
    const void *items;
} wgpu_layout_desc;

typedef struct wgpu_override {
    const wgpu_link *chain;
    wgpu_text key;
    double value;
} wgpu_override;

typedef struct wgpu_pipeline_desc {
    wgpu_heading heading;
    void *layout;
    const wgpu_link *stage_chain;
    void *module;
    wgpu_text entry;
    size_t override_count;
    const wgpu_override *overrides;
} wgpu_pipeline_desc;

typedef struct wgpu_binding {
    const wgpu_link *chain;
    uint32_t binding;
    void *buffer;
    uint64_t offset, size;
    void *sampler, *texture;
} wgpu_binding;

typedef struct wgpu_group_desc {
    wgpu_heading heading;
    void *layout;
    size_t count;
    const wgpu_binding *bindings;
} wgpu_group_desc;

typedef struct wgpu_stamps {
    void *queries;
    uint32_t at_start, at_end; /* UINT32_MAX for none */
} wgpu_stamps;

typedef struct wgpu_pass_desc {
    wgpu_heading heading;
    const wgpu_stamps *stamps;
} wgpu_pass_desc;

typedef struct wgpu_queries_desc {
    wgpu_heading heading;
    uint32_t type, count;
} wgpu_queries_desc;

/* Version 28 dropped the last of these and changed the structs, so only 27 has them all. */
#define WEBGPU_FUNCTIONS(X)                                                                      \
    X(void *, CreateInstance, (const void *desc))                                                \
    X(size_t, InstanceEnumerateAdapters, (void *instance, const void *options, void **adapters)) \
    X(uint32_t, AdapterGetInfo, (void *adapter, wgpu_adapter_info *info))                        \
    X(void, AdapterInfoFreeMembers, (wgpu_adapter_info info))                                    \
    X(uint32_t, AdapterGetLimits, (void *adapter, wgpu_limits *limits))                          \
    X(uint32_t, AdapterHasFeature, (void *adapter, uint32_t feature))                            \
    X(uint64_t, AdapterRequestDevice,                                                            \
      (void *adapter, const wgpu_device_desc *desc, wgpu_callback then))                         \
    X(uint32_t, DeviceGetLimits, (void *device, wgpu_limits *limits))                            \
    X(uint32_t, DeviceHasFeature, (void *device, uint32_t feature))                              \
    X(void *, DeviceGetQueue, (void *device))                                                    \
    X(uint32_t, DevicePoll, (void *device, uint32_t waits, const uint64_t *submission))          \
    X(void, DevicePushErrorScope, (void *device, uint32_t filter))                               \
    X(uint64_t, DevicePopErrorScope, (void *device, wgpu_callback then))                         \
    X(void *, DeviceCreateBuffer, (void *device, const wgpu_buffer_desc *desc))                  \
    X(void *, DeviceCreateShaderModule, (void *device, const wgpu_heading *desc))                \
    X(void *, DeviceCreateBindGroupLayout, (void *device, const wgpu_layout_desc *desc))         \
    X(void *, DeviceCreatePipelineLayout, (void *device, const wgpu_layout_desc *desc))          \
    X(void *, DeviceCreateComputePipeline, (void *device, const wgpu_pipeline_desc *desc))       \
    X(void *, DeviceCreateBindGroup, (void *device, const wgpu_group_desc *desc))                \
    X(void *, DeviceCreateCommandEncoder, (void *device, const wgpu_heading *desc))              \
    X(void *, DeviceCreateQuerySet, (void *device, const wgpu_queries_desc *desc))               \
    X(uint64_t, BufferGetSize, (void *buffer))                                                   \
    X(uint64_t, BufferMapAsync,                                                                  \
      (void *buffer, uint64_t mode, size_t offset, size_t size, wgpu_callback then))             \
    X(const void *, BufferGetConstMappedRange, (void *buffer, size_t offset, size_t size))       \
    X(void, BufferUnmap, (void *buffer))                                                         \
    X(void *, CommandEncoderBeginComputePass, (void *encoder, const wgpu_pass_desc *desc))       \
    X(void, CommandEncoderCopyBufferToBuffer,                                                    \
      (void *encoder, void *from, uint64_t from_offset, void *to, uint64_t to_offset,            \
       uint64_t size))                                                                           \
    X(void, CommandEncoderResolveQuerySet,                                                       \
      (void *encoder, void *queries, uint32_t first, uint32_t count, void *to, uint64_t offset)) \
    X(void *, CommandEncoderFinish, (void *encoder, const wgpu_heading *desc))                   \
    X(void, ComputePassEncoderSetPipeline, (void *pass, void *pipeline))                         \
    X(void, ComputePassEncoderSetBindGroup,                                                      \
      (void *pass, uint32_t index, void *group, size_t offset_count, const uint32_t *offsets))   \
    X(void, ComputePassEncoderDispatchWorkgroups,                                                \
      (void *pass, uint32_t x, uint32_t y, uint32_t z))                                          \
    X(void, ComputePassEncoderEnd, (void *pass))                                                 \
    X(void, QueueWriteBuffer,                                                                    \
      (void *queue, void *buffer, uint64_t offset, const void *data, size_t size))               \
    X(void, QueueSubmit, (void *queue, size_t count, void *const *commands))                     \
    X(float, QueueGetTimestampPeriod, (void *queue))                                             \
    X(void, DeviceRelease, (void *))                                                             \
    X(void, QueueRelease, (void *))                                                              \
    X(void, BufferRelease, (void *))                                                             \
    X(void, ShaderModuleRelease, (void *))                                                       \
    X(void, BindGroupLayoutRelease, (void *))                                                    \
    X(void, PipelineLayoutRelease, (void *))                                                     \
    X(void, ComputePipelineRelease, (void *))                                                    \
    X(void, BindGroupRelease, (void *))                                                          \
    X(void, CommandEncoderRelease, (void *))                                                     \
    X(void, CommandBufferRelease, (void *))                                                      \
    X(void, ComputePassEncoderRelease, (void *))                                                 \
    X(void, QuerySetRelease, (void *))                                                           \
    X(void, ComputePassEncoderSetPushConstants, (void))

#define X(result, name, parameters) result(*name) parameters; // NOLINT(bugprone-macro-parentheses)
extern struct webgpu_driver {
    WEBGPU_FUNCTIONS(X)
} wgpu;
#undef X

typedef struct webgpu_context {
    context base;
    void *device, *queue;
    void *nothing; /* stands in for an empty buffer, which can't be bound */
    wgpu_limits limits;
    pthread_mutex_t mutex; /* the device has one stack of error scopes */
} webgpu_context;

ktune_status webgpu_load_driver(void);

/* WebGPU reports no error from a call itself, and wgpu aborts at one that nothing catches. So calls
 * go between these two. The second gives `otherwise` for any failure but a lack of memory. */
void webgpu_watch(webgpu_context *context);
ktune_status webgpu_verdict(webgpu_context *context, ktune_status otherwise);

ktune_status webgpu_make_buffer(webgpu_context *context, uint64_t usage, size_t bytes,
                                void **out_buffer);
