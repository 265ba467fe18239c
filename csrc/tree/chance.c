/* Telling a real dependence on a column of many categories from the one that chance gives it.
 *
 * Row i has the weight w_i and the residual r_i: its class as a unit vector, less the node's class
 * frequencies. A split into branches b of weight W_b lowers the squared error by
 *
 *     sum_b |sum_{i in b} w_i r_i|^2 / W_b.
 *
 * The terms that pair a row with itself are there whatever the column means, and a bootstrap's
 * repeated rows inflate them. The other terms, U, say whether *different* rows of a category agree.
 * If the column is unrelated to the class, U has a mean of about 0 and the variance
 *
 *     2 tr(C^2) sum_b sum_{i != j in b} w_i^2 w_j^2 / W_b^2,
 *
 * where C = diag(p) - p p' is the covariance of a residual. The rows of a sparse column's default
 * value have no keys, and take no part. */
#include <string.h>

#include "tree/grower.h"

/* The standard deviations of U that are put down to chance. */
#define DEVIATIONS 3

bool credal_beats_chance(const grower *g, const known_values *known)
{
    const size_t n = g->current_node.n;
    double *p = class_vector(g, RIGHT), *counts = class_vector(g, LEFT);
    double squares = 0, cubes = 0;
    for (size_t k = 0; k < n; k++) {
        p[k] = known->counts[k] / known->weight;
        squares += p[k] * p[k];
        cubes += p[k] * p[k] * p[k];
    }
    double agreement = 0, pairs = 0;
    for (int32_t at = 0; at < known->n_keys;) {
        double weight = 0, own = 0, second_powers = 0, fourth_powers = 0, all = 0;
        memset(counts, 0, n * sizeof *counts);
        do {
            const node_row *row = &g->node_rows[row_of(g, known->keys[at])];
            const double square = row->weight * row->weight;
            counts[row->class] += row->weight;
            weight += row->weight;
            own += square * (1 - 2 * p[row->class] + squares);
            second_powers += square;
            fourth_powers += square * square;
        } while (++at < known->n_keys && !(known->keys[at] & KEY_STARTS_RUN));
        for (size_t k = 0; k < n; k++) {
            all += (counts[k] - weight * p[k]) * (counts[k] - weight * p[k]);
        }
        agreement += (all - own) / weight;
        pairs += (second_powers * second_powers - fourth_powers) / (weight * weight);
    }
    const double variance = 2 * (squares - 2 * cubes + squares * squares) * pairs;
    return agreement > DEVIATIONS * sqrt(greater(variance, 0)) + EPS;
}
