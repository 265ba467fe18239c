/* The cuts and categories of a list, from the definition: any classes, weights and model. */
#include <string.h>

#include "tree/grower.h"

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

double credal_cut_gain(const grower *g, const known_values *known, const double *left,
                       double left_weight)
{
    double *right = class_vector(g, RIGHT);
    const double sizes[] = {left_weight, subtract(g->current_node.n, known->counts, left, right)};
    const double entropies[] = {entropy_in_node(g, left, sizes[0]),
                                entropy_in_node(g, right, sizes[1])};
    const credal_model model = g->criterion.model;
    const double impurity =
        model.kind == CREDAL_MODEL_IDM
            ? two_way_impurity(model.s, sizes[0], entropies[0], sizes[1], entropies[1])
            : credal_impurity(model, 2, sizes, entropies, 0, g->n_classes);
    return (known->entropy - impurity) * (known->weight / g->current_node.weight);
}

credal_status credal_best_cut(const grower *g, const known_values *known, cut *best)
{
    const bool checks_gap = g->tree->options->min_gap > 0;
    double *left = class_vector(g, LEFT), left_weight = known->before;
    for (size_t k = 0; k < g->current_node.n; k++)
        left[k] = known->before > 0 ? known->missing_counts[k] : 0;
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
        const double gain = credal_cut_gain(g, known, left, left_weight);
        if (gain > best->gain + EPS) *best = (cut){best->n_cuts, below, above, gain, left_weight};
    }
    return CREDAL_OK;
}

size_t credal_branches(const grower *g, const known_values *known, double *sizes, double *entropies)
{
    double *counts = class_vector(g, LEFT);
    size_t n = 0;
    for (int32_t at = 0, default_at = known->default_at; at < known->n_keys || default_at != NONE;
         n++) {
        memset(counts, 0, g->current_node.n * sizeof *counts);
        sizes[n] = add_group(g, known, &at, &default_at, counts);
        entropies[n] = entropy_in_node(g, counts, sizes[n]);
    }
    return n;
}

joined_branch credal_join_missing(const grower *g, const known_values *known,
                                  const double *entropies)
{
    const credal_data *data = g->tree->data;
    double *counts = class_vector(g, LEFT);
    joined_branch best = {.added_bits = INFINITY};
    size_t place = 0;
    for (int32_t at = 0, default_at = known->default_at; at < known->n_keys || default_at != NONE;
         place++) {
        const int32_t category = at == default_at
                                     ? (int32_t)data->columns[known->column].default_rank
                                     : rank_at(data, row_of(g, known->keys[at]), known->column);
        memcpy(counts, known->missing_counts, g->current_node.n * sizeof *counts);
        const double size = add_group(g, known, &at, &default_at, counts);
        const double entropy = entropy_in_node(g, counts, size + known->after);
        const double bits = (size + known->after) * entropy - size * entropies[place];
        /* The default value comes first whatever its code, but a tie goes to the lowest code. */
        if (bits < best.added_bits + (category < best.category ? EPS : -EPS))
            best = (joined_branch){category, place, entropy, bits};
    }
    return best;
}
