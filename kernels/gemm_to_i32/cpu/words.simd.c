/* Loops that the compiler vectorizes. A word has four i8 on AVX-512, and two i16 elsewhere. */
#include "kernels/gemm_to_i32/cpu/words.h"

#include "kernels/common/cpu/vector.h"

#if REAL_BITS == 32 && (defined(SIMD_AVX2) || defined(SIMD_AVX512))

#if defined(SIMD_AVX512)
typedef uint8_t number;
#define FORMAT FOUR_I8
#else
typedef uint16_t number;
#define FORMAT TWO_I16
#endif

enum { PER_WORD = WORD_BYTES / sizeof(number) };

static TARGET void to_rows(char *to, size_t row_bytes, size_t words, byte_matrix from, uint8_t bias)
{
    for (size_t row = 0; row < from.rows; row++) {
        number *restrict numbers = (number *)(to + row * row_bytes);
        for (size_t p = 0; p < from.columns; p++)
            numbers[p] = (number)(from.data[row * from.step + p] + bias);
        for (size_t p = from.columns; p < words * PER_WORD; p++)
            numbers[p] = bias;
    }
}

static INLINE void to_line(char *to, const int8_t *from, size_t step, size_t rows, size_t columns)
{
    uint32_t line[PANEL_COLUMNS] = {0};
    for (size_t row = 0; row < rows; row++)
        for (size_t column = 0; column < columns; column++)
            line[column] |= (uint32_t)(number)from[row * step + column] << row * 8 * sizeof(number);
    memcpy(to, line, sizeof line);
}

static TARGET void to_panels(char *panels, size_t panel_bytes, size_t words, byte_matrix from)
{
    for (size_t word = 0; word < words; word++) {
        size_t first = min_u64(word * PER_WORD, from.rows),
               rows = min_u64(PER_WORD, from.rows - first);
        char *line = panels + word * LINE_BYTES;
        for (size_t column = 0; column < from.columns;
             column += PANEL_COLUMNS, line += panel_bytes) {
            const int8_t *corner = from.data + (rows ? first * from.step + column : 0);
            if (rows == PER_WORD && column + PANEL_COLUMNS <= from.columns)
                to_line(line, corner, from.step, PER_WORD, PANEL_COLUMNS);
            else
                to_line(line, corner, from.step, rows,
                        min_u64(PANEL_COLUMNS, from.columns - column));
        }
    }
}

const word_loops SIMD_NAME(gemm_to_i32_words) = {FORMAT, to_rows, to_panels};

#else
const word_loops SIMD_NAME(gemm_to_i32_words) = {0};
#endif
