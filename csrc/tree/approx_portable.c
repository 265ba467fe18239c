/* The kernels of approx.h in portable C. */
#include <string.h>

#include "tree/approx.h"

CREDAL_INLINE float smaller(float a, float b) { return a < b ? a : b; }
CREDAL_INLINE float larger(float a, float b) { return a > b ? a : b; }

CREDAL_INLINE float entropy(float s, float a, float b)
{
    const float q = smaller((smaller(a, b) + s) / (a + b + (s + APPROX_TINY)), 0.5f);
    int32_t bits;
    memcpy(&bits, &q, sizeof bits);
    const float t = (float)(bits & 0x7FFFFF) * 0x1p-23f, *p = APPROX_LOG, *g = APPROX_G;
    const float log_q = (float)((bits >> 23) - 127) +
                        (p[0] + t * (p[1] + t * (p[2] + t * (p[3] + t * (p[4] + t * p[5])))));
    return q * (g[0] + q * (g[1] + q * (g[2] + q * (g[3] + q * g[4]))) - log_q);
}

static void count(const cut_blocks *cuts)
{
    const cut_blocks c = *cuts;
    uint32_t ones = c.start[0].by_class[1], size = c.start[0].by_class[0] + ones;
    for (int32_t block = 0; block < c.n_blocks; block++) {
        c.start[block] = (count_pair){{size - ones, ones}};
        uint32_t marks = 0;
        for (int32_t i = 0; i < BLOCK; i++) {
            const uint32_t tag = c.keys[block * BLOCK + i] >> TAG_SHIFT;
            c.tags[block * BLOCK + i] = (uint8_t)tag;
            size += tag & TAG_WEIGHT;
            ones += tag & TAG_CLASS ? tag & TAG_WEIGHT : 0;
            marks |= tag >> 7 << i;
        }
        c.marks[block] = (uint16_t)marks;
    }
    c.start[c.n_blocks] = (count_pair){{size - ones, ones}};
}

CREDAL_INLINE float floor_at(approx_node v, uint32_t left_zeros, uint32_t left_ones)
{
    const float zeros = (float)(int32_t)left_zeros, ones = (float)(int32_t)left_ones;
    const float other_zeros = v.zeros - zeros, other_ones = v.ones - ones;
    return ((zeros + ones + v.s) * entropy(v.s, zeros, ones) +
            (other_zeros + other_ones + v.s) * entropy(v.s, other_zeros, other_ones) - v.s) *
           v.inverse;
}

static void bound(const cut_blocks *cuts)
{
    const cut_blocks c = *cuts;
#pragma omp simd
    for (int32_t i = 0; i < c.n_blocks; i++) {
        const uint32_t *first = c.start[i].by_class, *last = c.start[i + 1].by_class;
        c.floors[i] =
            smaller(floor_at(c.node, last[0], first[1]), floor_at(c.node, first[0], last[1]));
    }
}

CREDAL_INLINE void fill_impurities(approx_node v, int32_t n, const float *zeros, const float *ones,
                                   float *impurities)
{
#pragma omp simd
    for (int32_t i = 0; i < n; i++) {
        const float size = zeros[i] + ones[i];
        const float share = smaller(larger(v.half, size), size + v.s) * v.inverse;
        const float right = entropy(v.s, v.zeros - zeros[i], v.ones - ones[i]);
        impurities[i] = right + share * (entropy(v.s, zeros[i], ones[i]) - right);
    }
}

static float evaluate(const cut_blocks *cuts, int32_t block)
{
    float zeros[BLOCK], ones[BLOCK], *impurities = cuts->impurities + block * BLOCK;
    count_pair left = cuts->start[block];
    for (int32_t i = 0; i < BLOCK; i++) {
        const uint32_t tag = cuts->tags[block * BLOCK + i];
        zeros[i] = (float)left.by_class[0];
        ones[i] = (float)left.by_class[1];
        left.by_class[0] += tag & TAG_CLASS ? 0 : tag & TAG_WEIGHT;
        left.by_class[1] += tag & TAG_CLASS ? tag & TAG_WEIGHT : 0;
    }
    fill_impurities(cuts->node, BLOCK, zeros, ones, impurities);
    float least = RULED_OUT;
    for (int32_t i = 0; i < BLOCK; i++) {
        impurities[i] = cuts->marks[block] >> i & 1 ? impurities[i] : RULED_OUT;
        least = smaller(impurities[i], least);
    }
    return least;
}

static uint32_t select_cuts(const cut_blocks *cuts, int32_t block, float limit)
{
    uint32_t chosen = 0;
    for (int32_t i = 0; i < BLOCK; i++) {
        chosen |= (uint32_t)(cuts->impurities[block * BLOCK + i] <= limit) << i;
    }
    return chosen;
}

static float impurities_of(const approx_node *v, int32_t n, const float *zeros, const float *ones,
                           float *impurities)
{
    float least = RULED_OUT;
    fill_impurities(*v, n, zeros, ones, impurities);
    for (int32_t i = 0; i < n; i++) least = smaller(impurities[i], least);
    return least;
}

const cut_kernels credal_portable_cut_kernels = {count, bound, evaluate, select_cuts,
                                                 impurities_of};
