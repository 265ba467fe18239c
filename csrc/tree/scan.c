/* The candidate split of one column, from its sorted list: any classes, weights and model. */
#include <string.h>

#include "tree/grower.h"

/* Several lists of up to so many keys fit in the cache together. */
#define SHORT_LIST 4096

static double entropy_of(const grower *g, const double *counts, double weight)
{
    return credal_node_entropy(&g->criterion, g->current_node.integer_weights, g->current_node.n,
                               counts, g->current_node.n_zeros, weight);
}

/* Adds the run of keys that starts at *at to counts, steps past it, and returns its weight. */
CREDAL_INLINE double add_run(const grower *g, const uint32_t *keys, int32_t end, int32_t *at,
                             double *counts)
{
    const node_row *node_rows = g->node_rows;
    const uint32_t row_mask = g->row_mask;
    double weight = 0;
    int32_t i = *at;
    do {
        const node_row *m = &node_rows[keys[i] & row_mask];
        counts[m->class] += m->weight;
        weight += m->weight;
    } while (++i < end && !(keys[i] & KEY_STARTS_RUN));
    *at = i;
    return weight;
}

static double count_keys(const grower *g, const uint32_t *keys, int32_t n, double *counts)
{
    double weight = 0;
    memset(counts, 0, g->current_node.n * sizeof *counts);
    for (int32_t i = 0; i < n; i++) {
        const node_row *m = &g->node_rows[row_of(g, keys[i])];
        counts[m->class] += m->weight;
        weight += m->weight;
    }
    return weight;
}

