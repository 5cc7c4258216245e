#include "backends/vulkan/program.h"

#include <stdlib.h>
#include <string.h>

#include "backends/dtype.h"
#include "backends/support/numbers.h"
#include "backends/vulkan/compile.h"

static bool is_bound_at(const program_arg *arg, const shader_binding *binding)
{
    return arg->set == (int32_t)binding->set && arg->binding == (int32_t)binding->binding;
}

static bool belongs_in(const vulkan_program *program, const program_arg *arg, int32_t block)
{
    return arg->kind == ARG_SCALAR &&
           (block == PUSH_BLOCK ? arg->binding == NOT_SET
                                : is_bound_at(arg, &program->interface.bindings[block]));
}

/* Gives a block's fields, in order, to the lanes of its scalars, in order. */
static ktune_status match_block(vulkan_program *program, size_t arg_count, int32_t block)
{
    const shader_interface *shader = &program->interface;
    const char *where = block == PUSH_BLOCK ? "push-constant block" : "uniform block";
    uint32_t next = 0, end;
    while (next < shader->field_count && shader->fields[next].block != block)
        next++;
    for (end = next; end < shader->field_count && shader->fields[end].block == block;)
        end++;

    for (size_t i = 0; i < arg_count; i++) {
        const program_arg *arg = &program->args[i];
        for (uint32_t lane = 0; belongs_in(program, arg, block) && lane < arg->lanes; lane++) {
            if (next == end)
                return fail(KTUNE_INVALID, "the shader's %s has no place for '%s'", where,
                            arg->name);
            const shader_field *field = &shader->fields[next];
            if (field->size != dtypes[arg->type].size ||
                field->is_float != dtype_is_float(arg->type))
                return fail(KTUNE_INVALID,
                            "'%s' is %s, but the shader's %s has a %u-bit %s at offset %u",
                            arg->name, dtypes[arg->type].name, where, 8 * field->size,
                            field->is_float ? "float" : "integer", field->offset);
            program->field_sources[next++] = (field_source){(uint8_t)i, (uint8_t)lane, false};
        }
    }
    for (size_t i = 0; program->portable && i < arg_count && next < end; i++)
        if (program->args[i].kind == ARG_BUFFER)
            program->field_sources[next++] = (field_source){(uint8_t)i, 0, true};
    if (next < end)
        return fail(KTUNE_INVALID, "no argument fills the shader's %s from offset %u", where,
                    shader->fields[next].offset);
    return KTUNE_OK;
}

static ktune_status match_args(vulkan_program *program, size_t arg_count)
{
    for (uint32_t b = 0; b < program->interface.binding_count; b++) {
        const shader_binding *binding = &program->interface.bindings[b];
        size_t i = 0;
        while (i < arg_count && !is_bound_at(&program->args[i], binding))
            i++;
        if (i == arg_count)
            return fail(KTUNE_INVALID, "no argument is bound to the shader's set %u binding %u",
                        binding->set, binding->binding);
        program->binding_args[b] = (uint8_t)i;
        program->set_count = (uint32_t)max_u64(program->set_count, binding->set + 1);
        if (program->args[i].kind == ARG_SCALAR)
            TRY(match_block(program, arg_count, (int32_t)b));
    }
    return match_block(program, arg_count, PUSH_BLOCK);
}

