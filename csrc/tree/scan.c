/* The candidate split of each column, from its sorted list. This sorts out the missing values,
 * picks the scan that goes through the keys, and turns its result into a gain and a gain ratio. */
#include <string.h>

#include "tree/grower.h"

/* Several lists of up to so many keys fit in the cache together. */
#define SHORT_LIST 4096

static double count_keys(const grower *g, const uint32_t *keys, int32_t n, double *counts)
{
    double weight = 0;
    if (g->is_tagged && g->current_node.integer_weights) {
        uint32_t size = 0, ones = 0;
        for (int32_t i = 0; i < n; i++) {
            size += tag_weight(keys[i]);
            ones += keys[i] & TAG_CLASS << TAG_SHIFT ? tag_weight(keys[i]) : 0;
        }
        counts[0] = size - ones;
        counts[1] = ones;
        return size;
    }
    memset(counts, 0, g->current_node.n * sizeof *counts);
    for (int32_t i = 0; i < n; i++) {
        const node_row *m = &g->node_rows[row_of(g, keys[i])];
        counts[m->class] += m->weight;
        weight += m->weight;
    }
    return weight;
}

static int32_t keys_below_default(const grower *g, const known_values *known)
{
    const credal_data *data = g->tree->data;
    const int64_t default_rank = data->columns[known->column].default_rank;
    int32_t low = 0, high = default_rank == 0 ? 0 : known->n_keys;
    while (low < high) {
        const int32_t middle = low + (high - low) / 2;
        if (rank_at(data, row_of(g, known->keys[middle]), known->column) < default_rank)
            low = middle + 1;
        else high = middle;
    }
    return low;
}

/* A list that has a key for each of the node's rows. */
static known_values all_known(const grower *g, const list *keys)
{
    const node_summary *v = &g->current_node;
    return (known_values){.column = keys->column,
                          .n_keys = keys->n_keys,
                          .keys = g->keys.items + keys->first_key,
                          .default_at = NONE,
                          .counts = v->counts,
                          .weight = v->weight,
                          .entropy = v->entropy,
                          .least = min_side_weight(g, v->weight)};
}

/* Sorts out which of the node's rows are known, missing or default in a list's column. Returns
 * false if too little weight has keys for the column ever to be a candidate in this subtree. */
static bool find_known(const grower *g, const list *keys, known_values *known)
{
    const credal_data *data = g->tree->data;
    const credal_column *column = &data->columns[keys->column];
    const node_summary *v = &g->current_node;
    const bool learns_missing = g->tree->options->learns_missing;
    double *counts = class_vector(g, KNOWN), *missing = class_vector(g, UNKNOWN), weight = 0;
    *known = all_known(g, keys);
    const uint32_t *all = known->keys;
    if (column->default_rank == MISSING) {
        known->any_missing = keys->n_keys < v->n_rows;
        if (known->any_missing) weight = count_keys(g, all, keys->n_keys, counts);
    } else {
        double *default_counts = class_vector(g, DEFAULT);
        const double with_keys = count_keys(g, all, keys->n_keys, default_counts);
        if (!at_least(with_keys, g->tree->options->min_leaf)) return false;
        subtract(v->n, v->counts, default_counts, default_counts);
        known->default_counts = default_counts;
        known->any_missing = column->has_missing && rank_at(data, row_of(g, all[keys->n_keys - 1]),
                                                            keys->column) == MISSING;
        if (known->any_missing) {
            while (--known->n_keys > 0 && !(all[known->n_keys] & KEY_STARTS_RUN)) {}
            count_keys(g, all + known->n_keys, keys->n_keys - known->n_keys, counts);
            weight = subtract(v->n, v->counts, counts, counts);
        }
        if (keys->n_keys < v->n_rows) {
            known->default_at = column->n_categories > 0 ? 0 : keys_below_default(g, known);
        }
        if (known->n_keys == 0 && (known->default_at == NONE || !learns_missing)) return false;
    }
    if (known->any_missing && learns_missing) {
        known->missing_counts = missing;
        known->after = subtract(v->n, v->counts, counts, missing);
    } else if (known->any_missing) {
        known->counts = counts;
        known->weight = weight;
        known->entropy = entropy_in_node(g, counts, weight);
        known->least = min_side_weight(g, weight);
    }
    return true;
}

