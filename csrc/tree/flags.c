/* Two-valued columns in a tree with two classes and whole weights.
 *
 * A flag's split is settled by two counts: the weight by class of the rows with its unusual value.
 * Only a frame's smaller part is counted, from those rows' entries; the larger gets the rest. */
#include <string.h>

#include "tree/grower.h"

/* With fewer flags than this, a rough survey saves nothing. Vector loops also read so far ahead. */
#define FEW_FLAGS 8

static count_pair *counts_in_frame(const grower *g, size_t level)
{
    return g->flag_counts.items + level * (size_t)g->tree->data->n_columns;
}

/* Adds a node's rows to counts, or with a sign of -1 takes them out. Entries of other columns are
 * counted too: that is quicker than skipping them, and nothing reads the result. */
static void tally(const tree *t, int32_t index, int32_t sign, count_pair *counts)
{
    const node *v = &t->nodes.items[index];
    const piece *pieces = t->pieces.items + v->first_piece;
    const int64_t *starts = t->data->row_starts;
    const int32_t *columns = t->data->entry_columns;
    for (int32_t i = 0; i < v->n_pieces; i++) {
        const int32_t row = pieces[i].row, class = t->classes[row];
        const uint32_t weight = (uint32_t)(sign * (int32_t)pieces[i].weight);
        for (int64_t j = starts[row], end = starts[row + 1]; j < end; j++) {
            counts[columns[j]].by_class[class] += weight;
        }
    }
}

/* Drops the top frame's flags that are too light on a side, as they will be further down. */
static void drop_light_flags(grower *g, uint32_t weight)
{
    const count_pair *counts = counts_in_frame(g, g->frames.size - 1);
    const uint32_t light = too_light(g->tree->options->min_leaf);
    int32_t *flags = g->flags.items;
    size_t n = top_frame(g)->first_flag;
    for (size_t i = n, end = g->flags.size; i < end; i++) {
        const uint32_t size = size_of(counts[flags[n] = flags[i]]);
        n += (size > light) & (weight - size > light);
    }
    g->flags.size = n;
}

credal_status credal_root_flags(grower *g)
{
    const size_t n_columns = (size_t)g->tree->data->n_columns;
    if (!RESERVE(g->flags, n_columns) || !RESERVE(g->flag_counts, n_columns)) {
        return CREDAL_ERR_NO_MEMORY;
    }
    g->flags.size = g->usable.size - g->n_others;
    memcpy(g->flags.items, g->usable.items + g->n_others, g->flags.size * sizeof *g->flags.items);
    memset(g->flag_counts.items, 0, n_columns * sizeof *g->flag_counts.items);
    tally(g->tree, 0, 1, g->flag_counts.items);
    drop_light_flags(g, (uint32_t)g->tree->nodes.items[0].weight);
    return CREDAL_OK;
}

void credal_forget_flags(grower *g, int32_t index)
{
    tally(g->tree, index, -1, counts_in_frame(g, g->frames.size - 1));
}

credal_status credal_divide_flags(grower *g, const frame *leaving)
{
    const size_t level = g->frames.size - 1, first = g->frames.items[level - 1].first_flag;
    const size_t n = leaving->first_flag - first;
    if (!RESERVE(g->flag_counts, (level + 1) * (size_t)g->tree->data->n_columns) ||
        !RESERVE_MORE(g->flags, n)) {
        return CREDAL_ERR_NO_MEMORY;
    }
    count_pair *staying = counts_in_frame(g, level - 1), *counts = counts_in_frame(g, level);
    const int32_t *flags = g->flags.items + first;
    for (size_t i = 0; i < n; i++) counts[flags[i]] = (count_pair){{0, 0}};
    for (size_t i = leaving->first_open; i < g->open.size; i++) {
        tally(g->tree, g->open.items[i], 1, counts);
    }
    const uint32_t light = too_light(g->tree->options->min_leaf);
    size_t size = g->flags.size;
    for (size_t i = 0; i < n; i++) {
        const int32_t column = flags[i];
        staying[column].by_class[0] -= counts[column].by_class[0];
        staying[column].by_class[1] -= counts[column].by_class[1];
        g->flags.items[size] = column;
        size += size_of(counts[column]) > light;
    }
    g->flags.size = size;
    return CREDAL_OK;
}

/* The flag's gain, or NaN if it is no candidate. */
CREDAL_INLINE double flag_gain(const grower *g, int32_t column, count_pair count)
{
    const focus *v = &g->node;
    const bool is_numeric = g->tree->data->columns[column].n_categories == 0;
    const double least = is_numeric ? least_side(g, v->weight) : g->tree->options->min_leaf;
    if (!at_least(lesser(size_of(count), v->weight - size_of(count)), least)) return NAN;
    const double gain = v->entropy - pair_impurity(g, v->counts, count);
    return is_numeric && gain <= EPS ? NAN : gain;
}

CREDAL_INLINE double flag_ratio(const grower *g, count_pair count, double gain)
{
    const uint32_t size = size_of(count), weight = (uint32_t)g->node.weight;
    return ratio_of(gain, pair_entropy(&g->rule, size, weight - size), weight);
}

