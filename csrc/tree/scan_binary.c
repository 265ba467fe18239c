/* Two-valued columns in a tree with two classes and integer weights.
 *
 * A binary column's split is settled by two counts: the weight by class of the rows with its
 * non-default value. Only a frame's smaller part is counted, from those rows' entries; the larger
 * gets the rest. */
#include <string.h>

#include "tree/grower.h"

/* With fewer binary columns than this, approximate ratios save nothing. Vector loops also read so
 * far ahead. */
#define FEW_COLUMNS 8

static count_pair *counts_in_frame(const grower *g, size_t level)
{
    return g->binary_counts.items + level * (size_t)g->tree->data->n_columns;
}

/* Adds a node's rows to counts, or with a sign of -1 takes them out. Entries of other columns are
 * counted too: that is quicker than skipping them, and nothing reads the result. */
static void count_entries(const tree *t, int32_t index, int32_t sign, count_pair *counts)
{
    const node *v = &t->nodes.items[index];
    const sample *samples = t->samples.items + v->first_sample;
    const int64_t *starts = t->data->row_starts;
    const int32_t *columns = t->data->entry_columns;
    for (int32_t i = 0; i < v->n_samples; i++) {
        const int32_t row = samples[i].row, class = t->classes[row];
        const uint32_t weight = (uint32_t)(sign * (int32_t)samples[i].weight);
        const int32_t *entry = columns + starts[row], *end = columns + starts[row + 1];
        /* Four columns are fetched before any is counted, so that the fetches overlap. */
        for (; end - entry >= 4; entry += 4) {
            const int32_t four[] = {entry[0], entry[1], entry[2], entry[3]};
            for (int j = 0; j < 4; j++) counts[four[j]].by_class[class] += weight;
        }
        for (; entry < end; entry++) counts[*entry].by_class[class] += weight;
    }
}

/* Drops the top frame's binary columns that are too light on a side, as they will be further down.
 */
static void drop_light_columns(grower *g, uint32_t weight)
{
    const count_pair *counts = counts_in_frame(g, g->frames.size - 1);
    const uint32_t light = max_too_light(g->tree->options->min_leaf);
    int32_t *columns = g->binary_columns.items;
    size_t n = top_frame(g)->first_binary;
    for (size_t i = n, end = g->binary_columns.size; i < end; i++) {
        const uint32_t size = size_of(counts[columns[n] = columns[i]]);
        n += (size > light) & (weight - size > light);
    }
    g->binary_columns.size = n;
}

credal_status credal_count_binary_root(grower *g)
{
    const size_t n_columns = (size_t)g->tree->data->n_columns;
    if (!RESERVE(g->binary_columns, n_columns) || !RESERVE(g->binary_counts, n_columns)) {
        return CREDAL_ERR_NO_MEMORY;
    }
    g->binary_columns.size = g->usable.size - g->n_non_binary;
    memcpy(g->binary_columns.items, g->usable.items + g->n_non_binary,
           g->binary_columns.size * sizeof *g->binary_columns.items);
    memset(g->binary_counts.items, 0, n_columns * sizeof *g->binary_counts.items);
    count_entries(g->tree, 0, 1, g->binary_counts.items);
    drop_light_columns(g, (uint32_t)g->tree->nodes.items[0].weight);
    return CREDAL_OK;
}

void credal_subtract_binary_counts(grower *g, int32_t index)
{
    count_entries(g->tree, index, -1, counts_in_frame(g, g->frames.size - 1));
}

credal_status credal_divide_binary_counts(grower *g, const frame *leaving)
{
    const size_t level = g->frames.size - 1, first = g->frames.items[level - 1].first_binary;
    const size_t n = leaving->first_binary - first;
    if (!RESERVE(g->binary_counts, (level + 1) * (size_t)g->tree->data->n_columns) ||
        !RESERVE_MORE(g->binary_columns, n)) {
        return CREDAL_ERR_NO_MEMORY;
    }
    count_pair *staying = counts_in_frame(g, level - 1), *counts = counts_in_frame(g, level);
    const int32_t *columns = g->binary_columns.items + first;
    for (size_t i = 0; i < n; i++) counts[columns[i]] = (count_pair){{0, 0}};
    for (size_t i = leaving->first_open; i < g->open.size; i++) {
        count_entries(g->tree, g->open.items[i], 1, counts);
    }
    const uint32_t light = max_too_light(g->tree->options->min_leaf);
    size_t size = g->binary_columns.size;
    for (size_t i = 0; i < n; i++) {
        const int32_t column = columns[i];
        staying[column].by_class[0] -= counts[column].by_class[0];
        staying[column].by_class[1] -= counts[column].by_class[1];
        g->binary_columns.items[size] = column;
        size += size_of(counts[column]) > light;
    }
    g->binary_columns.size = size;
    return CREDAL_OK;
}

/* The binary column's gain, or NaN if it is no candidate. */
CREDAL_INLINE double binary_gain(const grower *g, int32_t column, count_pair count)
{
    const node_summary *v = &g->current_node;
    const bool is_numeric = g->tree->data->columns[column].n_categories == 0;
    const double least = is_numeric ? min_side_weight(g, v->weight) : g->tree->options->min_leaf;
    if (!at_least(lesser(size_of(count), v->weight - size_of(count)), least)) return NAN;
    const double gain = v->entropy - pair_impurity(g, v->counts, count);
    return is_numeric && gain <= EPS ? NAN : gain;
}

