/* The kernels of approx.h for AVX2. */
#include "tree/approx.h"

#if CREDAL_HAS_AVX2

#include <immintrin.h>

#include "support/bits.h"

#define KERNEL CREDAL_AVX2 CREDAL_INLINE
#define LANES 8

KERNEL __m256 all(float x) { return _mm256_set1_ps(x); }

/* MSVC has no arithmetic operators on vectors. */
KERNEL __m256 add(__m256 a, __m256 b) { return _mm256_add_ps(a, b); }
KERNEL __m256 sub(__m256 a, __m256 b) { return _mm256_sub_ps(a, b); }
KERNEL __m256 mul(__m256 a, __m256 b) { return _mm256_mul_ps(a, b); }
KERNEL __m256 over(__m256 a, __m256 b) { return _mm256_div_ps(a, b); }

KERNEL __m256 horner(const float *coefficients, int degree, __m256 x)
{
    __m256 sum = all(coefficients[degree]);
    while (degree-- > 0) sum = _mm256_fmadd_ps(sum, x, all(coefficients[degree]));
    return sum;
}

/* H* of a and b, where mass is a + b + s. */
KERNEL __m256 entropy(__m256 s, __m256 a, __m256 b, __m256 mass)
{
    const __m256 q = _mm256_min_ps(over(add(_mm256_min_ps(a, b), s), mass), all(0.5f));
    const __m256 mantissa = _mm256_and_ps(q, _mm256_castsi256_ps(_mm256_set1_epi32(0x7FFFFF)));
    const __m256 t = sub(_mm256_or_ps(mantissa, all(1)), all(1));
    const __m256 exponent = _mm256_cvtepi32_ps(_mm256_srli_epi32(_mm256_castps_si256(q), 23));
    return mul(q,
               sub(add(horner(APPROX_G, 4, q), sub(all(127), exponent)), horner(APPROX_LOG, 5, t)));
}

/* The impurity of parting a node into (zeros, ones) and the rest. */
KERNEL __m256 impurity(const approx_node *v, __m256 zeros, __m256 ones)
{
    const __m256 s = all(v->s + APPROX_TINY), size = add(zeros, ones);
    const __m256 other_zeros = sub(all(v->zeros), zeros), other_ones = sub(all(v->ones), ones);
    const __m256 share =
        mul(_mm256_min_ps(_mm256_max_ps(all(v->half), size), add(size, s)), all(v->inverse));
    const __m256 right = entropy(s, other_zeros, other_ones, add(add(other_zeros, other_ones), s));
    return _mm256_fmadd_ps(share, sub(entropy(s, zeros, ones, add(size, s)), right), right);
}

KERNEL float least_lane(__m256 x)
{
    __m128 half = _mm_min_ps(_mm256_castps256_ps128(x), _mm256_extractf128_ps(x, 1));
    half = _mm_min_ps(half, _mm_movehl_ps(half, half));
    return _mm_cvtss_f32(_mm_min_ss(half, _mm_movehdup_ps(half)));
}

KERNEL uint32_t lanes_of(__m256 mask) { return (uint32_t)_mm256_movemask_ps(mask); }

KERNEL __m256i tags_of(const uint32_t *keys)
{
    return _mm256_srli_epi32(_mm256_loadu_si256((const void *)keys), TAG_SHIFT);
}

/* The weights of the tags that have class 1. Shifting puts the class into each byte's sign. */
KERNEL __m256i weights_of_ones(__m256i tags, __m256i weights)
{
    return _mm256_blendv_epi8(_mm256_setzero_si256(), weights, _mm256_slli_epi16(tags, 3));
}

