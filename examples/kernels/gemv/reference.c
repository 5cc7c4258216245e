#include <stddef.h>

void gemv_reference(int m, int n, const float *a, const float *x, float *y)
{
    for (int row = 0; row < m; row++) {
        double sum = 0;
        for (int column = 0; column < n; column++)
            sum += (double)a[(size_t)column * m + row] * x[column];
        y[row] = (float)sum;
    }
}
