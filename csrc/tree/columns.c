#include "tree/columns.h"

#include <math.h>

#include "support/memory.h"

#define SAMPLE_SIZE 48

static bool same(double a, double b) { return a == b || (isnan(a) && isnan(b)); }

credal_status credal_reader_init(const credal_matrix *x, column_reader *reader)
{
    *reader = (column_reader){.x = x};
    if (!is_sparse(x)) return CREDAL_OK;
    for (int32_t row = 0; row < x->n_rows; row++) {
        if (!is_valid_row(x, row)) return CREDAL_ERR_ARGUMENT;
    }
    int64_t *starts = reader->starts = credal_allocate((size_t)x->n_columns + 2, sizeof *starts);
    reader->rows = credal_resize(NULL, (size_t)x->n_entries, sizeof *reader->rows);
    reader->values = credal_resize(NULL, (size_t)x->n_entries, sizeof *reader->values);
    reader->full = credal_resize(NULL, (size_t)x->n_rows, sizeof *reader->full);
    if (!starts || !reader->rows || !reader->values || !reader->full) return CREDAL_ERR_NO_MEMORY;

    /* starts[c + 1] runs from the start of column c to its end. */
    for (int64_t i = x->row_starts[0]; i < x->row_starts[x->n_rows]; i++) {
        starts[(int64_t)x->columns[i] + 2]++;
    }
    for (int64_t c = 2; c <= x->n_columns; c++) starts[c] += starts[c - 1];
    for (int32_t row = 0; row < x->n_rows; row++) {
        for (int64_t i = x->row_starts[row]; i < x->row_starts[row + 1]; i++) {
            const int64_t place = starts[x->columns[i] + 1]++;
            reader->rows[place] = row;
            reader->values[place] = x->values[i];
        }
    }
    return CREDAL_OK;
}

void credal_reader_free(column_reader *reader)
{
    credal_release(reader->starts);
    credal_release(reader->rows);
    credal_release(reader->values);
    credal_release(reader->full);
}

double credal_default_value(const column_reader *reader, int32_t column)
{
    const credal_matrix *x = reader->x;
    if (is_sparse(x) && 2 * (reader->starts[column + 1] - reader->starts[column]) <= x->n_rows) {
        return absent_value(x, column);
    }
    /* Boyer and Moore's majority vote, over evenly spaced rows. */
    double leader = NAN;
    int lead = 0;
    for (int64_t row = 0; row < x->n_rows; row += x->n_rows / SAMPLE_SIZE + 1) {
        const double value = value_at(x, (int32_t)row, column);
        if (lead == 0) leader = value;
        lead += same(value, leader) ? 1 : -1;
    }
    /* Without a majority no value is worth leaving out, and the column need be read only once. */
    lead = 0;
    for (int64_t row = 0; row < x->n_rows; row += x->n_rows / SAMPLE_SIZE + 1) {
        lead += same(value_at(x, (int32_t)row, column), leader) ? 1 : -1;
    }
    return lead >= 0 ? leader : NAN;
}

static size_t non_default_cells(int64_t n, const double *values, int64_t stride,
                                const int32_t *rows, double default_value, cell *cells)
{
    size_t n_cells = 0;
    for (int64_t i = 0; i < n; i++) {
        const double value = values[i * stride];
        cells[n_cells].value = value;
        cells[n_cells].row = rows != NULL ? rows[i] : (int32_t)i;
        n_cells += (size_t)(isnan(default_value) ? !isnan(value) : value != default_value);
    }
    return n_cells;
}

size_t credal_read_column(const column_reader *reader, int32_t column, double default_value,
                          cell *cells)
{
    const credal_matrix *x = reader->x;
    if (!is_sparse(x)) {
        const double *values = x->values + column * x->column_stride;
        return non_default_cells(x->n_rows, values, x->row_stride, NULL, default_value, cells);
    }
    const int64_t begin = reader->starts[column], end = reader->starts[column + 1];
    const double absent = absent_value(x, column);
    if (same(default_value, absent)) {
        return non_default_cells(end - begin, reader->values + begin, 1, reader->rows + begin,
                                 default_value, cells);
    }
    for (int32_t row = 0; row < x->n_rows; row++) reader->full[row] = absent;
    for (int64_t i = begin; i < end; i++) reader->full[reader->rows[i]] = reader->values[i];
    return non_default_cells(x->n_rows, reader->full, 1, NULL, default_value, cells);
}