CREDAL_AVX2 static void count(const cut_blocks *cuts)
{
    const cut_blocks c = *cuts;
    const __m256i zero = _mm256_setzero_si256();
    /* The running count_pair, twice. */
    __m128i before = _mm_broadcastq_epi64(_mm_loadl_epi64((const void *)c.start));
    for (int32_t block = 0; block < c.n_blocks; block += 2) {
        const uint32_t *keys = c.keys + block * BLOCK;
        const __m256i packed =
            _mm256_packus_epi16(_mm256_packus_epi32(tags_of(keys), tags_of(keys + 8)),
                                _mm256_packus_epi32(tags_of(keys + 16), tags_of(keys + 24)));
        const __m256i tags =
            _mm256_permutevar8x32_epi32(packed, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
        _mm256_storeu_si256((void *)(c.tags + block * BLOCK), tags);
        _mm_storeu_si32(c.marks + block, _mm_cvtsi32_si128(_mm256_movemask_epi8(tags)));

        const __m256i weights = _mm256_and_si256(tags, _mm256_set1_epi8(TAG_WEIGHT));
        const __m256i ones = weights_of_ones(tags, weights);
        __m256i pairs = _mm256_or_si256(_mm256_sad_epu8(weights, ones),
                                        _mm256_slli_epi64(_mm256_sad_epu8(ones, zero), 32));
        pairs = _mm256_add_epi32(pairs, _mm256_shuffle_epi32(pairs, _MM_SHUFFLE(1, 0, 3, 2)));
        const __m128i between = _mm_add_epi32(before, _mm256_castsi256_si128(pairs));
        _mm_storeu_si128((void *)(c.start + block), _mm_unpacklo_epi64(before, between));
        before = _mm_add_epi32(between, _mm256_extracti128_si256(pairs, 1));
    }
    if (c.n_blocks % 2 == 0) _mm_storel_epi64((void *)(c.start + c.n_blocks), before);
}

/* Entropy does not care which class is which. So even lanes hold one corner of a block, as (zeros
 * at its start, ones at its end), and odd lanes the other, as (ones at its start, zeros at its
 * end). */
CREDAL_AVX2 static void bound(const cut_blocks *cuts)
{
    const cut_blocks c = *cuts;
    const __m256 s = all(c.node.s + APPROX_TINY);
    const __m256 all_a = _mm256_unpacklo_ps(all(c.node.zeros), all(c.node.ones));
    const __m256 all_b = _mm256_unpacklo_ps(all(c.node.ones), all(c.node.zeros));
    for (int32_t block = 0; block < c.n_blocks; block += BLOCK_GROUP) {
        const __m256i first = _mm256_loadu_si256((const void *)(c.start + block));
        const __m256i last = _mm256_loadu_si256((const void *)(c.start + block + 1));
        const __m256 a = _mm256_cvtepi32_ps(first), other_a = sub(all_a, a);
        const __m256 b = _mm256_cvtepi32_ps(_mm256_shuffle_epi32(last, _MM_SHUFFLE(2, 3, 0, 1)));
        const __m256 other_b = sub(all_b, b), mass = add(add(a, b), s);
        const __m256 other_mass = add(add(other_a, other_b), s);
        const __m256 sum = _mm256_fmadd_ps(
            mass, entropy(s, a, b, mass),
            _mm256_fmsub_ps(other_mass, entropy(s, other_a, other_b, other_mass), s));
        const __m128 low = _mm256_castps256_ps128(sum), high = _mm256_extractf128_ps(sum, 1);
        const __m128 least = _mm_min_ps(_mm_shuffle_ps(low, high, _MM_SHUFFLE(2, 0, 2, 0)),
                                        _mm_shuffle_ps(low, high, _MM_SHUFFLE(3, 1, 3, 1)));
        _mm_storeu_ps(c.floors + block, _mm_mul_ps(least, _mm_set1_ps(c.node.inverse)));
    }
}

KERNEL __m256 widen(__m128i bytes, uint32_t start)
{
    const __m256i counts = _mm256_cvtepu8_epi32(bytes);
    return _mm256_cvtepi32_ps(_mm256_add_epi32(counts, _mm256_set1_epi32((int)start)));
}

CREDAL_AVX2 static float evaluate(const cut_blocks *cuts, int32_t block)
{
    /* The low half sums the weights of class 0 before each cut, and the high half those of 1. */
    const __m256i tags =
        _mm256_broadcastsi128_si256(_mm_loadu_si128((const void *)(cuts->tags + block * BLOCK)));
    const __m256i weights = _mm256_and_si256(tags, _mm256_set1_epi8(TAG_WEIGHT));
    const __m256i flip = _mm256_setr_m128i(_mm_set1_epi8(TAG_CLASS), _mm_setzero_si128());
    __m256i sums = _mm256_slli_si256(weights_of_ones(_mm256_xor_si256(tags, flip), weights), 1);
    sums = _mm256_add_epi8(sums, _mm256_slli_si256(sums, 1));
    sums = _mm256_add_epi8(sums, _mm256_slli_si256(sums, 2));
    sums = _mm256_add_epi8(sums, _mm256_slli_si256(sums, 4));
    sums = _mm256_add_epi8(sums, _mm256_slli_si256(sums, 8));
    __m128i zeros = _mm256_castsi256_si128(sums), ones = _mm256_extracti128_si256(sums, 1);

    const uint32_t *start = cuts->start[block].by_class;
    __m256i marks = _mm256_set1_epi32(cuts->marks[block]);
    __m256 least = all(RULED_OUT);
    for (int32_t i = 0; i < BLOCK; i += LANES) {
        const __m256i is_marked =
            _mm256_sllv_epi32(marks, _mm256_setr_epi32(31, 30, 29, 28, 27, 26, 25, 24));
        const __m256 values = _mm256_blendv_ps(
            all(RULED_OUT), impurity(&cuts->node, widen(zeros, start[0]), widen(ones, start[1])),
            _mm256_castsi256_ps(is_marked));
        _mm256_storeu_ps(cuts->impurities + block * BLOCK + i, values);
        least = _mm256_min_ps(least, values);
        zeros = _mm_srli_si128(zeros, LANES);
        ones = _mm_srli_si128(ones, LANES);
        marks = _mm256_srli_epi32(marks, LANES);
    }
    return least_lane(least);
}

CREDAL_AVX2 static uint32_t select_cuts(const cut_blocks *cuts, int32_t block, float limit)
{
    const float *impurities = cuts->impurities + block * BLOCK;
    return lanes_of(_mm256_cmp_ps(_mm256_loadu_ps(impurities), all(limit), _CMP_LE_OQ)) |
           lanes_of(_mm256_cmp_ps(_mm256_loadu_ps(impurities + LANES), all(limit), _CMP_LE_OQ))
               << LANES;
}

CREDAL_AVX2 static float impurities_of(const approx_node *node, int32_t n, const float *zeros,
                                       const float *ones, float *impurities)
{
    const approx_node v = *node;
    __m256 least = all(RULED_OUT);
    for (int32_t i = 0; i < n; i += LANES) {
        const __m256 values = impurity(&v, _mm256_loadu_ps(zeros + i), _mm256_loadu_ps(ones + i));
        _mm256_storeu_ps(impurities + i, values);
        least = _mm256_min_ps(least, values);
    }
    return least_lane(least);
}

const cut_kernels credal_avx2_cut_kernels = {count, bound, evaluate, select_cuts, impurities_of};

/* The counts of binary columns 0, 1, 4 and 5, so that a shuffle with those of 2, 3, 6 and 7 is in
 * order. */
KERNEL __m256 counts_of_four(const count_pair *counts, const int32_t *columns)
{
    __m128i halves[2];
    for (int half = 0; half < 2; half++, columns += 4) {
        halves[half] = _mm_unpacklo_epi64(_mm_loadl_epi64((const void *)&counts[columns[0]]),
                                          _mm_loadl_epi64((const void *)&counts[columns[1]]));
    }
    return _mm256_cvtepi32_ps(_mm256_setr_m128i(halves[0], halves[1]));
}

CREDAL_AVX2 binary_summary credal_approx_binary_ratios(const binary_splits *splits, float *ratios)
{
    const binary_splits f = *splits;
    const __m256 s = all(f.node.s + APPROX_TINY), weight = all(f.node.zeros + f.node.ones);
    const __m256 error = all((float)APPROX_ERROR),
                 lane_numbers = _mm256_setr_ps(0, 1, 2, 3, 4, 5, 6, 7);
    __m256 best = all(0);
    __m256d sum = _mm256_setzero_pd();
    size_t n_counted = 0, n_heavy_enough = 0;
    for (size_t i = 0; i < f.n; i += LANES) {
        const __m256 low = counts_of_four(f.counts, f.columns + i);
        const __m256 high = counts_of_four(f.counts, f.columns + i + 2);
        const __m256 zeros = _mm256_shuffle_ps(low, high, _MM_SHUFFLE(2, 0, 2, 0));
        const __m256 ones = _mm256_shuffle_ps(low, high, _MM_SHUFFLE(3, 1, 3, 1));
        const __m256 size = add(zeros, ones), rest = sub(weight, size);
        const __m256 is_valid =
            _mm256_and_ps(_mm256_cmp_ps(_mm256_min_ps(size, rest), all(f.least), _CMP_GE_OQ),
                          _mm256_cmp_ps(lane_numbers, all((float)(int32_t)(f.n - i)), _CMP_LT_OQ));
        const __m256 gain = sub(all(f.entropy), impurity(&f.node, zeros, ones));
        const __m256 split = entropy(s, size, rest, add(weight, s));

        const __m256 at_most =
            over(add(gain, error), _mm256_max_ps(sub(split, error), all(APPROX_TINY)));
        _mm256_storeu_ps(ratios + i, _mm256_and_ps(is_valid, at_most));
        best =
            _mm256_max_ps(best, _mm256_and_ps(is_valid, over(sub(gain, error), add(split, error))));
        const __m256 is_counted =
            _mm256_and_ps(is_valid, _mm256_cmp_ps(gain, all(f.counted_gain), _CMP_GT_OQ));
        const __m256 counted = _mm256_and_ps(is_counted, gain);
        const __m128 folded =
            _mm_add_ps(_mm256_castps256_ps128(counted), _mm256_extractf128_ps(counted, 1));
        sum = _mm256_add_pd(sum, _mm256_cvtps_pd(folded));
        n_counted += (size_t)_mm_popcnt_u32(lanes_of(is_counted));
        n_heavy_enough += (size_t)_mm_popcnt_u32(lanes_of(is_valid));
    }
    double sums[4];
    _mm256_storeu_pd(sums, sum);
    return (binary_summary){-least_lane(sub(all(0), best)), sums[0] + sums[1] + sums[2] + sums[3],
                            n_counted, n_heavy_enough};
}

CREDAL_AVX2 size_t credal_select_ratios(size_t n, const float *ratios, float limit,
                                        int32_t *positions)
{
    size_t n_chosen = 0;
    for (size_t i = 0; i < n; i += LANES) {
        uint32_t lanes =
            lanes_of(_mm256_cmp_ps(_mm256_loadu_ps(ratios + i), all(limit), _CMP_GT_OQ));
        for (; lanes != 0; lanes &= lanes - 1)
            positions[n_chosen++] = (int32_t)i + lowest_bit(lanes);
    }
    return n_chosen;
}

#endif
