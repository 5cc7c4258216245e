#include <stddef.h>

void stencil_reference(int nx, int ny, int nz, const float *in, float *out,
                       const float *coefficients)
{
    ptrdiff_t row = nx, plane = row * ny;
    const ptrdiff_t offsets[7] = {0, -1, 1, -row, row, -plane, plane};
    for (int z = 1; z < nz - 1; z++) {
        for (int y = 1; y < ny - 1; y++) {
            for (int x = 1; x < nx - 1; x++) {
                ptrdiff_t centre = z * plane + y * row + x;
                double sum = 0;
                for (int point = 0; point < 7; point++)
                    sum += (double)coefficients[point] * in[centre + offsets[point]];
                out[centre] = (float)sum;
            }
        }
    }
}
