#include "support/cpu.h"

#if CREDAL_HAS_AVX2
#ifdef _MSC_VER
#include <intrin.h>
#else
#include <cpuid.h>
#endif

typedef struct {
    uint32_t eax, ebx, ecx, edx;
} registers;

static registers cpuid(int leaf)
{
#ifdef _MSC_VER
    int r[4];
    __cpuidex(r, leaf, 0);
    return (registers){(uint32_t)r[0], (uint32_t)r[1], (uint32_t)r[2], (uint32_t)r[3]};
#else
    registers r;
    __cpuid_count(leaf, 0, r.eax, r.ebx, r.ecx, r.edx);
    return r;
#endif
}

/* The kinds of register that the operating system saves when it switches threads. */
static uint32_t saved_registers(void)
{
#ifdef _MSC_VER
    return (uint32_t)_xgetbv(0);
#else
    uint32_t low, high;
    __asm__ volatile("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
    return low;
#endif
}

static bool has_all(uint32_t bits, uint32_t wanted) { return (bits & wanted) == wanted; }

static bool has_avx2(void)
{
    enum { FMA = 1 << 12, POPCNT = 1 << 23, XGETBV = 1 << 27, AVX = 1 << 28 }; /* leaf 1, ecx */
    enum { BMI1 = 1 << 3, AVX2 = 1 << 5, BMI2 = 1 << 8 };                      /* leaf 7, ebx */
    enum { XMM = 1 << 1, YMM = 1 << 2 };
    return cpuid(0).eax >= 7 && has_all(cpuid(1).ecx, FMA | POPCNT | XGETBV | AVX) &&
           has_all(cpuid(7).ebx, BMI1 | AVX2 | BMI2) && has_all(saved_registers(), XMM | YMM);
}
#endif

credal_cpu credal_best_cpu(void)
{
#if CREDAL_HAS_AVX2
    if (has_avx2()) return CREDAL_CPU_AVX2;
#endif
    return CREDAL_CPU_PORTABLE;
}
