/* Reading prepared data. */
#ifndef CREDAL_TREE_DATA_H
#define CREDAL_TREE_DATA_H

#include "support/cpu.h"
#include "tree/matrix.h"

#define MISSING (-1) /* as a rank, and as a branch */

/* Marks a key whose rank differs from that of the key before it. */
#define KEY_STARTS_RUN UINT32_C(0x80000000)

static inline int32_t key_row(uint32_t key) { return (int32_t)(key & ~KEY_STARTS_RUN); }

/* Vector loops may read this many keys past the end of any array of keys. */
#define KEY_SLACK 32

static inline size_t binary_words_per_row(const credal_data *data)
{
    return ((size_t)data->n_columns + 63) / 64;
}

CREDAL_INLINE int32_t rank_at(const credal_data *data, int32_t row, int32_t column)
{
    const credal_column *c = &data->columns[column];
    if (c->first_rank >= 0) return data->ranks[c->first_rank + row];
    if (c->is_binary && data->n_binary_words > 0) {
        const uint64_t *words = data->binary_bits + (size_t)row * binary_words_per_row(data);
        return (int32_t)(c->default_rank ^ (int64_t)(words[column >> 6] >> (column & 63) & 1));
    }
    const int64_t entry = find_entry(data->row_starts, data->entry_columns, row, column);
    return entry < 0 ? (int32_t)c->default_rank : data->entry_ranks[entry];
}

#endif
