/* The loops of scan_general.c for integer weights, which count in integers and take entropies from
 * the tabulated logarithms. The list must have a key for every known row. */
#include <string.h>

#include "tree/grower.h"

/* Adds the run of keys that starts at *at to counts, steps past it, and returns its weight. */
CREDAL_INLINE int32_t add_run(const grower *g, const known_values *known, int32_t *at,
                              int32_t *restrict counts)
{
    const node_row *node_rows = g->node_rows;
    const uint32_t *keys = known->keys, row_mask = g->row_mask;
    const int32_t n_keys = known->n_keys;
    int32_t weight = 0, i = *at;
    /* In a long run, four rows are fetched before any is counted, so that the fetches overlap. */
    for (; i + 4 < n_keys &&
           !((keys[i + 1] | keys[i + 2] | keys[i + 3] | keys[i + 4]) & KEY_STARTS_RUN);
         i += 4) {
        node_row four[4];
        for (int32_t j = 0; j < 4; j++) four[j] = node_rows[keys[i + j] & row_mask];
        for (int32_t j = 0; j < 4; j++) {
            counts[four[j].class] += four[j].integer_weight;
            weight += four[j].integer_weight;
        }
    }
    do {
        const node_row *m = &node_rows[keys[i] & row_mask];
        counts[m->class] += m->integer_weight;
        weight += m->integer_weight;
    } while (++i < n_keys && !(keys[i] & KEY_STARTS_RUN));
    *at = i;
    return weight;
}

/* Like add_run, but it sets counts. Up to four small ones share a register meanwhile, since adding
 * to the same place in memory again and again makes the processor wait. */
CREDAL_INLINE int32_t count_run(const grower *g, const known_values *known, int32_t *at,
                                int32_t *counts)
{
    if (g->current_node.n > 4 || known->weight > UINT16_MAX) {
        memset(counts, 0, g->current_node.n * sizeof *counts);
        return add_run(g, known, at, counts);
    }
    const uint32_t *key = known->keys + *at, *end = known->keys + known->n_keys;
    uint64_t packed = 0;
    do {
        const node_row *m = &g->node_rows[*key & g->row_mask];
        packed += (uint64_t)m->integer_weight << 16 * m->class;
    } while (++key < end && !(*key & KEY_STARTS_RUN));
    *at = (int32_t)(key - known->keys);
    int32_t weight = 0;
    for (size_t k = 0; k < g->current_node.n; k++, packed >>= 16)
        weight += counts[k] = (uint16_t)packed;
    return weight;
}

CREDAL_INLINE double entropy_of(const grower *g, const int32_t *counts, int32_t weight)
{
    count_summary summary = summary_of_zeros(g->current_node.n_zeros);
    for (size_t k = 0; k < g->current_node.n; k++) summarise(&g->criterion, counts[k], &summary);
    double entropy;
    if (tabulated_entropy(&g->criterion, summary, weight, &entropy)) return entropy;
    double *real_counts = class_vector(g, LEFT);
    for (size_t k = 0; k < g->current_node.n; k++) real_counts[k] = counts[k];
    return credal_entropy_with_zeros(g->criterion.model, g->current_node.n, real_counts,
                                     g->current_node.n_zeros);
}

credal_status credal_best_integer_cut(const grower *g, const known_values *known, cut *best)
{
    const size_t n = g->current_node.n;
    const log_entry *logs = g->criterion.logs.items;
    const double s = g->criterion.model.s, scale = known->weight / g->current_node.weight;
    const int32_t weight = (int32_t)known->weight, light = (int32_t)max_too_light(known->least);
    int32_t *left = g->integer_counts, *right = left + n, *all = right + n,
            left_weight = (int32_t)known->before;
    for (size_t k = 0; k < n; k++) {
        left[k] = known->before > 0 ? (int32_t)known->missing_counts[k] : 0;
        all[k] = (int32_t)known->counts[k];
    }
    *best = (cut){0};
    double bits_to_beat = known->entropy * (weight + s);
    for (int32_t at = 0;;) {
        left_weight += add_run(g, known, &at, left);
        const int32_t right_weight = weight - left_weight;
        if (right_weight <= light || at == known->n_keys) return CREDAL_OK;
        if (left_weight <= light) continue;
        const int32_t below = row_of(g, known->keys[at - 1]), above = row_of(g, known->keys[at]);
        if (g->tree->options->min_gap > 0 && !credal_far_enough(g, known->column, below, above)) {
            continue;
        }
        if (++best->n_cuts % 4096 == 0 && credal_cancelled(g->tree->context)) {
            return CREDAL_ERR_CANCELLED;
        }
        /* Credal sets only raise a branch's weight and entropy, so Shannon's bits are a floor. */
        double floor = logs[left_weight].n_log_n + logs[right_weight].n_log_n;
        for (size_t k = 0; k < n; k++) {
            right[k] = all[k] - left[k];
            floor -= logs[left[k]].n_log_n + logs[right[k]].n_log_n;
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

size_t credal_integer_branches(const grower *g, const known_values *known, double *sizes,
                               double *entropies)
{
    size_t n = 0;
    for (int32_t at = 0; at < known->n_keys; n++) {
        const int32_t size = count_run(g, known, &at, g->integer_counts);
        sizes[n] = size;
        entropies[n] = entropy_of(g, g->integer_counts, size);
    }
    return n;
}
