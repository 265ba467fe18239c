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
 * where C = diag(p) - p p' is the covariance of a residual. Rows with a missing value take no part.
 */
#include <string.h>

#include "tree/grower.h"

/* The standard deviations of U that are put down to chance. */
#define DEVIATIONS 3

typedef struct {
    size_t n;                /* classes */
    const double *p;         /* their frequencies */
    double squares;          /* of those, summed */
    double agreement, pairs; /* U, and the double sum in its variance */

    /* Sums over the rows of the branch at hand. */
    double *counts, weight, own, second_powers, fourth_powers;
} agreement_sums;

CREDAL_INLINE void add_row(const node_row *row, agreement_sums *a)
{
    const double square = row->weight * row->weight;
    a->counts[row->class] += row->weight;
    a->weight += row->weight;
    a->own += square * (1 - 2 * a->p[row->class] + a->squares);
    a->second_powers += square;
    a->fourth_powers += square * square;
}

CREDAL_INLINE void end_branch(agreement_sums *a)
{
    double all = 0;
    for (size_t k = 0; k < a->n; k++) {
        const double residual = a->counts[k] - a->weight * a->p[k];
        all += residual * residual;
        a->counts[k] = 0;
    }
    a->agreement += (all - a->own) / a->weight;
    a->pairs += (a->second_powers * a->second_powers - a->fourth_powers) / (a->weight * a->weight);
    a->weight = a->own = a->second_powers = a->fourth_powers = 0;
}

bool credal_beats_chance(const grower *g, const known_values *known)
{
    const node_summary *v = &g->current_node;
    double *p = class_vector(g, RIGHT), cubes = 0;
    agreement_sums a = {.n = v->n, .p = p, .counts = class_vector(g, LEFT)};
    memset(a.counts, 0, a.n * sizeof *a.counts);
    for (size_t k = 0; k < a.n; k++) {
        p[k] = known->counts[k] / known->weight;
        a.squares += p[k] * p[k];
        cubes += p[k] * p[k] * p[k];
    }
    for (int32_t at = 0; at < known->n_keys;) {
        do add_row(&g->node_rows[row_of(g, known->keys[at])], &a);
        while (++at < known->n_keys && !(known->keys[at] & KEY_STARTS_RUN));
        end_branch(&a);
    }
    if (known->default_at != NONE) { /* a sparse column's common value, whose rows have no keys */
        const credal_data *data = g->tree->data;
        const int64_t default_rank = data->columns[known->column].default_rank;
        for (const sample *s = v->samples; s < v->samples + v->n_rows; s++) {
            if (rank_at(data, s->row, known->column) == default_rank)
                add_row(&g->node_rows[s->row], &a);
        }
        end_branch(&a);
    }
    const double variance = 2 * (a.squares - 2 * cubes + a.squares * a.squares) * a.pairs;
    return a.agreement > DEVIATIONS * sqrt(greater(variance, 0)) + EPS;
}
