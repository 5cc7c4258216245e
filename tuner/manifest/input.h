/* The user's files. Each is read once, and workers get those same bytes, so that an edit in the
 * middle of a run can't give one source's timings to another.
 *
 * The readers in this folder keep all of their memory, and so can leave by a jump: input_reject
 * returns from the nearest input_try. */
#pragma once

#include "backends/support/numbers.h"
#include "tuner/support/memory.h"

#define MAX_INPUT_BYTES (16 * MIB)
#define MAX_DATA_BYTES (4 * GIB)

/* KTUNE_INVALID if the reader rejects its input. */
ktune_status input_try(void (*reader)(void *state), void *state);

/* `where` is FILE:LINE:COLUMN, or NULL if the message says that itself. */
_Noreturn PRINTF_LIKE(2) void input_reject(const char *where, const char *format, ...);
void input_require(const char *where, ktune_status status);

/* NULL, with the reason in ktune_last_error, if the file can't be read. */
const blob *input_find(const char *path);
blob input_read(const char *where, const char *path);
const char *input_text(const char *where, const char *path); /* in UTF-8 */
void input_add(const char *path, const void *bytes, size_t size);

/* A warning about input, which is printed once however often the file is read. */
PRINTF_LIKE(2) void input_warn(const char *where, const char *format, ...);

/* A data file is too large to hand to each worker, which reads it from its place: the path itself,
 * unless another has been set. */
uint64_t input_hash(const char *where, const char *path);
const char *input_place(const char *path);
void input_set_place(const char *path, const char *place);
ktune_status input_each_data_file(ktune_status (*visit)(const void *state, const char *path),
                                  const void *state);

/* Resolves a path that is written in `file`. */
const char *input_path(const char *file, const char *path);

/* Each file that has been read. */
void input_each_file(void (*visit)(void *state, const char *path), void *state);

ktune_status input_save(blob *out_snapshot);
/* From then on no other file is found, whatever this machine has at its path. */
void input_restore(blob snapshot);
void input_forget(void);

/* " (did you mean 'NAME'?)" for the nearest of some words that spaces part, or "". */
const char *did_you_mean(const char *word, const char *words);
bool is_one_of(const char *word, const char *words);
