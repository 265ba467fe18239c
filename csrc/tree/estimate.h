/* C4.5's pessimistic estimate of a leaf's errors. */
#ifndef CREDAL_TREE_ESTIMATE_H
#define CREDAL_TREE_ESTIMATE_H

#define N_REMEMBERED 32

typedef struct {
    double confidence, z;
    double remembered[N_REMEMBERED][N_REMEMBERED]; /* by whole weight and errors; 0: not yet */
} error_estimator;

void credal_estimator_init(double confidence, error_estimator *estimator);

/* weight times the upper confidence limit of the error rate. */
double credal_estimate_errors(error_estimator *estimator, double weight, double errors);

#endif
