/* The best cut of a list of tagged keys, without computing most gains.
 *
 * Cuts go in blocks of 16. Within a block the left side's class counts stay inside a box, and a
 * concave floor of the impurity, whose slopes in the two counts have opposite signs, is least at
 * one of the box's two off-diagonal corners. Blocks that could beat the best so far are evaluated
 * roughly, and the cuts that come within the rough error of the best are evaluated exactly. */
#include "tree/grower.h"
#include "tree/rough.h"

#define BLOCK 16
#define LANES 8
#define RULED_OUT 4.0f /* above any impurity */
#define EACH_BYTE UINT64_C(0x0101010101010101)

/* The cuts that leave enough weight on both sides. Cut i lies just before keys[i]. */
typedef struct {
    const uint32_t *keys;
    size_t n, n_blocks;
    rough_node node;
    uint8_t *tags;             /* by cut */
    uint8_t *sizes, *ones;     /* by cut: the weight, and that of class 1, since the block's start */
    float *zeros_at, *ones_at; /* by block: the left side's counts at its start */
    float *least;              /* by block: a floor of its impurities, or the least once evaluated */
    float *impurities;         /* by cut, in evaluated blocks */
} cuts;

/* Byte i of these words is element i, whatever the machine's byte order. */
CREDAL_INLINE uint64_t in_element_order(uint64_t word)
{
#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
    return __builtin_bswap64(word);
#else
    return word;
#endif
}

CREDAL_INLINE uint64_t load_bytes(const uint8_t *bytes)
{
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return in_element_order(word);
}

/* Stores the sums of the bytes before each byte, counted from start, and returns the sum of all.
 * One multiplication adds every byte to all later ones; 16 weights cannot overflow a byte. */
CREDAL_INLINE uint64_t store_running_sums(uint64_t word, uint64_t start, uint8_t *sums)
{
    const uint64_t through = (word + start) * EACH_BYTE, before = in_element_order(through - word);
    memcpy(sums, &before, sizeof before);
    return through >> 56;
}

CREDAL_INLINE void read_tags(const cuts *c)
{
    const uint32_t *restrict keys = c->keys;
    uint8_t *restrict tags = c->tags;
    const int32_t n = (int32_t)c->n;
    for (int32_t start = 0; start < n; start += BLOCK) {
#pragma omp simd
        for (int32_t i = 0; i < BLOCK; i++) {
            const uint32_t tag = keys[start + i] >> TAG_SHIFT;
            tags[start + i] = (uint8_t)(i < n - start ? tag : 0);
        }
    }
}

/* Fills the running counts, from those left of the first cut, and returns the number of cuts that
 * lie between different values. */
CREDAL_INLINE int32_t count_blocks(const cuts *c, int32_t zeros, int32_t ones)
{
    const cuts own = *c;
    uint64_t n_cuts = 0;
    for (size_t block = 0; block < own.n_blocks; block++) {
        own.zeros_at[block] = (float)zeros;
        own.ones_at[block] = (float)ones;
        uint64_t block_size = 0, block_ones = 0, marks = 0;
        for (size_t i = block * BLOCK; i < (block + 1) * BLOCK; i += sizeof(uint64_t)) {
            const uint64_t tags = load_bytes(own.tags + i), weights = tags & TAG_WEIGHT * EACH_BYTE;
            const uint64_t is_one = (tags >> 4 & EACH_BYTE) * TAG_WEIGHT;
            block_size = store_running_sums(weights, block_size, own.sizes + i);
            block_ones = store_running_sums(weights & is_one, block_ones, own.ones + i);
            marks += tags >> 7 & EACH_BYTE;
        }
        n_cuts += marks * EACH_BYTE >> 56;
        zeros += (int32_t)(block_size - block_ones);
        ones += (int32_t)block_ones;
    }
    for (size_t block = own.n_blocks; block < own.n_blocks + LANES; block++) {
        own.zeros_at[block] = (float)zeros;
        own.ones_at[block] = (float)ones;
    }
    return (int32_t)n_cuts;
}

