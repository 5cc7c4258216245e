/* The order of a run's elements does not matter to a sum, so ternary takes the one that is cheapest
 * to make from a row: the run's first half lies in the even bits, and its second in the odd ones.
 */
#include "kernels/bitgemm/cpu/planes.h"

#include <string.h>

#include "backends/support/numbers.h"

#define EVEN_BITS UINT64_C(0x5555555555555555)

/* From 1 to 64 bits. No byte past the matrix is read. */
static uint64_t read_bits(const flat_matrix *from, size_t first, size_t count)
{
    size_t left = divide_up(from->rows * from->columns * from->planes, 8) - first / 8;
    unsigned __int128 window = 0;
    if (left >= sizeof window)
        memcpy(&window, from->bytes + first / 8, sizeof window);
    else
        memcpy(&window, from->bytes + first / 8, left);
    return (uint64_t)(window >> first % 8) & UINT64_MAX >> (WORD_BITS - count);
}

/* A plane's worth of the bits from `first` to `end`, filled up with zeros. */
static void read_words(const flat_matrix *from, size_t first, size_t end, uint64_t *out_words)
{
    if (first % 8 == 0 && first + RUN <= end) {
        memcpy(out_words, from->bytes + first / 8, RUN / 8);
        return;
    }
    for (size_t i = 0; i < RUN_WORDS; i++, first += WORD_BITS)
        out_words[i] = first < end ? read_bits(from, first, min_u64(end - first, WORD_BITS)) : 0;
}

/* From the low and the high bits of 64 codes. */
static void store_ternary(uint64_t *word, uint64_t low, uint64_t high)
{
    word[0] = low | high;
    word[RUN_WORDS] = high & ~low;
}

static void split_ternary(uint64_t *run)
{
    for (size_t i = 0; i < RUN_WORDS; i++) {
        uint64_t even = run[i], odd = run[RUN_WORDS + i];
        store_ternary(&run[i], (even & EVEN_BITS) | (odd << 1 & ~EVEN_BITS),
                      (even >> 1 & EVEN_BITS) | (odd & ~EVEN_BITS));
    }
}

void pack_rows(const flat_matrix *from, size_t first, size_t count, uint64_t *out_lines)
{
    size_t planes = from->planes, row_bits = from->columns * planes;
    for (size_t row = first; row < first + count; row++) {
        size_t end = (row + 1) * row_bits;
        for (size_t bit = row * row_bits; bit < end; bit += RUN * planes) {
            for (size_t i = 0; i < planes; i++)
                read_words(from, bit + i * RUN, end, out_lines + i * RUN_WORDS);
            if (planes == 2)
                split_ternary(out_lines);
            out_lines += RUN_WORDS * planes;
        }
    }
}

/* Transposes RUN_WORDS squares of bits at once, by swapping ever smaller quarters. */
static void transpose(uint64_t squares[WORD_BITS][RUN_WORDS])
{
    uint64_t mask = UINT32_MAX;
    for (size_t side = WORD_BITS / 2; side > 0; side /= 2, mask ^= mask << side) {
        for (size_t row = 0; row < WORD_BITS; row = (row + side + 1) & ~side) {
            uint64_t changes[RUN_WORDS];
            for (size_t i = 0; i < RUN_WORDS; i++)
                changes[i] = (squares[row][i] >> side ^ squares[row + side][i]) & mask;
            for (size_t i = 0; i < RUN_WORDS; i++)
                squares[row][i] ^= changes[i] << side;
            for (size_t i = 0; i < RUN_WORDS; i++)
                squares[row + side][i] ^= changes[i];
        }
    }
}

void pack_columns(const flat_matrix *from, size_t first, size_t count, uint64_t *out_lines)
{
    size_t planes = from->planes, pitch = line_words(from->rows, planes);
    for (size_t top = 0; top < from->rows; top += RUN, out_lines += RUN_WORDS * planes) {
        uint64_t squares[WORD_BITS][RUN_WORDS] = {0};
        for (size_t row = 0; row < min_u64(RUN, from->rows - top); row++) {
            size_t place = row * planes % RUN + row * planes / RUN;
            squares[place % WORD_BITS][place / WORD_BITS] =
                read_bits(from, ((top + row) * from->columns + first) * planes, count * planes);
        }
        transpose(squares);
        for (size_t line = 0; line < count; line++) {
            uint64_t *run = out_lines + line * pitch;
            if (planes == 1)
                memcpy(run, squares[line], sizeof *squares);
            else
                for (size_t i = 0; i < RUN_WORDS; i++)
                    store_ternary(&run[i], squares[2 * line][i], squares[2 * line + 1][i]);
        }
    }
}
