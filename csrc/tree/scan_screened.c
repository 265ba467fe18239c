/* The best cut of a list of tagged keys, without computing most gains.
 *
 * Each block of cuts gets a floor for its impurities. Blocks whose floor could beat the best so far
 * are evaluated approximately, and the cuts that come within the approximate error of the best,
 * exactly. Each step is a long chain of dependent operations, so it is taken for several lists in a
 * row. */
#include "support/bits.h"
#include "tree/grower.h"

/* With more blocks than this near the best, one sweep is quicker than picking cuts out. */
#define MAX_SURVIVING 1024

typedef struct {
    const grower *grower;
    const known_values *known;
    const cut_kernels *kernels;
    cut_blocks cuts;
    int32_t first, last; /* allowed cuts */
    float needed;       /* a cut with a higher impurity cannot pay for naming it among the others */
    int32_t lowest;     /* the block with the lowest floor, */
    float in_lowest;    /* and its least impurity */
    int32_t *surviving; /* the blocks that may still hold the best cut, ascending */
    int32_t n_surviving;
} screening;

static count_pair pair_of(const double *counts)
{
    return (count_pair){{(uint32_t)counts[0], (uint32_t)counts[1]}};
}

/* Finds the first and last cut with enough weight on both sides. */
CREDAL_INLINE bool find_allowed(const known_values *known, int32_t *first, int32_t *last)
{
    const uint32_t light = max_too_light(known->least);
    if (2.0 * light >= known->weight) return false;
    *first = (int32_t)light + 1;
    *last = known->n_keys - *first;
    if (known->weight != known->n_keys) {
        uint32_t left = (uint32_t)known->before, right = (uint32_t)known->after;
        *first = 0;
        *last = known->n_keys;
        do left += tag_weight(known->keys[(*first)++]);
        while (left <= light && *first < known->n_keys);
        do right += tag_weight(known->keys[--*last]);
        while (right <= light && *last > 0);
    }
    return *first <= *last;
}

/* Makes room for n blocks in all. */
CREDAL_INLINE bool reserve_blocks(grower *g, size_t n)
{
    return RESERVE(g->tags, n * BLOCK) && RESERVE(g->cut_marks, n) && RESERVE(g->block_starts, n) &&
           RESERVE(g->block_floors, n) && RESERVE(g->cut_impurities, n * BLOCK) &&
           RESERVE(g->surviving_blocks, n);
}

/* Gives a list its room, from block `at` on. */
CREDAL_INLINE void lay_out(const grower *g, size_t at, screening *s)
{
    cut_blocks *c = &s->cuts;
    c->keys = s->known->keys;
    c->n_blocks = s->last / BLOCK + 1;
    c->tags = g->tags.items + at * BLOCK;
    c->marks = g->cut_marks.items + at;
    c->start = g->block_starts.items + at;
    c->impurities = g->cut_impurities.items + at * BLOCK;
    c->floors = g->block_floors.items + at;
    s->surviving = g->surviving_blocks.items;
}

static count_pair left_of(const cut_blocks *c, int32_t cut_index)
{
    const count_pair start = c->start[cut_index / BLOCK];
    uint32_t size = 0, ones = 0;
    for (int32_t i = cut_index / BLOCK * BLOCK, end = i + BLOCK; i < end; i++) {
        const uint8_t weight = (uint8_t)(i < cut_index ? c->tags[i] & TAG_WEIGHT : 0);
        size += weight;
        ones += c->tags[i] & TAG_CLASS ? weight : 0;
    }
    return (count_pair){{start.by_class[0] + size - ones, start.by_class[1] + ones}};
}

/* Leaves only the allowed cuts marked, and returns their number. */
CREDAL_INLINE int32_t mark_allowed(const screening *s)
{
    const int32_t first = s->first, last = s->last;
    const grower *g = s->grower;
    const cut_blocks *c = &s->cuts;
    for (int32_t block = 0; block < first / BLOCK; block++) c->marks[block] = 0;
    c->marks[first / BLOCK] &= (uint16_t)(0xFFFF << first % BLOCK);
    c->marks[last / BLOCK] &= (uint16_t)(0xFFFF >> (BLOCK - 1 - last % BLOCK));
    for (int32_t i = first; g->tree->options->min_gap > 0 && i <= last; i++) {
        if (!credal_far_enough(g, s->known->column, row_of(g, c->keys[i - 1]),
                               row_of(g, c->keys[i]))) {
            c->marks[i / BLOCK] &= (uint16_t)~(1 << i % BLOCK);
        }
    }
    int32_t n_cuts = 0;
    for (int32_t block = 0; block < c->n_blocks; block++) n_cuts += count_bits(c->marks[block]);
    return n_cuts;
}

