/* The values behind a numeric cut. */
#include "tree/grower.h"

static int32_t rank_beside_cut(const credal_data *data, int32_t column, int32_t row)
{
    return row == NONE ? (int32_t)data->columns[column].default_rank : rank_at(data, row, column);
}

bool credal_far_enough(const grower *g, int32_t column, int32_t below, int32_t above)
{
    const credal_data *data = g->tree->data;
    const double *values = data->values + data->columns[column].first_value;
    return values[rank_beside_cut(data, column, below)] + g->tree->options->min_gap <
           values[rank_beside_cut(data, column, above)];
}

/* The highest rank, from `low` up to but not including `high`, whose value is not past the middle.
 */
static int32_t rank_at_middle(const double *values, int32_t low, int32_t high)
{
    const double a = values[low], b = values[high];
    const double middle = isfinite(a + b) ? (a + b) / 2 : a / 2 + b / 2;
    if (middle >= b) return low;
    while (high - low > 1) {
        const int32_t rank = low + (high - low) / 2;
        if (values[rank] <= middle) low = rank;
        else high = rank;
    }
    return low;
}

static bool tree_has_default_value(const grower *g, const credal_column *column)
{
    const uint32_t *keys = g->tree->data->keys + column->first_key;
    int32_t n_others = 0;
    for (int64_t i = 0; i < column->n_keys; i++) n_others += g->in_tree[key_row(keys[i])];
    return n_others < g->tree->nodes.items[0].n_samples;
}

/* C4.5's threshold is a value that occurs: the largest among the tree's rows that is not past the
 * middle of the cut. The prepared data may hold rows that the tree does not. */
int32_t credal_cut_rank(const grower *g, const candidate *split)
{
    const credal_data *data = g->tree->data;
    const credal_column *column = &data->columns[split->column];
    if (column->is_binary) return 0;
    if (split->below == NONE && split->above == NONE) return ALL_KNOWN;
    const int32_t low = rank_beside_cut(data, split->column, split->below);
    const int32_t high = rank_beside_cut(data, split->column, split->above);
    const int32_t limit = rank_at_middle(data->values + column->first_value, low, high);
    if (limit == low || g->tree->nodes.items[0].n_samples == data->n_rows) return limit;

    const uint32_t *keys = data->keys + column->first_key;
    int64_t end = 0; /* of the keys up to the limit */
    int64_t beyond = column->n_keys;
    if (column->default_rank == MISSING) { /* then every rank has a key */
        end = limit + 1;
        beyond -= column->n_values - end;
    }
    while (end < beyond) {
        const int64_t middle = end + (beyond - end) / 2;
        const int32_t rank = rank_at(data, key_row(keys[middle]), split->column);
        if (rank != MISSING && rank <= limit) end = middle + 1;
        else beyond = middle;
    }
    while (end > 0 && !g->in_tree[key_row(keys[end - 1])]) end--;
    const int32_t rank = end > 0 ? rank_at(data, key_row(keys[end - 1]), split->column) : MISSING;
    const bool default_is_nearer = rank < column->default_rank && column->default_rank <= limit;
    return default_is_nearer && tree_has_default_value(g, column) ? (int32_t)column->default_rank
                                                                  : rank;
}