/* sizes needs room for one more: the weight of missing rows that fork counts as a branch. */
static double gain_ratio(const grower *g, const known_values *known, size_t n, double *sizes,
                         size_t n_empty, double gain)
{
    const double weight = g->current_node.weight;
    if (known->any_missing && known->missing_counts == NULL)
        sizes[n++] = greater(weight - known->weight, 0);
    const double information = credal_node_entropy(&g->criterion, g->current_node.integer_weights,
                                                   n, sizes, n_empty, weight);
    return ratio_of(gain, information, weight);
}

static void offer_cut(grower *g, const known_values *known, const cut *best, int32_t missing_branch)
{
    if (best->gain == 0) return;
    /* Quinlan's correction: naming one of n cuts costs log n bits. */
    const double bits = g->current_node.integer_weights ? g->criterion.logs.items[best->n_cuts].log
                                                        : log2(best->n_cuts);
    const double gain = best->gain - bits / g->current_node.weight;
    if (gain < EPS) return;
    double sizes[3] = {best->left, greater(known->weight - best->left, 0)};
    const double ratio = gain_ratio(g, known, 2, sizes, 0, gain);
    g->candidates.items[g->candidates.size++] =
        (candidate){known->column, best->below, best->above, missing_branch, gain, ratio};
}

/* The best cut of each of n orders of one column's rows. */
static credal_status best_cuts(grower *g, size_t n, const known_values *known, cut *best)
{
    const bool is_integer = g->current_node.integer_weights && known->default_at == NONE;
    if (is_integer && g->is_tagged) return credal_screen_cuts(g, n, known, best);
    for (size_t i = 0; i < n; i++) {
        if (credal_fits_single_precision(g)) TRY(credal_best_two_class_cut(g, &known[i], &best[i]));
        else if (is_integer) TRY(credal_best_integer_cut(g, &known[i], &best[i]));
        else TRY(credal_best_cut(g, &known[i], &best[i]));
    }
    return CREDAL_OK;
}

/* The missing rows are tried alone, then above every cut, then below every cut. */
static credal_status scan_with_missing(grower *g, const known_values *known)
{
    known_values orders[2] = {*known, *known};
    orders[1].before = known->after;
    orders[1].after = 0;
    cut cuts[2], best = {0, NONE, NONE, 0, known->weight - known->after};
    TRY(best_cuts(g, 2, orders, cuts));
    if (at_least(lesser(best.left, known->after), known->least)) {
        const double gain = credal_cut_gain(g, known, known->missing_counts, known->after);
        best.n_cuts = 1;
        best.gain = gain > EPS ? gain : 0;
    }
    /* A threshold is paid for once, on whichever side the missing rows are. */
    const int32_t n_cuts = (int32_t)greater(best.n_cuts, greater(cuts[0].n_cuts, cuts[1].n_cuts));
    if (cuts[0].gain > best.gain + EPS) best = cuts[0];
    const bool goes_below = cuts[1].gain > best.gain + EPS;
    if (goes_below) best = cuts[1];
    best.n_cuts = n_cuts;
    offer_cut(g, known, &best, !goes_below);
    return CREDAL_OK;
}

static credal_status scan_numbers(grower *g, const known_values *known)
{
    if (known->missing_counts != NULL) return scan_with_missing(g, known);
    cut best;
    TRY(best_cuts(g, 1, known, &best));
    offer_cut(g, known, &best, MISSING);
    return CREDAL_OK;
}

static bool has_two_large(const grower *g, size_t n, const double *sizes)
{
    size_t n_large = 0;
    for (size_t i = 0; i < n; i++) n_large += at_least(sizes[i], g->tree->options->min_leaf);
    return n_large >= 2;
}

