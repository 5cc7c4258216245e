/* T1 files: the autotuning community's JSON description of a kernel and its space. */
#pragma once

#include "tuner/manifest/manifest.h"

bool is_t1_path(const char *path);

/* The file as a manifest, whose nodes cite the keys that they came from. A source that is missing
 * is taken as empty if it `may_lack_source`, which is enough to count the space. */
const node *t1_document(const char *path, bool may_lack_source);

/* A user's kernel, from a manifest or a T1 file. */
ktune_status users_manifest_load(const char *path, const manifest **out_manifest);

/* What a T1 file says of the run. Each is 0 or NULL where it says nothing. */
typedef struct t1_settings {
    double seconds, evals, share_of_space;
    const char *strategy; /* one of ktune's */
} t1_settings;

/* In t1_settings.c. Also warns of each key that ktune does not act on. */
ktune_status t1_read_settings(const char *path, t1_settings *out_settings);
