/* Reading a credal_matrix. */
#ifndef CREDAL_TREE_MATRIX_H
#define CREDAL_TREE_MATRIX_H

#include <stdbool.h>

#include "credal.h"

static inline bool is_sparse(const credal_matrix *x) { return x->row_starts != NULL; }

static inline double absent_value(const credal_matrix *x, int32_t column)
{
    return x->absent != NULL ? x->absent[column] : 0;
}

/* Whether a sparse row lies within the arrays, with valid columns in ascending order. */
static inline bool is_valid_row(const credal_matrix *x, int32_t row)
{
    const int64_t begin = x->row_starts[row], end = x->row_starts[row + 1];
    if (begin < 0 || end < begin || end > x->n_entries) return false;
    int32_t previous = -1;
    for (int64_t i = begin; i < end; previous = x->columns[i++]) {
        if (x->columns[i] <= previous) return false;
    }
    return previous < x->n_columns;
}

/* Where a column is among a sparse row's entries, or -1. */
static inline int64_t find_entry(const int64_t *row_starts, const int32_t *columns, int32_t row,
                                 int32_t column)
{
    int64_t low = row_starts[row], length = row_starts[row + 1] - low;
    while (length > 1) {
        const int64_t half = length / 2;
        low += columns[low + half] <= column ? half : 0;
        length -= half;
    }
    return length == 1 && columns[low] == column ? low : -1;
}

static inline double value_at(const credal_matrix *x, int32_t row, int32_t column)
{
    if (!is_sparse(x)) return x->values[row * x->row_stride + column * x->column_stride];
    const int64_t entry = find_entry(x->row_starts, x->columns, row, column);
    return entry < 0 ? absent_value(x, column) : x->values[entry];
}

#endif