/* The last block may run past the list; the end of the list then stands for its own. */
CREDAL_INLINE void close_blocks(const screening *s)
{
    const cut_blocks *c = &s->cuts;
    count_pair all = pair_of(s->known->counts);
    for (size_t k = 0; s->known->after > 0 && k < 2; k++)
        all.by_class[k] -= (uint32_t)s->known->missing_counts[k];
    if (c->n_blocks * BLOCK > s->known->n_keys) c->start[c->n_blocks] = all;
    for (int32_t i = 1; i < BLOCK_GROUP; i++) c->start[c->n_blocks + i] = all;
}

/* Finds the marked block with the lowest floor, and returns that floor. */
CREDAL_INLINE float find_lowest(screening *s)
{
    const cut_blocks *c = &s->cuts;
    int32_t lowest = 0;
    float floor = RULED_OUT;
    for (int32_t block = 0; block < c->n_blocks; block++) {
        const float own = c->marks[block] != 0 ? c->floors[block] : RULED_OUT;
        lowest = own < floor ? block : lowest;
        floor = own < floor ? own : floor;
    }
    s->lowest = lowest;
    return floor;
}

/* Evaluates each further block that may hold an impurity within `margin` of the least one or of the
 * needed one, whichever is lower, and returns that lower one. */
CREDAL_INLINE float evaluate_surviving(screening *s, float margin)
{
    const cut_blocks *c = &s->cuts;
    const int32_t lowest = s->lowest;
    float least = s->in_lowest < s->needed ? s->in_lowest : s->needed;
    s->n_surviving = 0;
    int32_t n = 0;
    for (int32_t block = 0; block < c->n_blocks; block++) {
        s->surviving[n] = block;
        n += (c->floors[block] <= least + margin) & (c->marks[block] != 0);
    }
    for (int32_t i = 0; i < n; i++) {
        const int32_t block = s->surviving[i];
        if (block != lowest && c->floors[block] > least + margin) continue;
        const float own = block == lowest ? s->in_lowest : s->kernels->evaluate(c, block);
        least = own < least ? own : least;
        s->surviving[s->n_surviving] = block;
        s->n_surviving += own <= least + margin;
    }
    return least;
}

CREDAL_INLINE double gain_of(const screening *s, double scale, count_pair left)
{
    return (s->known->entropy - pair_impurity(s->grower, s->known->counts, left)) * scale;
}

CREDAL_INLINE void take(const screening *s, int32_t at, count_pair left, double gain, cut *best)
{
    const uint32_t *above = s->known->keys + at;
    *best = (cut){best->n_cuts, row_of(s->grower, above[-1]), row_of(s->grower, *above), gain,
                  size_of(left)};
}

/* Applies the rule "a cut wins by more than EPS over the best so far" to the cuts whose approximate
 * impurity is at most `limit`. The skipped cuts might have held the lead for a while, so the
 * outcome is only certain once some cut has beaten all earlier ones, and all skipped ones, by more
 * than EPS. Returns whether that happened. */
CREDAL_INLINE bool decide_exactly(const screening *s, float limit, cut *best)
{
    const grower *g = s->grower;
    const known_values *known = s->known;
    const double scale = known->weight / g->current_node.weight;
    double highest = greater((known->entropy - (limit - APPROX_ERROR)) * scale, 0);
    bool is_certain = false;
    for (int32_t i = 0; i < s->n_surviving; i++) {
        uint32_t chosen = s->kernels->select(&s->cuts, s->surviving[i], limit);
        for (; chosen != 0; chosen &= chosen - 1) {
            const int32_t at = s->surviving[i] * BLOCK + lowest_bit(chosen);
            const count_pair left = left_of(&s->cuts, at);
            const double gain = gain_of(s, scale, left);
            is_certain |= gain > highest + EPS;
            highest = greater(highest, gain);
            if (gain > best->gain + EPS) take(s, at, left, gain, best);
        }
    }
    return is_certain;
}

