/* Sorting and ranking every column once.
 *
 * A column keeps a key for each row that lacks its default value. In a binary column, or one in
 * which one value fills 7/8 of the rows, that value is the default; in any other it is "missing".
 */
#include <math.h>
#include <string.h>

#include "support/buffer.h"
#include "tree/columns.h"
#include "tree/data.h"

#define SPARSE_SHARE 8 /* a sparse column has keys for at most one row in so many */
#define SMALL 256      /* integers below this are sorted by counting */
#define AMPLE_CELLS (UINT32_C(1) << 21) /* room that is reserved before it is needed */

typedef struct {
    credal_data *data;
    column_reader reader;
    cell *cells, *sorted;
    BUFFER(double) values;
    BUFFER(uint32_t) keys;
    BUFFER(int32_t) ranks;
    BUFFER(int32_t) sparse_ranks; /* of the keys of the columns that have no dense ranks */
} preparation;

static bool is_allowed(double value, int64_t n_categories)
{
    if (n_categories == 0 || isnan(value)) return !isinf(value);
    return value >= 0 && value < (double)n_categories && value == (double)(int32_t)value;
}

/* Whether a column with these cells beside its default value has two possible ranks. */
static bool is_binary(const credal_column *column, double default_value, size_t n,
                      const cell *cells)
{
    if (n == 0 || isnan(default_value) ||
        (column->n_categories != 0 && column->n_categories != 2)) {
        return false;
    }
    for (size_t i = 0; i < n; i++) {
        if (cells[i].value != cells[0].value) return false;
    }
    return true;
}

/* Reads a column into p->cells, and settles its default value. */
static double read_column(preparation *p, int32_t index)
{
    credal_column *column = &p->data->columns[index];
    double default_value = credal_default_value(&p->reader, index);
    size_t n = credal_read_column(&p->reader, index, default_value, p->cells);
    column->is_binary = is_binary(column, default_value, n, p->cells);
    if (!column->is_binary && !isnan(default_value) && n * SPARSE_SHARE > (size_t)p->data->n_rows) {
        default_value = NAN;
        n = credal_read_column(&p->reader, index, NAN, p->cells);
    }
    column->n_keys = (int64_t)n;
    return default_value;
}

/* Adds a column that has a small integer in every row by counting alone, as most categorical
 * ones do. For any other it returns false, and has added nothing. */
static bool add_small_numbers(preparation *p, credal_column *column)
{
    const size_t n = (size_t)column->n_keys;
    const bool is_numeric = column->n_categories == 0;
    const double limit =
        is_numeric || column->n_categories > SMALL ? SMALL : (double)column->n_categories;
    uint32_t next[SMALL] = {0};
    for (cell *c = p->cells; c < p->cells + n; c++) {
        if (!(c->value >= 0 && c->value < limit) || c->value != (int32_t)c->value) return false;
        next[c->place = (uint32_t)(int32_t)c->value]++;
    }
    int32_t rank_of[SMALL];
    column->first_value = (int64_t)p->values.size;
    for (uint32_t number = 0, start = 0; number < SMALL; number++) {
        const uint32_t count = next[number];
        rank_of[number] = (int32_t)(is_numeric ? column->n_values : number);
        if (is_numeric && count > 0)
            p->values.items[column->first_value + column->n_values++] = number;
        next[number] = start;
        start += count;
    }
    uint32_t *keys = p->keys.items + p->keys.size;
    int32_t *ranks = p->ranks.items + p->ranks.size;
    for (uint32_t row = 0; row < n; row++) {
        keys[next[p->cells[row].place]++] = row;
        ranks[row] = rank_of[p->cells[row].place];
    }
    keys[0] |= KEY_STARTS_RUN;
    for (size_t number = 0; next[number] < n; number++) keys[next[number]] |= KEY_STARTS_RUN;
    p->values.size += (size_t)column->n_values;
    return true;
}

/* Sorts p->cells into p->sorted, missing ones last. */
static credal_status sort_column(preparation *p, credal_column *column, double default_value,
                                 size_t *n_known)
{
    const size_t n = (size_t)column->n_keys;
    if (!is_allowed(default_value, column->n_categories)) return CREDAL_ERR_ARGUMENT;
    size_t n_missing = 0;
    for (size_t i = 0; i < n; i++) {
        if (!is_allowed(p->cells[i].value, column->n_categories)) return CREDAL_ERR_ARGUMENT;
        if (isnan(p->cells[i].value)) p->sorted[n - ++n_missing] = p->cells[i];
        else if (n_missing > 0) p->cells[i - n_missing] = p->cells[i];
    }
    *n_known = n - n_missing;
    if (column->is_binary) memcpy(p->sorted, p->cells, n * sizeof *p->cells);
    else credal_sort_cells(*n_known, p->cells, p->sorted);
    column->has_missing = isnan(default_value) ? n < (size_t)p->data->n_rows : n_missing > 0;
    return CREDAL_OK;
}

