/* What a manifest says that a buffer starts with, or should end with. */
#pragma once

#include "tuner/manifest/parse.h"

fill_spec read_fill(scope *scope, const node *fill);

/* The file of a fill that has one, at the shape that the slots hold. */
ktune_status fill_find_file(const fill_spec *fill, const kernel *kernel, const value *slots,
                            data_file *out_file);
