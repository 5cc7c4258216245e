#include "kernels/qgemm/cpu/loops.h"

SIMD_TABLE(qgemm_loops, qgemm_vector_loops);

const qgemm_loops *qgemm_loops_for(isa isa)
{
    return qgemm_vector_loops[isa][0];
}
