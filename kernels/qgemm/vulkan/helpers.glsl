/* What cooperative.kc needs before its body. */
#include "../../gemm/vulkan/matrices.glsl"
#include "../codes.kc"

#define kt_ones_a kt_ones_x
#define kt_words_a kt_words_x
#define kt_offset_a kt_offset_x