static credal_status scan_categories(grower *g, list *keys, const known_values *known)
{
    const credal_tree_options *options = g->tree->options;
    const int64_t n_categories = g->tree->data->columns[known->column].n_categories;
    const size_t room = (size_t)known->n_keys + 2;
    if (!RESERVE(g->branch_sizes, room) || !RESERVE(g->branch_entropies, room)) {
        return CREDAL_ERR_NO_MEMORY;
    }
    double *sizes = g->branch_sizes.items, *entropies = g->branch_entropies.items;
    const bool is_integer = g->current_node.integer_weights && known->default_at == NONE;
    size_t n = (is_integer ? credal_integer_branches : credal_branches)(g, known, sizes, entropies);
    const size_t n_empty = (size_t)n_categories - n;
    int32_t missing_branch = MISSING;
    if (known->missing_counts != NULL) {
        sizes[n] = known->after;
        entropies[n++] = entropy_in_node(g, known->missing_counts, known->after);
        missing_branch = (int32_t)n_categories;
    }
    if (!has_two_large(g, n, sizes)) {
        keys->n_keys = 0; /* branches only get lighter further down */
        return CREDAL_OK;
    }
    if (known->missing_counts != NULL) {
        /* The missing rows keep a branch of their own only if it saves what a threshold would cost.
         */
        const joined_branch joined = credal_join_missing(g, known, entropies);
        if (joined.added_bits < known->after * entropies[n - 1] + log2(known->weight) + EPS) {
            sizes[joined.place] += sizes[--n];
            entropies[joined.place] = joined.entropy;
            missing_branch = joined.category;
            if (!has_two_large(g, n, sizes)) return CREDAL_OK;
        }
    }
    const double impurity =
        credal_impurity(g->criterion.model, n, sizes, entropies, n_empty, g->n_classes);
    const double gain = (known->entropy - impurity) * (known->weight / g->current_node.weight);
    const bool is_tested =
        options->max_untested_categories > 0 && n_categories > options->max_untested_categories;
    if (is_tested && (gain < EPS || !credal_beats_chance(g, known))) return CREDAL_OK;
    const double ratio = gain_ratio(g, known, n, sizes, n_empty, gain);
    g->candidates.items[g->candidates.size++] =
        (candidate){known->column, NONE, NONE, missing_branch, gain, ratio};
    return CREDAL_OK;
}

static void fill_node_rows(grower *g)
{
    const node_summary v = g->current_node;
    const int32_t *classes = g->tree->classes;
    for (const sample *s = v.samples; s < v.samples + v.n_rows; s++) {
        g->node_rows[s->row] = (node_row){s->weight, v.integer_weights ? (int32_t)s->weight : 0,
                                          g->class_places[classes[s->row]]};
    }
    g->current_node.has_node_rows = true;
}

/* Whether a column's scan finds all that it needs in the tags of its keys. */
static bool is_screened(const grower *g, const credal_column *column)
{
    return g->is_tagged && g->current_node.integer_weights && column->n_categories == 0 &&
           column->default_rank == MISSING;
}

static credal_status scan_list(grower *g, list *keys)
{
    const credal_column *column = &g->tree->data->columns[keys->column];
    if (!g->current_node.has_node_rows && !is_screened(g, column)) fill_node_rows(g);
    known_values known;
    if (!find_known(g, keys, &known)) {
        keys->n_keys = 0;
        return CREDAL_OK;
    }
    return column->n_categories == 0 ? scan_numbers(g, &known) : scan_categories(g, keys, &known);
}

static credal_status screen_together(grower *g, size_t n, const known_values *known)
{
    cut best[SCREENED_TOGETHER];
    if (n > 0) TRY(credal_screen_cuts(g, n, known, best));
    for (size_t i = 0; i < n; i++) {
        if (best[i].gain > 0) offer_cut(g, &known[i], &best[i], MISSING);
    }
    return CREDAL_OK;
}

credal_status credal_scan_lists(grower *g, size_t n, list *lists)
{
    const node_summary *v = &g->current_node;
    known_values waiting[SCREENED_TOGETHER];
    size_t n_waiting = 0, n_described = 0;
    if (!RESERVE_MORE(g->candidates, n)) return CREDAL_ERR_NO_MEMORY;
    for (list *keys = lists; keys < lists + n; keys++) {
        const credal_column *column = &g->tree->data->columns[keys->column];
        if (credal_cancelled(g->tree->context)) return CREDAL_ERR_CANCELLED;
        if (keys->n_keys == v->n_rows && v->n_rows <= SHORT_LIST && is_screened(g, column)) {
            /* Such lists differ only in their keys. */
            if (n_waiting == n_described) waiting[n_described++] = all_known(g, keys);
            waiting[n_waiting].column = keys->column;
            waiting[n_waiting++].keys = g->keys.items + keys->first_key;
            if (n_waiting < SCREENED_TOGETHER) continue;
            TRY(screen_together(g, n_waiting, waiting));
            n_waiting = 0;
        } else if (keys->n_keys > 0) {
            TRY(scan_list(g, keys));
        }
    }
    return screen_together(g, n_waiting, waiting);
}