/* Writes all - part, which rounding must not take below 0, and returns its sum. */
static double subtract(size_t n, const double *all, const double *part, double *rest)
{
    double weight = 0;
    for (size_t k = 0; k < n; k++) weight += rest[k] = greater(all[k] - part[k], 0);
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

/* Sorts out which of the node's rows are known, missing or default in a list's column. Returns
 * false if too little weight has keys for the column ever to be a candidate in this subtree. */
static bool find_known(const grower *g, const list *keys, known_values *known, bool *any_missing)
{
    const credal_data *data = g->tree->data;
    const credal_column *column = &data->columns[keys->column];
    const node_summary *v = &g->current_node;
    const uint32_t *all = g->keys.items + keys->first_key;
    double *counts = class_vector(g, KNOWN), *default_counts = class_vector(g, DEFAULT);
    *known = (known_values){keys->column,   keys->n_keys, all,        NONE, v->counts,
                            default_counts, v->weight,    v->entropy, 0};
    if (column->default_rank == MISSING) {
        *any_missing = keys->n_keys < v->n_rows;
        if (*any_missing) known->weight = count_keys(g, all, keys->n_keys, counts);
    } else {
        if (!at_least(count_keys(g, all, keys->n_keys, default_counts),
                      g->tree->options->min_leaf)) {
            return false;
        }
        subtract(v->n, v->counts, default_counts, default_counts);
        *any_missing = column->has_missing &&
                       rank_at(data, row_of(g, all[keys->n_keys - 1]), keys->column) == MISSING;
        if (*any_missing) {
            while (--known->n_keys > 0 && !(all[known->n_keys] & KEY_STARTS_RUN)) {}
            count_keys(g, all + known->n_keys, keys->n_keys - known->n_keys, counts);
            known->weight = subtract(v->n, v->counts, counts, counts);
        }
        if (keys->n_keys < v->n_rows) {
            known->default_at = column->n_categories > 0 ? 0 : keys_below_default(g, known);
        }
    }
    if (known->n_keys == 0) return false;
    if (*any_missing) {
        known->counts = counts;
        known->entropy = entropy_of(g, counts, known->weight);
    }
    known->least = min_side_weight(g, known->weight);
    return true;
}

/* Adds the next group of equal values to counts, and returns its weight. *default_at turns NONE
 * once the default value has had its turn. */
CREDAL_INLINE double add_group(const grower *g, const known_values *known, int32_t *at,
                               int32_t *default_at, double *counts)
{
    if (*at != *default_at) return add_run(g, known->keys, known->n_keys, at, counts);
    double weight = 0;
    for (size_t k = 0; k < g->current_node.n; k++) {
        counts[k] += known->default_counts[k];
        weight += known->default_counts[k];
    }
    *default_at = NONE;
    return weight;
}

static double cut_gain(const grower *g, const known_values *known, const double *left,
                       double left_weight)
{
    double *right = class_vector(g, RIGHT);
    const double sizes[] = {left_weight, subtract(g->current_node.n, known->counts, left, right)};
    const double entropies[] = {entropy_of(g, left, sizes[0]), entropy_of(g, right, sizes[1])};
    const credal_model model = g->criterion.model;
    const double impurity =
        model.kind == CREDAL_MODEL_IDM
            ? two_way_impurity(model.s, sizes[0], entropies[0], sizes[1], entropies[1])
            : credal_impurity(model, 2, sizes, entropies, 0, g->n_classes);
    return (known->entropy - impurity) * (known->weight / g->current_node.weight);
}

/* Goes through the cuts upwards; one wins if it gains more than EPS over the best so far. */
static credal_status best_cut(const grower *g, const known_values *known, cut *best)
{
    const bool checks_gap = g->tree->options->min_gap > 0;
    double *left = class_vector(g, LEFT), left_weight = 0;
    memset(left, 0, g->current_node.n * sizeof *left);
    *best = (cut){0};
    for (int32_t at = 0, default_at = known->default_at;;) {
        const bool is_default = at == default_at;
        left_weight += add_group(g, known, &at, &default_at, left);
        if (at == known->n_keys && default_at == NONE) break;
        if (!at_least(known->weight - left_weight, known->least)) break;
        if (!at_least(left_weight, known->least)) continue;
        const int32_t below = is_default ? NONE : row_of(g, known->keys[at - 1]);
        const int32_t above = at == default_at ? NONE : row_of(g, known->keys[at]);
        if (checks_gap && !credal_far_enough(g, known->column, below, above)) continue;
        if (++best->n_cuts % 4096 == 0 && credal_cancelled(g->tree->context)) {
            return CREDAL_ERR_CANCELLED;
        }
        const double gain = cut_gain(g, known, left, left_weight);
        if (gain > best->gain + EPS) *best = (cut){best->n_cuts, below, above, gain, left_weight};
    }
    return CREDAL_OK;
}

/* sizes needs room for one more: the weight of the missing rows counts as a branch. */
static double gain_ratio(const grower *g, const known_values *known, bool any_missing, size_t n,
                         double *sizes, size_t n_empty, double gain)
{
    const double weight = g->current_node.weight;
    if (any_missing) sizes[n++] = greater(weight - known->weight, 0);
    const double information = credal_node_entropy(&g->criterion, g->current_node.integer_weights,
                                                   n, sizes, n_empty, weight);
    return ratio_of(gain, information, weight);
}

static void offer_cut(grower *g, const known_values *known, bool any_missing, const cut *best)
{
    if (best->gain == 0) return;
    /* Quinlan's correction: naming one of n cuts costs log n bits. */
    const double bits = g->current_node.integer_weights ? g->criterion.logs.items[best->n_cuts].log
                                                        : log2(best->n_cuts);
    const double gain = best->gain - bits / g->current_node.weight;
    if (gain < EPS) return;
    double sizes[3] = {best->left, greater(known->weight - best->left, 0)};
    const double ratio = gain_ratio(g, known, any_missing, 2, sizes, 0, gain);
    g->candidates.items[g->candidates.size++] =
        (candidate){known->column, best->below, best->above, gain, ratio};
}

static credal_status scan_numbers(grower *g, const known_values *known, bool any_missing)
{
    cut best;
    if (!g->current_node.integer_weights || known->default_at != NONE)
        TRY(best_cut(g, known, &best));
    else if (g->is_tagged) TRY(credal_screen_cuts(g, 1, known, &best));
    else TRY(credal_best_integer_cut(g, known, &best));
    offer_cut(g, known, any_missing, &best);
    return CREDAL_OK;
}

/* Writes the size and entropy of each category that has rows, and returns their number. */
static size_t measure_branches(const grower *g, const known_values *known, double *sizes,
                               double *entropies)
{
    double *counts = class_vector(g, LEFT);
    size_t n = 0;
    for (int32_t at = 0, default_at = known->default_at; at < known->n_keys; n++) {
        memset(counts, 0, g->current_node.n * sizeof *counts);
        sizes[n] = add_group(g, known, &at, &default_at, counts);
        entropies[n] = entropy_of(g, counts, sizes[n]);
    }
    return n;
}

static credal_status scan_categories(grower *g, const known_values *known, bool any_missing)
{
    const size_t n_categories = (size_t)g->tree->data->columns[known->column].n_categories;
    const size_t room = (size_t)known->n_keys + 2;
    if (!RESERVE(g->branch_sizes, room) || !RESERVE(g->branch_entropies, room)) {
        return CREDAL_ERR_NO_MEMORY;
    }
    double *sizes = g->branch_sizes.items, *entropies = g->branch_entropies.items;
    const bool is_integer = g->current_node.integer_weights && known->default_at == NONE;
    const size_t n =
        (is_integer ? credal_integer_branches : measure_branches)(g, known, sizes, entropies);
    size_t n_large = 0;
    for (size_t i = 0; i < n; i++) n_large += at_least(sizes[i], g->tree->options->min_leaf);
    if (n_large >= 2) {
        const size_t n_empty = n_categories - n;
        const double impurity =
            credal_impurity(g->criterion.model, n, sizes, entropies, n_empty, g->n_classes);
        const double gain = (known->entropy - impurity) * (known->weight / g->current_node.weight);
        const double ratio = gain_ratio(g, known, any_missing, n, sizes, n_empty, gain);
        g->candidates.items[g->candidates.size++] =
            (candidate){known->column, NONE, NONE, gain, ratio};
    }
    return CREDAL_OK;
}

static credal_status scan_list(grower *g, list *keys)
{
    known_values known;
    bool any_missing;
    const size_t n_before = g->candidates.size;
    if (find_known(g, keys, &known, &any_missing)) {
        if (g->tree->data->columns[keys->column].n_categories == 0) {
            return scan_numbers(g, &known, any_missing);
        }
        TRY(scan_categories(g, &known, any_missing));
    }
    /* Branches only get lighter further down. */
    if (g->candidates.size == n_before) keys->n_keys = 0;
    return CREDAL_OK;
}

static credal_status screen_together(grower *g, size_t n, const known_values *known)
{
    cut best[SCREENED_TOGETHER];
    if (n > 0) TRY(credal_screen_cuts(g, n, known, best));
    for (size_t i = 0; i < n; i++) offer_cut(g, &known[i], false, &best[i]);
    return CREDAL_OK;
}

credal_status credal_scan_lists(grower *g, size_t n, list *lists)
{
    const node_summary *v = &g->current_node;
    const bool are_screened = g->is_tagged && v->integer_weights && v->n_rows <= SHORT_LIST;
    const double least = min_side_weight(g, v->weight);
    known_values waiting[SCREENED_TOGETHER];
    size_t n_waiting = 0;
    if (!RESERVE_MORE(g->candidates, n)) return CREDAL_ERR_NO_MEMORY;
    for (list *keys = lists; keys < lists + n; keys++) {
        const credal_column *column = &g->tree->data->columns[keys->column];
        if (credal_cancelled(g->tree->context)) return CREDAL_ERR_CANCELLED;
        if (are_screened && keys->n_keys == v->n_rows && column->n_categories == 0 &&
            column->default_rank == MISSING) {
            waiting[n_waiting++] =
                (known_values){keys->column, v->n_rows,  g->keys.items + keys->first_key,
                               NONE,         v->counts,  NULL,
                               v->weight,    v->entropy, least};
            if (n_waiting < SCREENED_TOGETHER) continue;
            TRY(screen_together(g, n_waiting, waiting));
            n_waiting = 0;
        } else if (keys->n_keys > 0) {
            TRY(scan_list(g, keys));
        }
    }
    return screen_together(g, n_waiting, waiting);
}
