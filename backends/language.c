#include "backends/language.h"

#include <string.h>

#define LANGUAGES(X)                   \
    X(PORTABLE, "portable", ".kc")     \
    X(OPENCL, "opencl", ".cl .opencl") \
    X(GLSL, "glsl", ".comp .glsl")     \
    X(SPIRV, "spirv", ".spv")          \
    X(CUDA, "cuda", ".cu")             \
    X(WGSL, "wgsl", ".wgsl")           \
    X(HIP, "hip", ".hip")              \
    X(HOST, "host", ".c .cc .cpp .cxx")

#define NAME(id, name, endings) [LANGUAGE_##id] = (name),
#define ENDINGS(id, name, endings) [LANGUAGE_##id] = (endings),

const char *const language_names[SOURCE_LANGUAGES] = {LANGUAGES(NAME)};
const char *const language_endings[SOURCE_LANGUAGES] = {LANGUAGES(ENDINGS)};

bool file_is_cpp(const char *name)
{
    const char *ending = strrchr(name, '.');
    return ending && (!strcmp(ending, ".cc") || !strcmp(ending, ".cpp") || !strcmp(ending, ".cxx"));
}

bool file_is_python(const char *name)
{
    const char *ending = strrchr(name, '.');
    return ending && !strcmp(ending, ".py");
}
