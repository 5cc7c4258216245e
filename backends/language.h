/* The languages that a kernel can be written in. Each backend says which of them it compiles. */
#pragma once

#include <stdbool.h>

typedef enum language {
    LANGUAGE_PORTABLE,
    LANGUAGE_OPENCL,
    LANGUAGE_GLSL,
    LANGUAGE_SPIRV,
    LANGUAGE_CUDA,
    LANGUAGE_WGSL,
    LANGUAGE_HIP,
    LANGUAGE_HOST,   /* the last that has a source; those before it run in workgroups */
    LANGUAGE_LIBRARY /* a call of a vendor's library, for which nothing is compiled */
} language;

enum { SOURCE_LANGUAGES = LANGUAGE_HOST + 1 };

/* As manifests and tables spell them. */
extern const char *const language_names[SOURCE_LANGUAGES];
/* The endings of their files' names, parted by spaces. */
extern const char *const language_endings[SOURCE_LANGUAGES];

/* HIP is CUDA's language for other cards, but for tensor maps. */
static inline bool is_cuda_or_hip(language language)
{
    return language == LANGUAGE_CUDA || language == LANGUAGE_HIP;
}

/* Host code is C++ if its file's name says so. */
bool file_is_cpp(const char *name);
/* A function that checks a kernel may be in Python. It counts as host code, but is not compiled. */
bool file_is_python(const char *name);
