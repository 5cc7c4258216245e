/* Transposes a row-major matrix on one thread, a block of BLOCK_ROWS by BLOCK_COLUMNS at a time.
 * A block is written along the output's rows, while the lines that it reads stay in the cache. */
#include <stddef.h>

#include "block.h"

void transpose(int rows, int columns, const float *restrict in, float *restrict out)
{
    for (int top = 0; top < rows; top += BLOCK_ROWS) {
        int bottom = block_end(top, BLOCK_ROWS, rows);
        for (int left = 0; left < columns; left += BLOCK_COLUMNS) {
            int right = block_end(left, BLOCK_COLUMNS, columns);
            for (int column = left; column < right; column++)
                for (int row = top; row < bottom; row++)
                    out[(size_t)column * rows + row] = in[(size_t)row * columns + column];
        }
    }
}
