/* Sorting the cells of a column. */
#ifndef CREDAL_TREE_SORT_H
#define CREDAL_TREE_SORT_H

#include "credal.h"

typedef struct {
    double value;
    int32_t row;
    uint32_t place; /* the sort's own, and afterwards the caller's */
} cell;

/* A stable sort of n finite values from cells, which it overwrites, into sorted. O(n log n) at
 * worst. */
void credal_sort_cells(size_t n, cell *cells, cell *sorted);

#endif
