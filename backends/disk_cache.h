/* Compiled programs on disk, shared by processes and perhaps by machines. The cache only saves
 * time: a file that is missing, damaged or can't be written means one more compile. */
#pragma once

#include "backends/program.h"
#include "backends/support/text.h"
#include "backends/target.h"

/* Adds to a program's key all else that its compile depends on: the device, the processor, the
 * compiler's environment and the files that its options name. */
uint64_t disk_cache_key(const target *target, const program_source *source, uint64_t program_key);

bool disk_cache_read(uint64_t key, blob *out_binary);
void disk_cache_write(uint64_t key, blob binary);
