/* Largest entropies for the tree builder, which leaves zero counts out of its arrays. */
#ifndef CREDAL_TREE_ENTROPY_H
#define CREDAL_TREE_ENTROPY_H

#include <math.h>
#include <stdbool.h>

#include "credal.h"

/* Weights, gains and ratios closer than this are tied, as in C4.5. */
#define EPS 1e-6

/* Unlike fmin and fmax these ignore NaN, and so compile to one instruction. */
static inline double lesser(double a, double b) { return a < b ? a : b; }
static inline double greater(double a, double b) { return a > b ? a : b; }
static inline double clamp(double x, double low, double high)
{
    return lesser(greater(x, low), high);
}

static inline double x_log_x(double x) { return x > 0 ? x * log2(x) : 0; }

/* H* of n counts and n_zeros further counts of 0. */
double credal_entropy_with_zeros(credal_model model, size_t n, const double *counts,
                                 size_t n_zeros);

/* Sum of p_i H*_i over n branches and n_empty empty ones, where p is the largest-entropy
 * distribution of the branch sizes. */
double credal_impurity(credal_model model, size_t n, const double *sizes, const double *entropies,
                       size_t n_empty, size_t n_classes);

static inline double ratio_of(double gain, double split_information, double weight)
{
    return split_information * weight < EPS ? 0 : gain / split_information;
}

#endif