/* Appends the distinct values of a numeric column, and gives each sorted cell its rank. */
static void rank_numbers(preparation *p, credal_column *column, double default_value,
                         size_t n_known)
{
    double *values = p->values.items + p->values.size;
    uint32_t n_values = 0;
    double previous = -INFINITY;
    for (size_t i = 0; i <= n_known; i++) {
        const double value = i < n_known ? p->sorted[i].value : INFINITY;
        if (previous < default_value && default_value < value) {
            column->default_rank = n_values;
            values[n_values++] = default_value + 0.0; /* adding 0 turns -0 into 0 */
        }
        if (i == n_known) break;
        values[n_values] = value + 0.0;
        n_values += value != previous;
        p->sorted[i].place = n_values - 1;
        previous = value;
    }
    column->first_value = (int64_t)p->values.size;
    column->n_values = n_values;
    p->values.size += n_values;
}

/* Adds any column by sorting it. */
static credal_status add_sorted(preparation *p, credal_column *column, double default_value)
{
    const size_t n_rows = (size_t)p->data->n_rows, n = (size_t)column->n_keys;
    size_t n_known;
    TRY(sort_column(p, column, default_value, &n_known));
    if (column->n_categories == 0) {
        rank_numbers(p, column, default_value, n_known);
    } else {
        if (!isnan(default_value)) column->default_rank = (int64_t)default_value;
        for (size_t i = 0; i < n_known; i++) p->sorted[i].place = (uint32_t)p->sorted[i].value;
    }

    const bool has_dense_ranks = column->first_rank >= 0;
    uint32_t *keys = p->keys.items + p->keys.size;
    int32_t *ranks = has_dense_ranks ? p->ranks.items + p->ranks.size
                                     : p->sparse_ranks.items + p->sparse_ranks.size;
    if (has_dense_ranks && n < n_rows) {
        for (size_t row = 0; row < n_rows; row++) ranks[row] = MISSING;
    }
    int32_t previous = MISSING - 1;
    for (size_t i = 0; i < n; i++) {
        const int32_t rank = i < n_known ? (int32_t)p->sorted[i].place : MISSING;
        keys[i] = (uint32_t)p->sorted[i].row | (rank != previous ? KEY_STARTS_RUN : 0);
        ranks[has_dense_ranks ? (size_t)p->sorted[i].row : i] = previous = rank;
    }
    return CREDAL_OK;
}

static credal_status add_column(preparation *p, int32_t index)
{
    credal_column *column = &p->data->columns[index];
    const double default_value = read_column(p, index);
    const size_t n_rows = (size_t)p->data->n_rows, n = (size_t)column->n_keys;
    const bool has_dense_ranks = !column->is_binary && n * SPARSE_SHARE > n_rows;
    if (!RESERVE_MORE(p->values, n + 2) || !RESERVE_MORE(p->keys, n + KEY_SLACK) ||
        !(has_dense_ranks ? RESERVE_MORE(p->ranks, n_rows) : RESERVE_MORE(p->sparse_ranks, n))) {
        return CREDAL_ERR_NO_MEMORY;
    }
    column->default_rank = MISSING;
    column->first_key = (int64_t)p->keys.size;
    column->first_rank = has_dense_ranks ? (int64_t)p->ranks.size : -1;
    const bool is_complete = has_dense_ranks && n == n_rows;
    if (!is_complete || !add_small_numbers(p, column)) TRY(add_sorted(p, column, default_value));
    p->keys.size += n;
    if (has_dense_ranks) p->ranks.size += n_rows;
    else p->sparse_ranks.size += n;
    return CREDAL_OK;
}

