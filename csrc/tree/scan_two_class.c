/* The best cut in a node of two classes, with any weights. Every cut's impurity is computed in
 * single precision, many at a time, and those within its error of the least are computed again
 * exactly. */
#include "tree/grower.h"

#define MAX_WEIGHT 1e30 /* well within the range of a float */

bool credal_fits_single_precision(const grower *g)
{
    const node_summary *v = &g->current_node;
    return g->tree->n_classes == 2 && v->n == 2 && can_tabulate(g->criterion.model) &&
           v->weight < MAX_WEIGHT;
}

/* The cuts found so far, and after them the place where the next one would be. */
typedef struct {
    counted_cut *next;
    double zeros, ones;
    int32_t last_row;
} cut_counter;

CREDAL_INLINE void pass_row(cut_counter *c, int32_t row, bool starts_run, double zeros, double ones)
{
    *c->next = (counted_cut){{c->zeros, c->ones}, c->last_row, row};
    c->next += starts_run;
    c->zeros += zeros;
    c->ones += ones;
    c->last_row = row;
}

CREDAL_INLINE void pass_keys(const grower *g, const uint32_t *keys, const uint32_t *end,
                             cut_counter *c)
{
    static const double is_class[] = {1, 0, 1}; /* multiplying by these saves a jump */
    const node_row *node_rows = g->node_rows;
    const uint32_t row_mask = g->row_mask;
    for (; keys < end; keys++) {
        const node_row *m = &node_rows[*keys & row_mask];
        pass_row(c, (int32_t)(*keys & row_mask), *keys & KEY_STARTS_RUN,
                 m->weight * is_class[m->class], m->weight * is_class[m->class + 1]);
    }
}

static double weight_below(const counted_cut *c) { return c->left[0] + c->left[1]; }

/* Points *allowed at the cuts that a split may use, and returns their number. */
static int32_t count_cuts(const grower *g, const known_values *known, const counted_cut **allowed)
{
    counted_cut *first = g->counted_cuts.items;
    cut_counter counter = {first++, 0, 0, NONE}; /* nothing is cut before the first value */
    if (known->before > 0) {
        counter.zeros = known->missing_counts[0];
        counter.ones = known->missing_counts[1];
    }
    const uint32_t *keys = known->keys, *end = keys + known->n_keys;
    if (known->default_at != NONE) {
        pass_keys(g, keys, keys + known->default_at, &counter);
        pass_row(&counter, NONE, true, known->default_counts[0], known->default_counts[1]);
        keys += known->default_at;
    }
    pass_keys(g, keys, end, &counter);

    counted_cut *beyond = counter.next;
    while (first < beyond && !at_least(weight_below(first), known->least)) first++;
    while (first < beyond && !at_least(known->weight - weight_below(beyond - 1), known->least))
        beyond--;
    *allowed = first;
    if (g->tree->options->min_gap == 0) return (int32_t)(beyond - first);
    int32_t n = 0;
    for (const counted_cut *c = first; c < beyond; c++) {
        if (credal_far_enough(g, known->column, c->below, c->above)) first[n++] = *c;
    }
    return n;
}

/* Applies the rule "a cut wins by more than EPS over the best so far" to the cuts whose approximate
 * impurity is at most `limit`. As in scan_screened.c, the outcome is certain if one of them beat
 * all earlier ones, and all skipped ones, by more than EPS. Returns whether it is. */
static bool decide_exactly(const grower *g, const known_values *known, const counted_cut *cuts,
                           float limit, cut *best)
{
    const double scale = known->weight / g->current_node.weight;
    const float *impurities = g->cut_impurities.items;
    const int32_t n = best->n_cuts;
    double highest = greater((known->entropy - (limit - APPROX_ERROR)) * scale, 0);
    bool is_certain = false;
    *best = (cut){.n_cuts = n};
    for (int32_t i = 0; i < n; i++) {
        if (impurities[i] > limit) continue;
        if ((known->entropy - impurities[i] + APPROX_ERROR) * scale <= best->gain) continue;
        const double left = weight_below(&cuts[i]),
                     gain = credal_cut_gain(g, known, cuts[i].left, left);
        is_certain |= gain > highest + EPS;
        highest = greater(highest, gain);
        if (gain > best->gain + EPS) *best = (cut){n, cuts[i].below, cuts[i].above, gain, left};
    }
    return is_certain;
}

credal_status credal_best_two_class_cut(grower *g, const known_values *known, cut *best)
{
    const size_t room = (size_t)known->n_keys + 2 + BLOCK;
    if (!RESERVE(g->counted_cuts, room) || !RESERVE(g->left_zeros, room) ||
        !RESERVE(g->left_ones, room) || !RESERVE(g->cut_impurities, room)) {
        return CREDAL_ERR_NO_MEMORY;
    }
    const counted_cut *cuts;
    const int32_t n = count_cuts(g, known, &cuts);
    *best = (cut){.n_cuts = n};
    if (n == 0) return CREDAL_OK;

    /* Rounding must not leave a side less than nothing. The last cut fills up the last vector. */
    float *zeros = g->left_zeros.items, *ones = g->left_ones.items;
    const double all_zeros = known->counts[0], all_ones = known->counts[1];
    for (int32_t i = 0; i < n; i++) {
        zeros[i] = (float)lesser(cuts[i].left[0], all_zeros);
        ones[i] = (float)lesser(cuts[i].left[1], all_ones);
    }
    for (int32_t i = n; i < n + BLOCK / 2; i++) {
        zeros[i] = zeros[n - 1];
        ones[i] = ones[n - 1];
    }
    const approx_node approx = approx_node_of(g->criterion.model.s, known->counts);
    const float least = cut_kernels_for(g->tree->context->cpu)
                            ->impurities(&approx, n, zeros, ones, g->cut_impurities.items);
    const bool can_pay = (known->entropy - least + APPROX_ERROR) * known->weight > log2(n);
    const double margin = 3 * APPROX_ERROR + 4 * EPS * g->current_node.weight / known->weight;
    if (can_pay && !decide_exactly(g, known, cuts, least + (float)margin, best))
        decide_exactly(g, known, cuts, RULED_OUT, best);
    return CREDAL_OK;
}
