/* The matrices that spmv is tuned on, and its reference. */
#include <string.h>

static int draw(unsigned long long *state, int count)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (int)((*state >> 33) % (unsigned)count);
}

/* Early rows are the longest, and some rows are empty. */
void draw_matrix(int rows, int entries, int *starts, int *columns, const float *values,
                 const float *x, const float *y, unsigned seed)
{
    (void)values, (void)x, (void)y;
    unsigned long long state = seed;
    memset(starts, 0, (rows + 1) * sizeof *starts);
    for (int i = 0; i < entries; i++) {
        starts[1 + draw(&state, 1 + draw(&state, rows))]++;
        columns[i] = draw(&state, rows);
    }
    for (int row = 0; row < rows; row++)
        starts[row + 1] += starts[row];
}

void multiply(int rows, int entries, const int *starts, const int *columns, const float *values,
              const float *x, float *y)
{
    (void)entries;
    for (int row = 0; row < rows; row++) {
        double sum = 0;
        for (int i = starts[row]; i < starts[row + 1]; i++)
            sum += (double)values[i] * x[columns[i]];
        y[row] = (float)sum;
    }
}
