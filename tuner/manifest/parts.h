/* The readers of a manifest's parts. */
#pragma once

#include "tuner/manifest/parse.h"

#define LAUNCH_KEYS \
    "source entry language helpers include options workgroup groups shared dynamic_shared pass"
#define VARIANT_KEYS                                                                     \
    "requires params default untuned specialize defines constraints workspace launches " \
    "repeat swap tiles slices sliced_tiles " LAUNCH_KEYS

ktune_dtype read_type(const node *name, uint32_t *out_lanes);
ktune_dtype read_aliased_type(const node *defines, const node *name, uint32_t *out_lanes);
void read_arg_type(scope *scope, const node *name, bool may_vary, arg_spec *arg);

/* The manifest, with an entry for each type of a list and each instruction set of `per_isa`. */
const node *spell_out_lists(const node *root);
/* Whether a variant's `when` holds for the types that its defines name. */
bool suits_types(const node *map);

/* `shared` arguments are the kernel's, whose buffers all variants must agree on. */
typedef enum arg_owner { OWNER_KERNEL, OWNER_VARIANT, OWNER_WORKSPACE } arg_owner;
/* The map, with an entry of `args` for each item of an entry's `each` or `members`. */
const node *spell_out_args(const node *map);
arg_spec read_arg(scope *scope, const node *map, arg_owner owner);
extern const char *const check_kind_names[CHECK_KINDS];
tolerance_spec read_tolerance(scope *scope, const node *stated);

language read_language(const node *map);
/* `map` holds a variant's keys, the manifest's own for them included. */
launch_spec read_launch(scope *scope, const node *map, bool built_in);
/* As node_merge, but the lists and maps of parameters, sizes, arguments and the like are joined. */
const node *inherit(const node *base, const node *own);
/* The keys of one entry of `variants`, or for NULL those of a manifest that has no such list. */
const node *variant_keys(const node *manifest, const node *entry);
variant read_variant(const kernel *kernel, const node *map);

/* Its `reference`, `inputs` and `judge`, once its variants have been read. */
void read_users_functions(const node *root, kernel *kernel);

/* In image.c. The first two add the keys that follow from an argument's `sampler` or `image`. */
const node *spell_out_sampler(const node *arg);
const node *spell_out_image(const node *arg);
void read_image(scope *scope, const node *image, arg_spec *arg);