bool credal_flag_candidate(const grower *g, int32_t column, candidate *found)
{
    const count_pair count = counts_in_frame(g, g->frames.size - 1)[column];
    const double gain = flag_gain(g, column, count);
    if (isnan(gain)) return false;
    *found = (candidate){column, NONE, NONE, gain, flag_ratio(g, count, gain)};
    return true;
}

/* Adds to the candidates every flag whose ratio is positive and within 2 EPS of the flags' highest,
 * and to the average such gains as make it an upper bound. *is_done is false where a rough survey
 * cannot tell that. */
credal_status credal_leading_flags(grower *g, average *at_most, bool *is_done)
{
    *is_done = false;
#if CREDAL_HAS_AVX2
    const size_t first = top_frame(g)->first_flag, n = g->flags.size - first;
    const bool are_numeric = g->n_numeric_flags > 0;
    const bool are_alike =
        are_numeric ? g->n_numeric_flags == g->usable.size - g->n_others : g->many_categories >= 2;
    if (g->tree->context->cpu != CREDAL_CPU_AVX2 || n < FEW_FLAGS || !are_alike) return CREDAL_OK;
    if (!RESERVE_MORE(g->flags, FEW_FLAGS) || !RESERVE(g->floats, n + FEW_FLAGS) ||
        !RESERVE(g->positions, n) || !RESERVE_MORE(g->candidates, n)) {
        return CREDAL_ERR_NO_MEMORY;
    }
    memset(g->flags.items + g->flags.size, 0, FEW_FLAGS * sizeof *g->flags.items);
    const focus *v = &g->node;
    const double least = are_numeric ? least_side(g, v->weight) : g->tree->options->min_leaf;
    /* Only a numeric flag that gains something is a candidate. Leaving out those in doubt can raise
     * the average, or else it is below the slack and lets any gain pass. */
    const flag_set flags = {rough_node_of(g->rule.model.s, v->counts),
                            (float)v->entropy,
                            (float)too_light(least) + 1,
                            are_numeric ? (float)(ROUGH_ERROR + EPS) : -RULED_OUT,
                            n,
                            g->flags.items + first,
                            counts_in_frame(g, g->frames.size - 1)};
    const flag_summary summary = credal_survey_flags(&flags, g->floats.items);
    const float limit = (float)greater(summary.ratio - 4 * EPS, 0);
    const size_t n_leading = credal_select_flags(n, g->floats.items, limit, g->positions.items);
    count_pair previous = {{0, 0}};
    for (size_t i = 0; i < n_leading; i++) {
        const int32_t column = flags.columns[g->positions.items[i]];
        /* Many flags tie with the same counts, and only the first of them can win. */
        if (memcmp(&flags.counts[column], &previous, sizeof previous) == 0) continue;
        previous = flags.counts[column];
        candidate *found = &g->candidates.items[g->candidates.size];
        g->candidates.size += credal_flag_candidate(g, column, found);
    }
    at_most->sum += summary.sum + ROUGH_ERROR * (double)summary.n_counted;
    at_most->n += summary.n_counted;
    *is_done = at_most->n > 0;
    if (8 * summary.n_heavy_enough < 7 * n) drop_light_flags(g, (uint32_t)v->weight);
#else
    (void)g;
    (void)at_most;
#endif
    return CREDAL_OK;
}

credal_status credal_flag_gains(grower *g, average *gains)
{
    drop_light_flags(g, (uint32_t)g->node.weight);
    const count_pair *counts = counts_in_frame(g, g->frames.size - 1);
    const size_t first = top_frame(g)->first_flag, n = g->flags.size - first;
    const int32_t *flags = g->flags.items + first;
    if (!RESERVE(g->doubles, n)) return CREDAL_ERR_NO_MEMORY;
    average own = *gains;
    for (size_t i = 0; i < n; i++) {
        const double gain = g->doubles.items[i] = flag_gain(g, flags[i], counts[flags[i]]);
        if (!isnan(gain) && is_averaged(g, flags[i])) own = (average){own.sum + gain, own.n + 1};
    }
    *gains = own;
    return CREDAL_OK;
}

/* A flag whose ratio is no higher than that of an earlier eligible one cannot win. */
credal_status credal_flag_contenders(grower *g, double least_gain)
{
    const count_pair *counts = counts_in_frame(g, g->frames.size - 1);
    const size_t first = top_frame(g)->first_flag;
    double highest = 0;
    for (size_t i = 0; i < g->flags.size - first; i++) {
        const int32_t column = g->flags.items[first + i];
        const double gain = g->doubles.items[i];
        if (!(gain >= least_gain) || gain <= 0) continue;
        const double ratio = flag_ratio(g, counts[column], gain);
        if (ratio <= highest) continue;
        if (!RESERVE_MORE(g->candidates, 1)) return CREDAL_ERR_NO_MEMORY;
        g->candidates.items[g->candidates.size++] = (candidate){column, NONE, NONE, gain, ratio};
        highest = ratio;
    }
    return CREDAL_OK;
}