/* Vulkan drivers do not check their limits: past one, anything may happen. */
static ktune_status check_limits(const vulkan_context *context, const program_source *source,
                                 const vulkan_program *program)
{
    const shader_interface *shader = &program->interface;
    TRY(target_check_workgroup(&context->base.target, shader->workgroup));
    TRY(target_check(&context->base.target, LIMIT_SHARED_MEMORY, shader->shared_bytes));
    uint32_t push_limit = (uint32_t)min_u64(context->limits.maxPushConstantsSize, MAX_PUSH_BYTES);
    if (shader->push_size > push_limit)
        return fail(KTUNE_OVER_LIMIT, "needs %u bytes of push constants; the limit is %u",
                    shader->push_size, push_limit);
    if (program->set_count > context->limits.maxBoundDescriptorSets)
        return fail(KTUNE_OVER_LIMIT, "needs %u descriptor sets; the limit is %u",
                    program->set_count, context->limits.maxBoundDescriptorSets);
    if (shader->binding_count > context->limits.maxPerStageDescriptorStorageBuffers &&
        program->portable)
        return fail(KTUNE_OVER_LIMIT, "needs %u storage buffers; the limit is %u",
                    shader->binding_count, context->limits.maxPerStageDescriptorStorageBuffers);
    const uint32_t *own = shader->workgroup, *given = source->workgroup;
    if (!program->portable && memcmp(own, given, sizeof shader->workgroup) != 0)
        return fail(KTUNE_INVALID,
                    "the shader's workgroup is %u x %u x %u; the manifest's is %u x %u x %u",
                    own[0], own[1], own[2], given[0], given[1], given[2]);
    return KTUNE_OK;
}

static ktune_status create_layout(VkDevice device, vulkan_program *program)
{
    const shader_interface *shader = &program->interface;
    for (uint32_t set = 0; set < program->set_count; set++) {
        VkDescriptorSetLayoutBinding bindings[MAX_ARGS];
        VkDescriptorSetLayoutCreateInfo info = {VK_TYPE(DESCRIPTOR_SET_LAYOUT_CREATE_INFO),
                                                .pBindings = bindings};
        for (uint32_t b = 0; b < shader->binding_count; b++)
            if (shader->bindings[b].set == set)
                bindings[info.bindingCount++] = (VkDescriptorSetLayoutBinding){
                    shader->bindings[b].binding, descriptor_type(&shader->bindings[b]), 1,
                    VK_SHADER_STAGE_COMPUTE_BIT, NULL};
        TRY(VULKAN(vkCreateDescriptorSetLayout, device, &info, NULL, &program->sets[set]));
    }
    VkPushConstantRange push = {VK_SHADER_STAGE_COMPUTE_BIT, 0, shader->push_size};
    VkPipelineLayoutCreateInfo info = {
        VK_TYPE(PIPELINE_LAYOUT_CREATE_INFO), .setLayoutCount = program->set_count,
        .pSetLayouts = program->sets, .pushConstantRangeCount = shader->push_size > 0,
        .pPushConstantRanges = &push};
    return VULKAN(vkCreatePipelineLayout, device, &info, NULL, &program->layout);
}

static ktune_status create_pipeline(const vulkan_context *context, blob code, const char *entry,
                                    uint32_t lanes, VkPipelineCache cache, vulkan_program *program)
{
    VkDevice device = context->device;
    const shader_interface *shader = &program->interface;
    VkSpecializationMapEntry entries[MAX_CONSTANTS];
    for (uint32_t i = 0; i < shader->constant_count; i++)
        entries[i] = (VkSpecializationMapEntry){
            shader->constants[i].id,
            (uint32_t)(i * sizeof(shader_constant) + offsetof(shader_constant, bits)),
            shader->constants[i].size};
    VkSpecializationInfo constants = {shader->constant_count, entries,
                                      shader->constant_count * sizeof(shader_constant),
                                      shader->constants};
    VkComputePipelineCreateInfo info = {
        VK_TYPE(COMPUTE_PIPELINE_CREATE_INFO), .layout = program->layout,
        .stage = {VK_TYPE(PIPELINE_SHADER_STAGE_CREATE_INFO), .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                  .pName = entry, .pSpecializationInfo = &constants}};
    VkPipelineShaderStageRequiredSubgroupSizeCreateInfo size = {
        VK_TYPE(PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO),
        .requiredSubgroupSize = lanes};
    if (lanes && context->guarantees.requires_lanes)
        info.stage.pNext = &size;
    if (lanes || shader->has_matrices)
        info.stage.flags = VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT;
    VkShaderModuleCreateInfo module = {VK_TYPE(SHADER_MODULE_CREATE_INFO), .codeSize = code.size,
                                       .pCode = (const uint32_t *)(void *)code.data};
    TRY(VULKAN(vkCreateShaderModule, device, &module, NULL, &info.stage.module));
    ktune_status status =
        VULKAN(vkCreateComputePipelines, device, cache, 1, &info, NULL, &program->pipeline);
    vulkan.vkDestroyShaderModule(device, info.stage.module, NULL);
    return status == KTUNE_DRIVER_ERROR ? KTUNE_COMPILE_FAILED : status;
}

