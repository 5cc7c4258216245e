#include "kernels/common/cpu/dots/unit.h"

typedef const dot_unit *unit_pair[2];

SIMD_TABLE(unit_pair, dot_units);

const dot_unit *dot_unit_for(isa isa, bool amx)
{
    return (*dot_units[isa][0])[amx];
}
