#include "backends/language.h"

#define LANGUAGES(X)                   \
    X(PORTABLE, "portable", ".kc")     \
    X(OPENCL, "opencl", ".cl .opencl") \
    X(GLSL, "glsl", ".comp .glsl")     \
    X(SPIRV, "spirv", ".spv")          \
    X(CUDA, "cuda", ".cu")             \
    X(HOST, "host", ".c")

#define NAME(id, name, endings) [LANGUAGE_##id] = (name),
#define ENDINGS(id, name, endings) [LANGUAGE_##id] = (endings),

const char *const language_names[SOURCE_LANGUAGES] = {LANGUAGES(NAME)};
const char *const language_endings[SOURCE_LANGUAGES] = {LANGUAGES(ENDINGS)};
