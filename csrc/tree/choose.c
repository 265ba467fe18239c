/* Choosing a node's split: the best gain ratio among the candidates of at least average gain. */
#include <stdlib.h>

#include "tree/grower.h"

#define AVERAGE_SLACK 0.001
#define BINARY_COLUMN (-2) /* in g->list_of_column: the column has counts instead of a list */

/* Describes the node in g->current_node, with only the classes that it has. */
static void summarise_node(grower *g, int32_t index)
{
    const tree *t = g->tree;
    const node *v = &t->nodes.items[index];
    const double *counts = counts_of(t, index);
    size_t n = 0;
    for (size_t k = 0; k < t->n_classes; k++) {
        g->class_places[k] = (uint32_t)n;
        g->class_vectors[n] = counts[k];
        n += counts[k] > 0;
    }
    const size_t n_zeros = g->n_classes - n;
    const double entropy = credal_node_entropy(&g->criterion, v->integer_weights, n,
                                               g->class_vectors, n_zeros, v->weight);
    g->current_node = (node_summary){t->samples.items + v->first_sample,
                                     v->n_samples,
                                     v->integer_weights,
                                     false,
                                     n,
                                     n_zeros,
                                     v->weight,
                                     entropy,
                                     g->class_vectors};
}

static average average_gain(const grower *g)
{
    average gains = {0, 0};
    for (size_t i = 0; i < g->candidates.size; i++) {
        const candidate *offer = &g->candidates.items[i];
        if (is_averaged(g, offer->column)) gains = (average){gains.sum + offer->gain, gains.n + 1};
    }
    return gains;
}

static double least_eligible_gain(average gains)
{
    return gains.n > 0 ? gains.sum / (double)gains.n - AVERAGE_SLACK : INFINITY;
}

/* The winner, from no more than the candidates within 2 EPS of the highest ratio and a gain that is
 * surely eligible. If the leaders stand clear of the rest, the first of them wins. Returns false if
 * they do not, or if that one's eligibility is in doubt. */
static bool clear_winner(const grower *g, double eligible_gain, const candidate **best)
{
    const candidate *begin = g->candidates.items, *end = begin + g->candidates.size, *first = NULL;
    double highest = 0;
    for (const candidate *c = begin; c < end; c++) highest = greater(highest, c->ratio);
    if (highest <= 2 * EPS) return highest <= EPS;
    for (const candidate *c = begin; c < end; c++) {
        if (c->ratio < highest - 2 * EPS) continue;
        if (c->ratio < highest - EPS / 2) return false;
        if (first == NULL || c->column < first->column) first = c;
    }
    *best = first;
    return first->gain >= eligible_gain;
}

static int by_column(const void *a, const void *b)
{
    return ((const candidate *)a)->column - ((const candidate *)b)->column;
}

/* In column order, an eligible candidate wins if its ratio is more than EPS above the best so far.
 */
static const candidate *winner(grower *g, double least_gain)
{
    candidate *candidates = g->candidates.items;
    for (size_t i = 1; i < g->candidates.size; i++) {
        if (candidates[i - 1].column < candidates[i].column) continue;
        qsort(candidates, g->candidates.size, sizeof *candidates, by_column);
        break;
    }
    const candidate *best = NULL;
    for (size_t i = 0; i < g->candidates.size; i++) {
        const bool is_better = candidates[i].ratio > (best != NULL ? best->ratio : 0) + EPS;
        if (is_better && candidates[i].gain >= least_gain) best = &candidates[i];
    }
    return best;
}

/* Appends the candidate of a column, which is binary or has a list, if it has one. */
static credal_status try_column(grower *g, int32_t column, int32_t position)
{
    if (position != BINARY_COLUMN) {
        return credal_scan_lists(g, 1,
                                 &g->lists.items[top_frame(g)->first_list + (size_t)position]);
    }
    if (!RESERVE_MORE(g->candidates, 1)) return CREDAL_ERR_NO_MEMORY;
    candidate *found = &g->candidates.items[g->candidates.size];
    g->candidates.size += credal_binary_candidate(g, column, found);
    return CREDAL_OK;
}

