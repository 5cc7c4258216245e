/* What cooperative.kc needs of GLSL beyond the portable dialect. */
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_KHR_shader_subgroup_basic : require
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require

#define matrix_a coopmat<float16_t, gl_ScopeSubgroup, MATRIX_M, MATRIX_K, gl_MatrixUseA>
#define matrix_b coopmat<float16_t, gl_ScopeSubgroup, MATRIX_K, MATRIX_N, gl_MatrixUseB>
#define matrix_c coopmat<float, gl_ScopeSubgroup, MATRIX_M, MATRIX_N, gl_MatrixUseAccumulator>

#define ROW_MAJOR gl_CooperativeMatrixLayoutRowMajor
#define COLUMN_MAJOR gl_CooperativeMatrixLayoutColumnMajor

/* A buffer in elements or in vectors of eight, and where it begins in its binding. Adding that
 * once, and not at each load, shortens the way from a loop's top to its loads. */
#define ELEMENTS(x) kt_ones_##x
#define EIGHTS(x) kt_words_##x
#define FIRST_ELEMENT(x) kt_offset_##x