/* The rule applied to every cut, but for blocks whose floor cannot beat the best so far. On very
 * long lists gains differ by less than EPS from cut to cut, and nothing less settles it. */
CREDAL_INLINE void sweep(const screening *s, cut *best)
{
    const grower *g = s->grower;
    const known_values *known = s->known;
    const cut_blocks *c = &s->cuts;
    const double scale = known->weight / g->current_node.weight;
    *best = (cut){.n_cuts = best->n_cuts};
    for (int32_t block = 0; block < c->n_blocks; block++) {
        if ((known->entropy - c->floors[block] + APPROX_ERROR) * scale <= best->gain) continue;
        count_pair left = c->start[block];
        uint32_t marks = c->marks[block];
        for (int32_t at = block * BLOCK; marks != 0; marks >>= 1, at++) {
            const double gain = marks & 1 ? gain_of(s, scale, left) : 0;
            if (gain > best->gain + EPS) take(s, at, left, gain, best);
            const uint32_t weight = c->tags[at] & TAG_WEIGHT,
                           ones = c->tags[at] & TAG_CLASS ? weight : 0;
            left = (count_pair){{left.by_class[0] + weight - ones, left.by_class[1] + ones}};
        }
    }
}

CREDAL_INLINE credal_status screen(grower *g, size_t n_lists, const known_values *known,
                                   const cut_kernels *kernels, cut *best)
{
    const size_t room = (size_t)known->n_keys / BLOCK + 1 + BLOCK_GROUP;
    if (!reserve_blocks(g, n_lists * room)) return CREDAL_ERR_NO_MEMORY;
    const approx_node approx = approx_node_of(g->criterion.model.s, known->counts);
    const double per_weight = 1 / known->weight;
    const float margin = (float)(3 * APPROX_ERROR + 4 * EPS * g->current_node.weight * per_weight);

    screening all[SCREENED_TOGETHER], *open[SCREENED_TOGETHER];
    size_t n = 0, n_left = 0;
    for (size_t i = 0; i < n_lists; i++) {
        screening *s = &all[i];
        best[i] = (cut){0};
        if (!find_allowed(&known[i], &s->first, &s->last)) continue;
        s->grower = g;
        s->known = &known[i];
        s->kernels = kernels;
        s->cuts.node = approx;
        lay_out(g, i * room, s);
        s->cuts.start[0] =
            known[i].before > 0 ? pair_of(known[i].missing_counts) : (count_pair){{0, 0}};
        kernels->count(&s->cuts);
        close_blocks(s);
        open[n++] = s;
    }
    for (size_t i = 0; i < n; i++) {
        const int32_t n_cuts = best[open[i] - all].n_cuts = mark_allowed(open[i]);
        const double bits = g->criterion.logs.items[n_cuts].log;
        open[i]->needed = (float)(known->entropy - bits * per_weight + APPROX_ERROR);
        kernels->bound(&open[i]->cuts);
    }
    for (size_t i = 0; i < n; i++) {
        screening *s = open[n_left] = open[i];
        n_left += (find_lowest(s) <= s->needed + margin) & (s->needed >= 0);
    }
    for (size_t i = 0; i < n_left; i++) {
        open[i]->in_lowest = kernels->evaluate(&open[i]->cuts, open[i]->lowest);
    }
    for (size_t i = 0; i < n_left; i++) {
        screening *s = open[i];
        const float least = evaluate_surviving(s, margin);
        if (least >= s->needed) continue;
        cut *own = &best[s - all];
        if (s->n_surviving > MAX_SURVIVING || !decide_exactly(s, least + margin, own))
            sweep(s, own);
    }
    return CREDAL_OK;
}

#if CREDAL_HAS_AVX2
CREDAL_AVX2 static credal_status screen_avx2(grower *g, size_t n, const known_values *known,
                                             cut *best)
{
    return screen(g, n, known, &credal_avx2_cut_kernels, best);
}
#endif

credal_status credal_screen_cuts(grower *g, size_t n, const known_values *known, cut *best)
{
#if CREDAL_HAS_AVX2
    if (g->tree->context->cpu == CREDAL_CPU_AVX2) return screen_avx2(g, n, known, best);
#endif
    return screen(g, n, known, &credal_portable_cut_kernels, best);
}
