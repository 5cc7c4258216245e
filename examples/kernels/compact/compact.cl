/* A workgroup counts its elements, and then takes room for all of them with one atomic. */
__kernel void compact(int n, __global const float *x, __global int *count, __global int *kept)
{
    __local int found, start;
    int first = get_global_id(0) * PER_THREAD, end = min(first + PER_THREAD, n), own = 0;
    if (get_local_id(0) == 0)
        found = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = first; i < end; i++)
        own += x[i] > 0;
    int place = atomic_add(&found, own);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) == 0)
        start = atomic_add(count, found);
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = first; i < end; i++)
        if (x[i] > 0)
            kept[start + place++] = i;
}