/* Lists the keys of the columns without dense ranks again, by row. */
static credal_status index_by_row(const preparation *p)
{
    credal_data *data = p->data;
    const size_t n_rows = (size_t)data->n_rows, n_entries = p->sparse_ranks.size;
    /* Bits are quicker to look up, and worth their room unless the data are large and very thin. */
    const size_t n_words = n_rows * binary_words_per_row(data);
    const bool has_words = n_entries > 0 && n_words <= 2 * n_entries + (1u << 20);
    data->n_entries = (int64_t)n_entries;
    data->n_binary_words = has_words ? (int64_t)n_words : 0;
    int64_t *starts = data->row_starts = credal_allocate(n_rows + 2, sizeof *starts);
    data->entry_columns = credal_resize(NULL, n_entries, sizeof *data->entry_columns);
    data->entry_ranks = credal_resize(NULL, n_entries, sizeof *data->entry_ranks);
    data->binary_bits = credal_allocate((size_t)data->n_binary_words, sizeof *data->binary_bits);
    if (!starts || !data->entry_columns || !data->entry_ranks || !data->binary_bits) {
        return CREDAL_ERR_NO_MEMORY;
    }

    for (int32_t c = 0; c < data->n_columns; c++) {
        const credal_column *column = &data->columns[c];
        for (int64_t i = 0; column->first_rank < 0 && i < column->n_keys; i++) {
            starts[(size_t)key_row(p->keys.items[column->first_key + i]) + 2]++;
        }
    }
    for (size_t row = 2; row <= n_rows; row++) starts[row] += starts[row - 1];
    size_t n_placed = 0;
    for (int32_t c = 0; c < data->n_columns; c++) {
        const credal_column *column = &data->columns[c];
        for (int64_t i = 0; column->first_rank < 0 && i < column->n_keys; i++) {
            const size_t row = (size_t)key_row(p->keys.items[column->first_key + i]);
            const int64_t place = starts[row + 1]++;
            data->entry_columns[place] = c;
            data->entry_ranks[place] = p->sparse_ranks.items[n_placed++];
            if (has_words && column->is_binary) {
                data->binary_bits[row * binary_words_per_row(data) + (size_t)(c >> 6)] |=
                    UINT64_C(1) << (c & 63);
            }
        }
    }
    return CREDAL_OK;
}

static credal_status prepare_columns(const credal_context *context, const credal_matrix *x,
                                     const int32_t *n_categories, preparation *p)
{
    const size_t n_rows = (size_t)x->n_rows, n_columns = (size_t)x->n_columns;
    TRY(credal_reader_init(x, &p->reader));
    p->data->columns = credal_allocate(n_columns, sizeof *p->data->columns);
    p->cells = credal_resize(NULL, n_rows + 1, sizeof *p->cells);
    p->sorted = credal_resize(NULL, n_rows, sizeof *p->sorted);
    /* Pages that are never touched cost nothing, whereas growing a block may copy it. */
    const size_t n_cells = is_sparse(x) ? (size_t)x->n_entries : n_rows * n_columns;
    const size_t room = (n_cells < AMPLE_CELLS ? n_cells : AMPLE_CELLS) + n_rows + KEY_SLACK;
    if (!p->data->columns || !p->cells || !p->sorted || !RESERVE(p->values, room) ||
        !RESERVE(p->keys, room) || !RESERVE(p->ranks, room)) {
        return CREDAL_ERR_NO_MEMORY;
    }
    for (int32_t column = 0; column < x->n_columns; column++) {
        if (credal_cancelled(context)) return CREDAL_ERR_CANCELLED;
        if (n_categories[column] < 0) return CREDAL_ERR_ARGUMENT;
        p->data->columns[column].n_categories = n_categories[column];
        TRY(add_column(p, column));
    }
    memset(p->keys.items + p->keys.size, 0, KEY_SLACK * sizeof *p->keys.items);
    return index_by_row(p);
}

credal_status credal_prepare(const credal_context *context, const credal_matrix *x,
                             const int32_t *n_categories, credal_data *data)
{
    *data = (credal_data){.n_rows = x->n_rows, .n_columns = x->n_columns};
    if (x->n_rows < 1 || x->n_columns < 0) return CREDAL_ERR_ARGUMENT;
    preparation p = {.data = data};
    const credal_status status = prepare_columns(context, x, n_categories, &p);
    data->values = p.values.items;
    data->n_values = (int64_t)p.values.size;
    data->keys = p.keys.items;
    data->n_keys = (int64_t)p.keys.size + KEY_SLACK;
    data->ranks = p.ranks.items;
    data->n_ranks = (int64_t)p.ranks.size;

    credal_reader_free(&p.reader);
    credal_release(p.cells);
    credal_release(p.sorted);
    credal_release(p.sparse_ranks.items);
    if (status != CREDAL_OK) credal_data_free(data);
    return status;
}

void credal_data_free(credal_data *data)
{
    credal_release(data->columns);
    credal_release(data->values);
    credal_release(data->keys);
    credal_release(data->ranks);
    credal_release(data->row_starts);
    credal_release(data->entry_columns);
    credal_release(data->entry_ranks);
    credal_release(data->binary_bits);
    *data = (credal_data){0};
}

void credal_free(void *array) { credal_release(array); }
