/* The split criterion, from tabulated logarithms where the counts are integers.
 *
 * With T(x) = x log x, the IDM gives (N + s) H* = T(N + s) - sum of T(count after pouring s),
 * where s is poured on the lowest counts as water fills the lowest ground. */
#ifndef CREDAL_TREE_CRITERION_H
#define CREDAL_TREE_CRITERION_H

#include "support/buffer.h"
#include "support/cpu.h"
#include "tree/entropy.h"

typedef struct {
    double n_log_n; /* T(n) */
    double with_s;  /* T(n + s) */
    double inverse; /* 1 / (n + s) */
    double log;     /* log n */
} log_entry;

typedef struct {
    credal_model model;
    BUFFER(log_entry) logs; /* indexed by n */
} split_criterion;

/* Whether the model can use them. For a large s their differences would cancel. */
static inline bool can_tabulate(credal_model model)
{
    return model.kind == CREDAL_MODEL_IDM && model.s <= 1e3;
}

credal_status credal_tabulate(split_criterion *criterion, size_t largest_count);

/* H* of two integer counts. */
CREDAL_INLINE double pair_entropy(const split_criterion *criterion, uint32_t a, uint32_t b)
{
    const log_entry *t = criterion->logs.items;
    const uint32_t low = a < b ? a : b, high = a < b ? b : a;
    const double apart = (t[a + b].with_s - t[low].with_s - t[high].n_log_n) * t[a + b].inverse;
    return (double)(high - low) < criterion->model.s ? 1 : apart;
}

/* The IDM's impurity of two branches, from their sizes and entropies. */
CREDAL_INLINE double two_way_impurity(double s, double left, double left_entropy, double right,
                                      double right_entropy)
{
    const double mass = left + right + s, half = mass / 2;
    return (clamp(half, left, left + s) * left_entropy +
            clamp(half, right, right + s) * right_entropy) /
           mass;
}

/* What H* needs to know of some integer counts, gathered in one pass. */
typedef struct {
    double sum; /* of T(count) */
    size_t n_zeros;
    int32_t lowest, next_lowest;
} count_summary;

static inline count_summary summary_of_zeros(size_t n_zeros)
{
    return (count_summary){0, n_zeros, INT32_MAX, INT32_MAX};
}

CREDAL_INLINE void summarise(const split_criterion *criterion, int32_t count, count_summary *counts)
{
    const int32_t larger = count > counts->lowest ? count : counts->lowest;
    counts->sum += criterion->logs.items[count].n_log_n;
    counts->n_zeros += count == 0;
    counts->next_lowest = larger < counts->next_lowest ? larger : counts->next_lowest;
    counts->lowest = count < counts->lowest ? count : counts->lowest;
}

/* Mostly s spreads over the zeros without reaching 1, or lands on one lowest count. Then this sets
 * *entropy to H*, and otherwise it returns false. */
CREDAL_INLINE bool tabulated_entropy(const split_criterion *criterion, count_summary counts,
                                     int32_t total, double *entropy)
{
    const log_entry *t = criterion->logs.items;
    const double s = criterion->model.s;
    if ((double)(int64_t)counts.n_zeros >= s) {
        counts.sum += t[0].with_s - s * t[counts.n_zeros].log;
    } else if (counts.n_zeros == 0 && counts.lowest + s <= counts.next_lowest) {
        counts.sum += t[counts.lowest].with_s - t[counts.lowest].n_log_n;
    } else {
        return false;
    }
    *entropy = (t[total].with_s - counts.sum) * t[total].inverse;
    return true;
}

/* H* of n counts that sum to total, and n_zeros more of 0. */
double credal_node_entropy(const split_criterion *criterion, bool integer_weights, size_t n,
                           const double *counts, size_t n_zeros, double total);

#endif
