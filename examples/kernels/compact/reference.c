void compact_reference(int n, const float *x, int *count, int *kept)
{
    for (int i = 0; i < n; i++)
        if (x[i] > 0)
            kept[(*count)++] = i;
}