/* Gives every block its floor, and returns the block with the lowest. */
CREDAL_INLINE size_t bound_blocks(const cuts *c)
{
    const float *restrict zeros = c->zeros_at, *restrict ones = c->ones_at;
    float *restrict least = c->least;
    const rough_node v = c->node;
    for (size_t start = 0; start < c->n_blocks; start += LANES) {
#pragma omp simd
        for (size_t i = start; i < start + LANES; i++) {
            least[i] = lesser_float(rough_floor(v, zeros[i + 1], ones[i]),
                                    rough_floor(v, zeros[i], ones[i + 1]));
        }
    }
    size_t lowest = 0;
    float floor = least[0];
    for (size_t i = 1; i < c->n_blocks; i++) {
        lowest = least[i] < floor ? i : lowest;
        floor = lesser_float(least[i], floor);
    }
    return lowest;
}

CREDAL_INLINE float evaluate_block(const cuts *c, size_t block)
{
    const size_t start = block * BLOCK;
    const uint8_t *restrict tags = c->tags + start;
    const uint8_t *restrict sizes = c->sizes + start, *restrict ones = c->ones + start;
    float *restrict impurities = c->impurities + start;
    const float zeros_at = c->zeros_at[block], ones_at = c->ones_at[block];
    const rough_node v = c->node;
    float least = RULED_OUT;
#pragma omp simd reduction(min : least)
    for (size_t i = 0; i < BLOCK; i++) {
        const float impurity =
            rough_impurity(v, zeros_at + (float)(sizes[i] - ones[i]), ones_at + (float)ones[i]);
        impurities[i] = tags[i] & 0x80 ? impurity : RULED_OUT;
        least = lesser_float(impurities[i], least);
    }
    return c->least[block] = least;
}

/* Evaluates each block that may hold an impurity within `margin` of the least or of `needed`,
 * whichever is lower, and returns that lower one. */
CREDAL_INLINE float evaluate_hopeful_blocks(const cuts *c, float needed, float margin)
{
    if (c->n_blocks <= 2) {
        for (size_t block = 0; block < c->n_blocks; block++) {
            needed = lesser_float(evaluate_block(c, block), needed);
        }
        return needed;
    }
    const size_t first = bound_blocks(c);
    if (c->least[first] > needed + margin) return needed;
    needed = lesser_float(evaluate_block(c, first), needed);
    for (size_t block = 0; block < c->n_blocks; block++) {
        if (c->least[block] <= needed + margin && block != first) {
            needed = lesser_float(evaluate_block(c, block), needed);
        }
    }
    return needed;
}

/* Applies the rule "a cut wins by more than EPS over the best so far" to the cuts whose rough
 * impurity is at most `cutoff`. The skipped cuts might have held the lead for a while, so the
 * outcome is only certain once some cut has beaten all earlier ones, and all skipped ones, by
 * more than EPS. Returns whether that happened. */
CREDAL_INLINE bool decide_exactly(const grower *g, const known_values *known, const cuts *c,
                                  float cutoff, cut *best)
{
    const double scale = known->weight / g->node.weight;
    const uint32_t all_zeros = (uint32_t)known->counts[0], all_ones = (uint32_t)known->counts[1];
    double highest = greater((known->entropy - (cutoff - ROUGH_ERROR)) * scale, 0);
    bool is_certain = false;
    for (size_t block = 0; block < c->n_blocks; block++) {
        if (c->least[block] > cutoff) continue;
        for (size_t i = block * BLOCK; i < (block + 1) * BLOCK; i++) {
            if (c->impurities[i] > cutoff) continue;
            const uint32_t ones = (uint32_t)c->ones_at[block] + c->ones[i];
            const uint32_t zeros = (uint32_t)c->zeros_at[block] + c->sizes[i] - c->ones[i];
            const double left = zeros + ones;
            const double impurity = two_way_impurity(
                g->rule.model.s, left, pair_entropy(&g->rule, zeros, ones), known->weight - left,
                pair_entropy(&g->rule, all_zeros - zeros, all_ones - ones));
            const double gain = (known->entropy - impurity) * scale;
            is_certain |= gain > highest + EPS;
            highest = greater(highest, gain);
            if (gain > best->gain + EPS) {
                const uint32_t *above = c->keys + i;
                *best = (cut){best->n_cuts, row_of(g, above[-1]), row_of(g, *above), gain, left};
            }
        }
    }
    return is_certain;
}

