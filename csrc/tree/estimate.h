/* C4.5's pessimistic estimate of a leaf's errors. */
#ifndef CREDAL_TREE_ESTIMATE_H
#define CREDAL_TREE_ESTIMATE_H

#include "tree/entropy.h"

#define N_REMEMBERED 32

typedef struct {
    double confidence, z;
    double remembered[N_REMEMBERED][N_REMEMBERED]; /* by integer weight and errors; 0: not yet */
} error_estimator;

void credal_estimator_init(double confidence, error_estimator *estimator);

/* weight times the upper confidence limit of the error rate. */
double credal_estimate_errors(error_estimator *estimator, double weight, double errors);

/* The weight outside the largest class. */
static inline double errors_of(size_t n_classes, const double *counts, double weight)
{
    double largest = 0;
    for (size_t k = 0; k < n_classes; k++) largest = greater(largest, counts[k]);
    return greater(weight - largest, 0);
}

static inline double leaf_estimate(error_estimator *estimator, size_t n_classes,
                                   const double *counts, double weight)
{
    return credal_estimate_errors(estimator, weight, errors_of(n_classes, counts, weight));
}

#endif
