/* The split criterion, from tables where the counts are whole numbers.
 *
 * With T(x) = x log x, the IDM gives (N + s) H* = T(N + s) - sum of T(count after pouring s). */
#ifndef CREDAL_TREE_CRITERION_H
#define CREDAL_TREE_CRITERION_H

#include "support/buffer.h"
#include "support/cpu.h"
#include "tree/entropy.h"

typedef struct {
    double plain;   /* T(n) */
    double poured;  /* T(n + s) */
    double inverse; /* 1 / (n + s) */
    double log;     /* log n */
} tabulated;

typedef struct {
    credal_model model;
    BUFFER(tabulated) table;
} criterion;

/* Whether the model can use the table. For a large s its differences would cancel. */
static inline bool can_tabulate(credal_model model)
{
    return model.kind == CREDAL_MODEL_IDM && model.s <= 1e3;
}

credal_status credal_tabulate(criterion *rule, size_t largest_count);

/* H* of two whole counts. */
CREDAL_INLINE double pair_entropy(const criterion *rule, uint32_t a, uint32_t b)
{
    const tabulated *t = rule->table.items;
    const uint32_t low = a < b ? a : b, high = a < b ? b : a;
    const double apart = (t[a + b].poured - t[low].poured - t[high].plain) * t[a + b].inverse;
    return (double)(high - low) < rule->model.s ? 1 : apart;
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

/* What H* needs to know of some whole counts, gathered in one pass. */
typedef struct {
    double sum; /* of T(count) */
    size_t n_zeros;
    int32_t lowest, next_lowest;
} count_summary;

static inline count_summary summary_of_zeros(size_t n_zeros)
{
    return (count_summary){0, n_zeros, INT32_MAX, INT32_MAX};
}

CREDAL_INLINE void summarise(const criterion *rule, int32_t count, count_summary *counts)
{
    const int32_t larger = count > counts->lowest ? count : counts->lowest;
    counts->sum += rule->table.items[count].plain;
    counts->n_zeros += count == 0;
    counts->next_lowest = larger < counts->next_lowest ? larger : counts->next_lowest;
    counts->lowest = count < counts->lowest ? count : counts->lowest;
}

/* Mostly s spreads over the zeros without reaching 1, or lands on one lowest count. Then this sets
 * *entropy to H*, and otherwise it returns false. */
CREDAL_INLINE bool tabulated_entropy(const criterion *rule, count_summary counts, int32_t total,
                                     double *entropy)
{
    const tabulated *t = rule->table.items;
    const double s = rule->model.s;
    if ((double)(int64_t)counts.n_zeros >= s) {
        counts.sum += t[0].poured - s * t[counts.n_zeros].log;
    } else if (counts.n_zeros == 0 && counts.lowest + s <= counts.next_lowest) {
        counts.sum += t[counts.lowest].poured - t[counts.lowest].plain;
    } else {
        return false;
    }
    *entropy = (t[total].poured - counts.sum) * t[total].inverse;
    return true;
}

/* H* of n counts that sum to total, and n_zeros more of 0. */
double credal_node_entropy(const criterion *rule, bool whole, size_t n, const double *counts,
                           size_t n_zeros, double total);

#endif
