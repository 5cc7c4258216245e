void blend_reference(unsigned n, const float factors[2], const float *x, float *y)
{
    for (unsigned i = 0; i < n; i++)
        y[i] = factors[0] * x[i] + factors[1] * y[i];
}
