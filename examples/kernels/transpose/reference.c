#include <stddef.h>

void transpose_reference(int rows, int columns, const float *in, float *out)
{
    for (int row = 0; row < rows; row++)
        for (int column = 0; column < columns; column++)
            out[(size_t)column * rows + row] = in[(size_t)row * columns + column];
}
