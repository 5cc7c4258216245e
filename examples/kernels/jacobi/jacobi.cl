/* Each step spoils one more element at each end of a workgroup's part, so parts overlap. */
__kernel void jacobi(int n, int steps, __global const float *rod, __global float *next)
{
    __local float part[THREADS];
    int own = get_local_id(0), i = get_group_id(0) * (THREADS - 2 * FUSED) + own - FUSED;
    float heat = rod[clamp(i, 0, n - 1)];
    for (int step = 0; step < FUSED; step++) {
        part[own] = heat;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (i > 0 && i < n - 1)
            heat = (part[max(own - 1, 0)] + part[min(own + 1, THREADS - 1)]) / 2;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (own >= FUSED && own < THREADS - FUSED && i < n)
        next[i] = heat;
}
