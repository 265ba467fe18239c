/* Two-valued columns in a tree with two classes and whole weights.
 *
 * A flag's split is settled by two counts: the weight by class of the rows with its unusual value.
 * Only a frame's smaller part is counted, from those rows' entries; the larger gets the rest. */
#include "tree/grower.h"

static flag_count *counts_in_frame(const grower *g, size_t level)
{
    return g->flag_counts.items + level * (size_t)g->tree->data->n_columns;
}

/* Adds a node's rows to counts, or with a sign of -1 takes them out. Entries of other columns are
 * counted too: that is quicker than skipping them, and nothing reads the result. */
static void tally(const tree *t, int32_t index, int32_t sign, flag_count *counts)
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

/* The largest whole weight that is not enough for a bound. */
static uint32_t too_light(double bound) { return (uint32_t)clamp(bound - EPS, 0, INT32_MAX); }

static uint32_t size_of(flag_count count) { return count.by_class[0] + count.by_class[1]; }

static bool may_be_cut(const tree *t, const credal_column *column)
{
    if (column->n_categories > 0) return true;
    const double *values = t->data->values + column->first_value;
    return values[0] + t->options->min_gap < values[1];
}

credal_status credal_root_flags(grower *g)
{
    const credal_data *data = g->tree->data;
    if (!RESERVE(g->flags, data->n_columns) || !RESERVE(g->flag_counts, data->n_columns)) {
        return CREDAL_ERR_NO_MEMORY;
    }
    for (int32_t c = 0; c < data->n_columns; c++) {
        const credal_column *column = &data->columns[c];
        g->flag_counts.items[c] = (flag_count){{0, 0}};
        g->flags.items[g->flags.size] = c;
        g->flags.size += column->is_flag && (g->allowed == NULL || g->allowed[c]) &&
                         may_be_cut(g->tree, column);
    }
    g->counts_flags = g->flags.size > 0;
    if (g->counts_flags) tally(g->tree, 0, 1, g->flag_counts.items);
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
    flag_count *staying = counts_in_frame(g, level - 1), *counts = counts_in_frame(g, level);
    const int32_t *flags = g->flags.items + first;
    for (size_t i = 0; i < n; i++) counts[flags[i]] = (flag_count){{0, 0}};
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
CREDAL_INLINE double flag_gain(const grower *g, int32_t column, flag_count count)
{
    const focus *v = &g->node;
    const bool is_numeric = g->tree->data->columns[column].n_categories == 0;
    const double least = is_numeric ? least_side(g, v->weight) : g->tree->options->min_leaf;
    const double size = size_of(count), rest = v->weight - size;
    if (!at_least(lesser(size, rest), least) || size == 0 || rest == 0) return NAN;
    const uint32_t zeros = count.by_class[0], ones = count.by_class[1];
    const double rest_entropy =
        pair_entropy(&g->rule, (uint32_t)v->counts[0] - zeros, (uint32_t)v->counts[1] - ones);
    const double gain = v->entropy - two_way_impurity(g->rule.model.s, size,
                                                      pair_entropy(&g->rule, zeros, ones), rest,
                                                      rest_entropy);
    return is_numeric && gain <= EPS ? NAN : gain;
}

CREDAL_INLINE double flag_ratio(const grower *g, flag_count count, double gain)
{
    const uint32_t size = size_of(count), weight = (uint32_t)g->node.weight;
    return ratio_of(gain, pair_entropy(&g->rule, size, weight - size), weight);
}

bool credal_flag_candidate(const grower *g, int32_t column, candidate *found)
{
    const flag_count count = counts_in_frame(g, g->frames.size - 1)[column];
    const double gain = flag_gain(g, column, count);
    if (isnan(gain)) return false;
    *found = (candidate){column, NONE, NONE, gain, flag_ratio(g, count, gain)};
    return true;
}

credal_status credal_flag_gains(grower *g, double *sum, size_t *n_averaged)
{
    const flag_count *counts = counts_in_frame(g, g->frames.size - 1);
    const size_t first = top_frame(g)->first_flag;
    const uint32_t light = too_light(g->tree->options->min_leaf), weight = (uint32_t)g->node.weight;
    int32_t *flags = g->flags.items + first;
    size_t n = 0;
    for (size_t i = 0; i < g->flags.size - first; i++) {
        const uint32_t size = size_of(counts[flags[n] = flags[i]]);
        n += (size > light) & (weight - size > light);
    }
    g->flags.size = first + n;
    if (!RESERVE(g->doubles, n)) return CREDAL_ERR_NO_MEMORY;
    for (size_t i = 0; i < n; i++) {
        const double gain = g->doubles.items[i] = flag_gain(g, flags[i], counts[flags[i]]);
        if (!isnan(gain) && is_averaged(g, flags[i])) {
            *sum += gain;
            ++*n_averaged;
        }
    }
    return CREDAL_OK;
}

/* A flag whose ratio is no higher than that of an earlier eligible one cannot win. */
credal_status credal_flag_contenders(grower *g, double least_gain)
{
    const flag_count *counts = counts_in_frame(g, g->frames.size - 1);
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