static ktune_status build(const vulkan_context *context, const program_source *source, blob code,
                          VkPipelineCache cache, vulkan_program *program)
{
    const char *entry = source->language == LANGUAGE_SPIRV ? source->entry : "main";
    program->portable = source->language == LANGUAGE_PORTABLE;
    memcpy(program->args, source->args, source->arg_count * sizeof *source->args);
    TRY(spirv_reflect(code, source, entry, &program->interface));
    TRY(match_args(program, source->arg_count));
    TRY(check_limits(context, source, program));
    TRY(create_layout(context->device, program));
    return create_pipeline(context, code, entry, vulkan_program_lanes(context, source), cache,
                           program);
}

static ktune_status pack_binary(VkDevice device, blob code, VkPipelineCache cache, blob *out_binary)
{
    size_t size;
    TRY(VULKAN(vkGetPipelineCacheData, device, cache, &size, NULL));
    TRY(blob_allocate(code.size + size + sizeof code.size, out_binary));
    memcpy(out_binary->data, code.data, code.size);
    vulkan.vkGetPipelineCacheData(device, cache, &size, out_binary->data + code.size);
    memcpy(out_binary->data + out_binary->size - sizeof code.size, &code.size, sizeof code.size);
    return KTUNE_OK;
}

/* Builds a program with the help of what the driver saved. With `out_binary`, saves it anew. */
static ktune_status create_program(context *base, const program_source *source, blob code,
                                   blob saved, program **out_program, blob *out_binary)
{
    const vulkan_context *context = (vulkan_context *)base;
    VkPipelineCacheCreateInfo info = {VK_TYPE(PIPELINE_CACHE_CREATE_INFO),
                                      .initialDataSize = saved.size, .pInitialData = saved.data};
    VkPipelineCache cache;
    TRY(VULKAN(vkCreatePipelineCache, context->device, &info, NULL, &cache));
    vulkan_program *built = calloc(1, sizeof *built);
    ktune_status status = built ? build(context, source, code, cache, built) : out_of_memory();
    if (status == KTUNE_OK && out_binary)
        status = pack_binary(context->device, code, cache, out_binary);
    vulkan.vkDestroyPipelineCache(context->device, cache, NULL);
    if (status == KTUNE_OK && out_program)
        *out_program = (program *)built;
    else if (built)
        vulkan_unload(base, (program *)built);
    return status;
}

ktune_status vulkan_compile(context *context, const program_source *source, blob *out_binary)
{
    blob code;
    TRY(vulkan_make_spirv((vulkan_context *)context, source, &code));
    ktune_status status = create_program(context, source, code, (blob){0}, NULL, out_binary);
    blob_free(&code);
    return status;
}

ktune_status vulkan_load(context *context, const program_source *source, blob binary,
                         program **out_program)
{
    blob code = {binary.data, 0};
    memcpy(&code.size, binary.data + binary.size - sizeof code.size, sizeof code.size);
    blob saved = {binary.data + code.size, binary.size - code.size - sizeof code.size};
    return create_program(context, source, code, saved, out_program, NULL);
}

void vulkan_unload(context *context, program *base)
{
    VkDevice device = ((vulkan_context *)context)->device;
    vulkan_program *program = (vulkan_program *)base;
    vulkan.vkDestroyPipeline(device, program->pipeline, NULL);
    vulkan.vkDestroyPipelineLayout(device, program->layout, NULL);
    for (uint32_t set = 0; set < program->set_count; set++)
        vulkan.vkDestroyDescriptorSetLayout(device, program->sets[set], NULL);
    free(program);
}
