/* Rows are worked on a tile at a time, stored by columns, so that loops run across the rows. */
#ifndef CREDAL_COPULA_TILE_H
#define CREDAL_COPULA_TILE_H

#include "support/cpu.h"

enum { TILE_ROWS = 64 };

typedef double tile_column[TILE_ROWS];

#define EACH_ROW(i, rows) _Pragma("omp simd") for (size_t i = 0; i < (rows); i++)

CREDAL_INLINE size_t rows_in_tile(size_t start, size_t n)
{
    return n - start < TILE_ROWS ? n - start : TILE_ROWS;
}

CREDAL_INLINE void load_tile(size_t rows, size_t d, const double *matrix, tile_column *tile)
{
    for (size_t j = 0; j < d; j++)
        for (size_t i = 0; i < rows; i++) tile[j][i] = matrix[i * d + j];
}

#endif