static void unmark_narrow_gaps(const grower *g, int32_t column, const cuts *c)
{
    for (size_t i = 0; i < c->n; i++) {
        const uint32_t *above = c->keys + i;
        if ((*above & KEY_STARTS_RUN) &&
            !credal_far_enough(g, column, row_of(g, above[-1]), row_of(g, *above))) {
            c->tags[i] &= TAG_CLASS | TAG_WEIGHT;
        }
    }
}

CREDAL_INLINE int32_t tag_weight(uint32_t key) { return key >> TAG_SHIFT & TAG_WEIGHT; }

CREDAL_INLINE credal_status screen(grower *g, const known_values *known, bool *is_settled,
                                   cut *best)
{
    *best = (cut){0};
    *is_settled = true;
    if (known->least > known->weight) return CREDAL_OK;
    /* Step in from both ends until each side is heavy enough. */
    const int32_t too_light = (int32_t)(known->least - EPS);
    int32_t begin = 0, end = known->n_keys, left = 0, left_ones = 0, right = 0;
    for (; begin < end && left <= too_light; begin++) {
        const uint32_t key = known->keys[begin];
        left += tag_weight(key);
        left_ones += key >> TAG_SHIFT & TAG_CLASS ? tag_weight(key) : 0;
    }
    while (end > begin && right <= too_light) right += tag_weight(known->keys[--end]);
    if (right <= too_light) return CREDAL_OK;

    cuts c = {.keys = known->keys + begin, .n = (size_t)(end - begin + 1)};
    c.n_blocks = (c.n + BLOCK - 1) / BLOCK;
    const size_t per_cut = c.n_blocks * BLOCK, per_block = c.n_blocks + LANES;
    if (!RESERVE(g->bytes, 3 * per_cut) || !RESERVE(g->floats, per_cut + 3 * per_block)) {
        return CREDAL_ERR_NO_MEMORY;
    }
    c.node = rough_node_of(g->rule.model.s, known->counts);
    c.tags = g->bytes.items;
    c.sizes = c.tags + per_cut;
    c.ones = c.sizes + per_cut;
    c.impurities = g->floats.items;
    c.zeros_at = c.impurities + per_cut;
    c.ones_at = c.zeros_at + per_block;
    c.least = c.ones_at + per_block;

    read_tags(&c);
    if (g->tree->options->min_gap > 0) unmark_narrow_gaps(g, known->column, &c);
    best->n_cuts = count_blocks(&c, left - left_ones, left_ones);
    if (best->n_cuts == 0) return CREDAL_OK;

    /* A cut whose impurity is above `needed` cannot pay for naming it among the others. */
    const double bits = g->rule.table.items[best->n_cuts].log;
    const float needed = (float)(known->entropy - bits / known->weight + ROUGH_ERROR);
    const float margin = (float)(3 * ROUGH_ERROR + 4 * EPS * g->node.weight / known->weight);
    if (needed < 0) return CREDAL_OK;
    const float least = evaluate_hopeful_blocks(&c, needed, margin);
    if (least < needed) *is_settled = decide_exactly(g, known, &c, least + margin, best);
    return CREDAL_OK;
}

CREDAL_AVX2 static credal_status screen_avx2(grower *g, const known_values *known,
                                             bool *is_settled, cut *best)
{
    return screen(g, known, is_settled, best);
}

credal_status credal_screen_cuts(grower *g, const known_values *known, bool *is_settled, cut *best)
{
    if (g->tree->context->cpu == CREDAL_CPU_AVX2) return screen_avx2(g, known, is_settled, best);
    return screen(g, known, is_settled, best);
}