CREDAL_INLINE double binary_ratio(const grower *g, count_pair count, double gain)
{
    const uint32_t size = size_of(count), weight = (uint32_t)g->current_node.weight;
    return ratio_of(gain, pair_entropy(&g->criterion, size, weight - size), weight);
}

bool credal_binary_candidate(const grower *g, int32_t column, candidate *found)
{
    const count_pair count = counts_in_frame(g, g->frames.size - 1)[column];
    const double gain = binary_gain(g, column, count);
    if (isnan(gain)) return false;
    *found = (candidate){column, NONE, NONE, MISSING, gain, binary_ratio(g, count, gain)};
    return true;
}

/* Adds to the candidates every binary column whose ratio is positive and within 2 EPS of the binary
 * columns' highest, and to the average such gains as make it an upper bound. *is_done is false
 * where approximate ratios cannot tell that. */
credal_status credal_leading_binary_columns(grower *g, average *at_most, bool *is_done)
{
    *is_done = false;
#if CREDAL_HAS_AVX2
    const size_t first = top_frame(g)->first_binary, n = g->binary_columns.size - first;
    const bool are_numeric = g->n_numeric_binary > 0;
    const bool are_alike = are_numeric ? g->n_numeric_binary == g->usable.size - g->n_non_binary
                                       : g->many_categories >= 2;
    if (g->tree->context->cpu != CREDAL_CPU_AVX2 || n < FEW_COLUMNS || !are_alike) return CREDAL_OK;
    if (!RESERVE_MORE(g->binary_columns, FEW_COLUMNS) ||
        !RESERVE(g->ratio_bounds, n + FEW_COLUMNS) || !RESERVE(g->leaders, n) ||
        !RESERVE_MORE(g->candidates, n)) {
        return CREDAL_ERR_NO_MEMORY;
    }
    memset(g->binary_columns.items + g->binary_columns.size, 0,
           FEW_COLUMNS * sizeof *g->binary_columns.items);
    const node_summary *v = &g->current_node;
    const double least = are_numeric ? min_side_weight(g, v->weight) : g->tree->options->min_leaf;
    /* Only a numeric binary column that gains something is a candidate. Leaving out those in doubt
     * can raise the average, or else it is below the slack and lets any gain pass. */
    const binary_splits splits = {approx_node_of(g->criterion.model.s, v->counts),
                                  (float)v->entropy,
                                  (float)max_too_light(least) + 1,
                                  are_numeric ? (float)(APPROX_ERROR + EPS) : -RULED_OUT,
                                  n,
                                  g->binary_columns.items + first,
                                  counts_in_frame(g, g->frames.size - 1)};
    const binary_summary summary = credal_approx_binary_ratios(&splits, g->ratio_bounds.items);
    const float limit = (float)greater(summary.ratio - 4 * EPS, 0);
    const size_t n_leading =
        credal_select_ratios(n, g->ratio_bounds.items, limit, g->leaders.items);
    count_pair previous = {{0, 0}};
    for (size_t i = 0; i < n_leading; i++) {
        const int32_t column = splits.columns[g->leaders.items[i]];
        /* Many binary columns tie with the same counts, and only the first of them can win. */
        if (memcmp(&splits.counts[column], &previous, sizeof previous) == 0) continue;
        previous = splits.counts[column];
        candidate *found = &g->candidates.items[g->candidates.size];
        g->candidates.size += credal_binary_candidate(g, column, found);
    }
    at_most->sum += summary.sum + APPROX_ERROR * (double)summary.n_counted;
    at_most->n += summary.n_counted;
    *is_done = at_most->n > 0;
    if (8 * summary.n_heavy_enough < 7 * n) drop_light_columns(g, (uint32_t)v->weight);
#else
    (void)g;
    (void)at_most;
#endif
    return CREDAL_OK;
}

credal_status credal_binary_gains(grower *g, average *gains)
{
    drop_light_columns(g, (uint32_t)g->current_node.weight);
    const count_pair *counts = counts_in_frame(g, g->frames.size - 1);
    const size_t first = top_frame(g)->first_binary, n = g->binary_columns.size - first;
    const int32_t *columns = g->binary_columns.items + first;
    if (!RESERVE(g->binary_gains, n)) return CREDAL_ERR_NO_MEMORY;
    average own = *gains;
    for (size_t i = 0; i < n; i++) {
        const double gain = g->binary_gains.items[i] =
            binary_gain(g, columns[i], counts[columns[i]]);
        if (!isnan(gain) && is_averaged(g, columns[i])) own = (average){own.sum + gain, own.n + 1};
    }
    *gains = own;
    return CREDAL_OK;
}

/* A binary column whose ratio is no higher than that of an earlier eligible one cannot win. */
credal_status credal_binary_contenders(grower *g, double least_gain)
{
    const count_pair *counts = counts_in_frame(g, g->frames.size - 1);
    const size_t first = top_frame(g)->first_binary;
    double highest = 0;
    for (size_t i = 0; i < g->binary_columns.size - first; i++) {
        const int32_t column = g->binary_columns.items[first + i];
        const double gain = g->binary_gains.items[i];
        if (!(gain >= least_gain) || gain <= 0) continue;
        const double ratio = binary_ratio(g, counts[column], gain);
        if (ratio <= highest) continue;
        if (!RESERVE_MORE(g->candidates, 1)) return CREDAL_ERR_NO_MEMORY;
        g->candidates.items[g->candidates.size++] =
            (candidate){column, NONE, NONE, MISSING, gain, ratio};
        highest = ratio;
    }
    return CREDAL_OK;
}
