/* The IDM's two-class entropy in single precision, written so that loops over it vectorise.
 * It only ever rules splits out, with ROUGH_ERROR to spare; exact gains decide among the rest. */
#ifndef CREDAL_TREE_ROUGH_H
#define CREDAL_TREE_ROUGH_H

#include <string.h>

#include "support/cpu.h"

/* A bound, in bits, on the error of anything here. The polynomials are minimax fits, and account
 * for 0.9e-5 of it. */
#define ROUGH_ERROR 1.5e-5

CREDAL_INLINE float lesser_float(float a, float b) { return a < b ? a : b; }
CREDAL_INLINE float greater_float(float a, float b) { return a > b ? a : b; }

/* The entropy of (q, 1 - q) for q in [0, 1/2], as q (g(q) - log q) with a smooth g. */
CREDAL_INLINE float rough_coin_entropy(float q)
{
    int32_t bits;
    memcpy(&bits, &q, sizeof bits);
    /* For q = 2^e (1 + t), the bits read as a number give e + t, and log q is nearly that. */
    const float t = (float)(bits & 0x7FFFFF) * 0x1p-23f, t2 = t * t, q2 = q * q;
    const float log_q = (float)(bits - 0x3F800000) * 0x1p-23f + (1.25381062e-5f + 0.441684566f * t) +
                        t2 * ((-0.707992678f + 0.413630134f * t) +
                              t2 * (-0.192195605f + 0.0448735834f * t));
    const float g = (1.44253145f - 0.717057165f * q) +
                    q2 * ((-0.27632961f + 0.0051932746f * q) - 0.249052214f * q2);
    return q * (g - log_q);
}

/* H* of two counts. The tiny term keeps 0 / 0 away. */
CREDAL_INLINE float rough_entropy(float s, float a, float b)
{
    return rough_coin_entropy(lesser_float((lesser_float(a, b) + s) / (a + b + (s + 1e-20f)), 0.5f));
}

/* The class counts of a node. */
typedef struct {
    float s, zeros, ones;
    float half, inverse; /* of the node's weight plus s */
} rough_node;

static inline rough_node rough_node_of(double s, const double *counts)
{
    const double mass = counts[0] + counts[1] + s;
    return (rough_node){(float)s, (float)counts[0], (float)counts[1], (float)(mass / 2),
                        (float)(1 / mass)};
}

/* The impurity of parting a node into (zeros, ones) and the rest. */
CREDAL_INLINE float rough_impurity(rough_node v, float zeros, float ones)
{
    const float size = zeros + ones;
    const float share = lesser_float(greater_float(v.half, size), size + v.s) * v.inverse;
    const float rest = rough_entropy(v.s, v.zeros - zeros, v.ones - ones);
    return rest + share * (rough_entropy(v.s, zeros, ones) - rest);
}

/* A lower bound of that impurity which is concave in (zeros, ones). With F = (n + s) H*, a maximum
 * of concave functions over a convex set and so concave, (N + s) impurity is F(left) + F(right)
 * less at most s: the branch weights get s once, where the two F have it twice. */
CREDAL_INLINE float rough_floor(rough_node v, float zeros, float ones)
{
    const float other_zeros = v.zeros - zeros, other_ones = v.ones - ones;
    return ((zeros + ones + v.s) * rough_entropy(v.s, zeros, ones) +
            (other_zeros + other_ones + v.s) * rough_entropy(v.s, other_zeros, other_ones) - v.s) *
           v.inverse;
}

#endif
