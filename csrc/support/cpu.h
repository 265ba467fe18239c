/* Choosing instructions at run time, and polling for cancellation.
 *
 * A kernel has one CREDAL_INLINE body and two thin wrappers, one of them marked CREDAL_AVX2.
 * Explicit dispatch is used because target_clones needs ifunc, which musl lacks. */
#ifndef CREDAL_SUPPORT_CPU_H
#define CREDAL_SUPPORT_CPU_H

#include <stdbool.h>

#include "credal.h"

#if defined(__GNUC__)
#define CREDAL_INLINE static inline __attribute__((always_inline))
#elif defined(_MSC_VER)
#define CREDAL_INLINE static __forceinline
#else
#define CREDAL_INLINE static inline
#endif

#if defined(__GNUC__) && defined(__x86_64__)
#define CREDAL_HAS_AVX2 1
#define CREDAL_AVX2 __attribute__((target("avx2,fma,bmi,bmi2,popcnt")))
#elif defined(_MSC_VER) && defined(_M_X64) && !defined(_M_ARM64EC) && !defined(__clang__)
/* MSVC takes any intrinsic anywhere, but no operators or casts on vectors. It has no target
 * attribute, so kernels written without intrinsics stay as they are. */
#define CREDAL_HAS_AVX2 1
#define CREDAL_AVX2
#else
#define CREDAL_HAS_AVX2 0
#define CREDAL_AVX2
#endif

static inline bool credal_cancelled(const credal_context *context)
{
    return context->cancel != NULL && *context->cancel != 0;
}

#endif
