/* An emulated aarch64. */
#include "tests/hosted/machine.h"

target hosted_machine(void)
{
    return (target){.limits = {[LIMIT_BUFFER] = UINT32_MAX, [LIMIT_MEMORY] = UINT32_MAX},
                    .features = FEATURE_BIT(FEATURE_F64) | FEATURE_BIT(FEATURE_I64) |
                                FEATURE_BIT(FEATURE_NARROW_STORAGE) | FEATURE_BIT(FEATURE_NEON)};
}
