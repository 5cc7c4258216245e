#include <stddef.h>

void tile_sum_reference(int rows, int columns, const float *matrix, float *sums)
{
    for (int column = 0; column < columns; column++) {
        double sum = 0;
        for (int row = 0; row < rows; row++)
            sum += matrix[(size_t)row * columns + column];
        sums[column] = (float)sum;
    }
}
