#include "support/cpu.h"

credal_cpu credal_best_cpu(void)
{
#if CREDAL_HAS_AVX2
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
        __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2") &&
        __builtin_cpu_supports("popcnt")) {
        return CREDAL_CPU_AVX2;
    }
#endif
    return CREDAL_CPU_PORTABLE;
}
