/* Reading a matrix one column at a time, as its default value and the cells that differ from it. */
#ifndef CREDAL_TREE_COLUMNS_H
#define CREDAL_TREE_COLUMNS_H

#include "tree/matrix.h"
#include "tree/sort.h"

typedef struct {
    const credal_matrix *x;
    int64_t *starts; /* a sparse matrix by column */
    int32_t *rows;
    double *values;
    double *full; /* one sparse column, written out */
} column_reader;

/* The reader must be freed even after a failure. */
credal_status credal_reader_init(const credal_matrix *x, column_reader *reader);
void credal_reader_free(column_reader *reader);

/* A guess at the value that most of the column's rows have, or NaN. It affects speed only. */
double credal_default_value(const column_reader *reader, int32_t column);

/* Writes the column's cells whose value is not `default_value`, by row, and returns their number.
 * There must be room for one more cell than there are rows. */
size_t credal_read_column(const column_reader *reader, int32_t column, double default_value,
                          cell *cells);

#endif
