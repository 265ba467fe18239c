/* Sorting the cells of a column. */
#ifndef CREDAL_TREE_SORT_H
#define CREDAL_TREE_SORT_H

#include "credal.h"

typedef struct {
    double value;
    int32_t row;
    uint32_t bucket; /* the sort's own */
} cell;

#define MAX_SORT_BUCKETS 65536

/* A stable sort of n finite values from cells into sorted, in O(n log n) at worst. It overwrites
 * cells, and needs room for min(2n, MAX_SORT_BUCKETS) + 2 counters. */
void credal_sort_cells(size_t n, cell *cells, uint32_t *counters, cell *sorted);

/* The same for values that are codes below n_codes, with n_codes + 1 counters. */
void credal_sort_codes(size_t n, size_t n_codes, cell *cells, uint32_t *counters, cell *sorted);

#endif
