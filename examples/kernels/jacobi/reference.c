void jacobi_reference(int n, int steps, float *rod)
{
    for (int step = 0; step < steps; step++) {
        float left = rod[0];
        for (int i = 1; i < n - 1; i++) {
            float old = rod[i];
            rod[i] = (left + rod[i + 1]) / 2;
            left = old;
        }
    }
}