static credal_status best_of_all(grower *g, const candidate **best)
{
    const size_t first = top_frame(g)->first_list;
    TRY(credal_scan_lists(g, g->lists.size - first, g->lists.items + first));
    average gains = average_gain(g);
    if (g->counts_binary) {
        const size_t n_listed = g->candidates.size;
        average at_most = gains;
        bool is_done;
        TRY(credal_leading_binary_columns(g, &at_most, &is_done));
        if (is_done && clear_winner(g, least_eligible_gain(at_most), best)) return CREDAL_OK;
        g->candidates.size = n_listed;
        TRY(credal_binary_gains(g, &gains));
    }
    const double least_gain = least_eligible_gain(gains);
    if (g->counts_binary) TRY(credal_binary_contenders(g, least_gain));
    *best = winner(g, least_gain);
    return CREDAL_OK;
}

static void index_lists(grower *g, bool is_on)
{
    const frame *top = top_frame(g);
    for (size_t i = top->first_list; i < g->lists.size; i++) {
        g->list_of_column[g->lists.items[i].column] = is_on ? (int32_t)(i - top->first_list) : NONE;
    }
    for (size_t i = top->first_binary; i < g->binary_columns.size; i++) {
        g->list_of_column[g->binary_columns.items[i]] = is_on ? BINARY_COLUMN : NONE;
    }
}

/* Step i of a Fisher-Yates shuffle of the columns. Taking a step again undoes it. */
static int32_t shuffle_step(grower *g, uint64_t seed, int32_t i)
{
    const uint64_t n_left = (uint64_t)(g->tree->data->n_columns - i);
    const int32_t j = i + (int32_t)((mix_bits(seed + (uint64_t)i) >> 32) * n_left >> 32);
    const int32_t drawn = g->column_order[j];
    g->column_order[j] = g->column_order[i];
    return g->column_order[i] = drawn;
}

/* Draws max_features columns, and then more for as long as none wins. The draws follow from the
 * node's seed alone, so they do not depend on how the data are held. */
static credal_status best_of_drawn(grower *g, uint64_t seed, const candidate **best)
{
    int32_t n_steps = 0, n_drawn = 0;
    bool has_new_candidate = false; /* a candidate that could win has come since the last look */
    index_lists(g, true);
    while (*best == NULL && n_steps < g->tree->data->n_columns) {
        const int32_t column = shuffle_step(g, seed, n_steps++);
        const size_t n_before = g->candidates.size;
        n_drawn += g->allowed == NULL || g->allowed[column];
        if (g->list_of_column[column] != NONE)
            TRY(try_column(g, column, g->list_of_column[column]));
        has_new_candidate |=
            g->candidates.size > n_before && g->candidates.items[n_before].ratio > EPS;
        const bool is_last = n_steps == g->tree->data->n_columns;
        if (is_last || (has_new_candidate && n_drawn >= g->tree->options->max_features)) {
            *best = winner(g, least_eligible_gain(average_gain(g)));
            has_new_candidate = false;
        }
    }
    while (n_steps > 0) shuffle_step(g, seed, --n_steps);
    index_lists(g, false);
    return CREDAL_OK;
}

credal_status credal_choose_split(grower *g, int32_t index)
{
    node *v = &g->tree->nodes.items[index];
    const candidate *best = NULL;
    summarise_node(g, index);
    g->candidates.size = 0;
    TRY(g->tree->options->max_features > 0 ? best_of_drawn(g, v->seed, &best)
                                           : best_of_all(g, &best));
    if (best == NULL) return CREDAL_OK;
    const credal_column *column = &g->tree->data->columns[best->column];
    const int32_t n_categories = (int32_t)column->n_categories;
    v->column = best->column;
    v->cut = n_categories > 0 ? NONE : credal_cut_rank(g, best);
    v->n_children = n_categories > 0 ? n_categories : 2;
    v->missing_branch = best->missing_branch;
    if (n_categories == 0 || !column->has_missing || !g->tree->options->learns_missing)
        return CREDAL_OK;
    /* Even if no row here is missing, subtree raising may send some, and they must not fork. */
    if (v->missing_branch == MISSING) v->missing_branch = n_categories;
    v->n_children += v->missing_branch == n_categories;
    return CREDAL_OK;
}
