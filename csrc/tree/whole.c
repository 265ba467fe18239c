/* The loops of scan.c for whole weights, which count in integers and take entropies from the table.
 * The list must have a key for every known row. */
#include <string.h>

#include "tree/grower.h"

/* Adds the run of keys that starts at *at to counts, steps past it, and returns its weight. */
CREDAL_INLINE int32_t add_run(const grower *g, const known_values *known, int32_t *at,
                              int32_t *restrict counts)
{
    const member *members = g->members;
    const uint32_t *keys = known->keys, row_mask = g->row_mask;
    int32_t weight = 0, i = *at;
    do {
        const member *m = &members[keys[i] & row_mask];
        counts[m->class] += m->whole_weight;
        weight += m->whole_weight;
    } while (++i < known->n_keys && !(keys[i] & KEY_STARTS_RUN));
    *at = i;
    return weight;
}

/* Like add_run, but it sets counts. Up to four small ones share a register meanwhile, since adding
 * to the same place in memory again and again makes the processor wait. */
CREDAL_INLINE int32_t count_run(const grower *g, const known_values *known, int32_t *at,
                                int32_t *counts)
{
    if (g->node.n > 4 || known->weight > UINT16_MAX) {
        memset(counts, 0, g->node.n * sizeof *counts);
        return add_run(g, known, at, counts);
    }
    const uint32_t *key = known->keys + *at, *end = known->keys + known->n_keys;
    uint64_t packed = 0;
    do {
        const member *m = &g->members[*key & g->row_mask];
        packed += (uint64_t)m->whole_weight << 16 * m->class;
    } while (++key < end && !(*key & KEY_STARTS_RUN));
    *at = (int32_t)(key - known->keys);
    int32_t weight = 0;
    for (size_t k = 0; k < g->node.n; k++, packed >>= 16) weight += counts[k] = (uint16_t)packed;
    return weight;
}

CREDAL_INLINE double entropy_of(const grower *g, const int32_t *counts, int32_t weight)
{
    count_summary summary = summary_of_zeros(g->node.n_zeros);
    for (size_t k = 0; k < g->node.n; k++) summarise(&g->rule, counts[k], &summary);
    double entropy;
    if (tabulated_entropy(&g->rule, summary, weight, &entropy)) return entropy;
    double *real_counts = class_vector(g, LEFT);
    for (size_t k = 0; k < g->node.n; k++) real_counts[k] = counts[k];
    return credal_entropy_with_zeros(g->rule.model, g->node.n, real_counts, g->node.n_zeros);
}

credal_status credal_try_whole_cuts(const grower *g, const known_values *known, cut *best)
{
    const size_t n = g->node.n;
    const tabulated *table = g->rule.table.items;
    const double s = g->rule.model.s, scale = known->weight / g->node.weight;
    const int32_t weight = (int32_t)known->weight, light = (int32_t)too_light(known->least);
    int32_t *left = g->whole_by_class, *right = left + n, *all = right + n, left_weight = 0;
    for (size_t k = 0; k < n; k++) {
        left[k] = 0;
        all[k] = (int32_t)known->counts[k];
    }
    *best = (cut){0};
    double bits_to_beat = known->entropy * (weight + s);
    for (int32_t at = 0;;) {
        left_weight += add_run(g, known, &at, left);
        const int32_t right_weight = weight - left_weight;
        if (right_weight <= light) return CREDAL_OK;
        if (left_weight <= light) continue;
        const int32_t below = row_of(g, known->keys[at - 1]), above = row_of(g, known->keys[at]);
        if (g->tree->options->min_gap > 0 && !credal_far_enough(g, known->column, below, above)) {
            continue;
        }
        if (++best->n_cuts % 4096 == 0 && credal_cancelled(g->tree->context)) {
            return CREDAL_ERR_CANCELLED;
        }
        /* Credal sets only raise a branch's weight and entropy, so Shannon's bits are a floor. */
        double floor = table[left_weight].plain + table[right_weight].plain;
        for (size_t k = 0; k < n; k++) {
            right[k] = all[k] - left[k];
            floor -= table[left[k]].plain + table[right[k]].plain;
        }
        if (floor >= bits_to_beat) continue;
        const double impurity = two_way_impurity(s, left_weight, entropy_of(g, left, left_weight),
                                                 right_weight, entropy_of(g, right, right_weight));
        const double gain = (known->entropy - impurity) * scale;
        if (gain > best->gain + EPS) {
            *best = (cut){best->n_cuts, below, above, gain, left_weight};
            bits_to_beat = impurity * (weight + s);
        }
    }
}

size_t credal_whole_branches(const grower *g, const known_values *known, double *sizes,
                             double *entropies)
{
    size_t n = 0;
    for (int32_t at = 0; at < known->n_keys; n++) {
        const int32_t size = count_run(g, known, &at, g->whole_by_class);
        sizes[n] = size;
        entropies[n] = entropy_of(g, g->whole_by_class, size);
    }
    return n;
}
