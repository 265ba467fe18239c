/* exp and log without branches or calls, so that loops over them vectorise, which loops over
 * libm's do not. They err by a few units in the last place, and alike on every CPU. */
#ifndef CREDAL_NUMERICS_ELEMENTARY_H
#define CREDAL_NUMERICS_ELEMENTARY_H

#include <math.h>
#include <string.h>

#include "support/cpu.h"

/* A loop that is to be vectorised. */
#define EACH(i, count) _Pragma("omp simd") for (size_t i = 0; i < (count); i++)

#define PI 3.141592653589793

/* log 2 in two parts. The first is short enough for its product with an exponent to be exact. */
#define LOG2_HIGH 0x1.62e42fee00000p-1
#define LOG2_LOW 0x1.a39ef35793c76p-33

CREDAL_INLINE uint64_t bits_of(double x)
{
    uint64_t bits;
    memcpy(&bits, &x, sizeof bits);
    return bits;
}

CREDAL_INLINE double double_of(uint64_t bits)
{
    double x;
    memcpy(&x, &bits, sizeof x);
    return x;
}

/* Unlike fmin and fmax these are one instruction. Both return b if either argument is NaN. */
CREDAL_INLINE double smaller(double a, double b) { return a < b ? a : b; }
CREDAL_INLINE double larger(double a, double b) { return a > b ? a : b; }

/* c[0] + c[1] x + ..., by Estrin's scheme, whose chains are shorter than Horner's. */
CREDAL_INLINE double polynomial4(const double *c, double x)
{
    return (c[0] + c[1] * x) + (x * x) * (c[2] + c[3] * x);
}

CREDAL_INLINE double polynomial8(const double *c, double x)
{
    double x2 = x * x;
    return polynomial4(c, x) + (x2 * x2) * polynomial4(c + 4, x);
}

CREDAL_INLINE double polynomial16(const double *c, double x)
{
    double x2 = x * x, x4 = x2 * x2;
    return polynomial8(c, x) + (x4 * x4) * polynomial8(c + 8, x);
}

/* Writes exp(x) as power * (1 + rest), with power = 2^k and rest from a Taylor series. */
CREDAL_INLINE double split_exp(double x, double *power)
{
    static const double c[12] = {
        1.0 / 2,     1.0 / 6,      1.0 / 24,      1.0 / 120,      1.0 / 720,       1.0 / 5040,
        1.0 / 40320, 1.0 / 362880, 1.0 / 3628800, 1.0 / 39916800, 1.0 / 479001600, 1.0 / 6227020800,
    };
    /* Adding 1.5 * 2^52 rounds to a whole number and leaves it in the lowest bits. At the lower
     * limit k is -1023, and the bits of the power are those of 0. */
    const double rounder = 0x1.8p52 + 1023;
    x = larger(-709.0, x);
    double rounded = x * 1.4426950408889634 + rounder;
    double k = rounded - rounder;
    double r = (x - k * LOG2_HIGH) - k * LOG2_LOW;
    double r2 = r * r, r4 = r2 * r2;
    *power = double_of(bits_of(rounded) << 52);
    return r + r2 * (polynomial4(c, r) + r4 * polynomial8(c + 4, r));
}

/* For x <= 709, minus infinity included. Results below 1e-308 become 0. */
CREDAL_INLINE double simd_exp(double x)
{
    double power, rest = split_exp(x, &power);
    return power * (1.0 + rest);
}

CREDAL_INLINE double simd_expm1(double x)
{
    double power, rest = split_exp(x, &power);
    return power * rest + (power - 1.0);
}

/* log(x) - shift * log(2), for a normal x = 2^k (1 + f) with 1 + f within sqrt(2) of 1.
 * log(1 + f) = 2 atanh(s) with s = f/(2 + f), and 2s = f - sf keeps the leading term exact. */
CREDAL_INLINE double shifted_log(double x, double shift)
{
    static const double c[10] = {2.0 / 3,  2.0 / 5,  2.0 / 7,  2.0 / 9,  2.0 / 11,
                                 2.0 / 13, 2.0 / 15, 2.0 / 17, 2.0 / 19, 2.0 / 21};
    const uint64_t root_half = bits_of(0.7071067811865476);
    uint64_t moved = bits_of(x) + (bits_of(1.0) - root_half);
    double k = double_of((moved >> 52) | bits_of(0x1p52)) - (0x1p52 + 1023 + shift);
    double f = double_of((moved & ((UINT64_C(1) << 52) - 1)) + root_half) - 1.0;
    double s = f / (2.0 + f), z = s * s;
    double series = z * ((c[0] + c[1] * z) + (z * z) * polynomial8(c + 2, z));
    return k * LOG2_HIGH + (f - (s * (f - series) - k * LOG2_LOW));
}

/* For a finite x of at least DBL_MIN. */
CREDAL_INLINE double simd_log(double x) { return shifted_log(x, 0.0); }

/* For x in (0, 1], subnormal numbers included. */
CREDAL_INLINE double simd_log_probability(double x) { return shifted_log(x * 0x1p64, 64.0); }

/* For a finite x above -1. The second term restores what rounding 1 + x lost. */
CREDAL_INLINE double simd_log1p(double x)
{
    double sum = 1.0 + x;
    return simd_log(sum) + (x - (sum - 1.0)) / sum;
}

/* The nearest double strictly between 0 and 1. NaN stays NaN. */
CREDAL_INLINE double inside_unit_interval(double u)
{
    return smaller(1.0 - 0x1p-53, larger(0x1p-1074, u));
}

#endif
