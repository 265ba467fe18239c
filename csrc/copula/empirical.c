/* The empirical copula at the sample's own points: for each row, how many rows are at or below it
 * in every column.
 *
 * Two columns take one sweep with a Fenwick tree, in O(n log n). More take O(n^2 d) operations on
 * single bits, hundreds at a time: the rows at or below a rank form a set, and each count is the
 * size of an intersection. */
#include <string.h>

#include "support/bits.h"
#include "support/cpu.h"
#include "support/memory.h"

enum { WORDS = 16, SET_SIZE = 32 * WORDS, ROWS_BETWEEN_POLLS = 1 << 16, NO_ROW = -1 };

typedef struct {
    uint32_t words[WORDS];
} row_set;

static credal_status count_in_two_columns(const credal_context *context, size_t n,
                                          const int32_t *ranks, int32_t *counts)
{
    credal_status status = CREDAL_ERR_NO_MEMORY;
    const int32_t *a = ranks, *b = ranks + n;
    /* The rows of rank r in column a are head[r], next[head[r]], and so on. */
    int32_t *head = credal_allocate(n + 1, sizeof *head), *next = credal_allocate(n, sizeof *next);
    int32_t *tree = credal_allocate(n + 1, sizeof *tree);

    if (head == NULL || next == NULL || tree == NULL) goto done;
    for (size_t r = 0; r <= n; r++) head[r] = NO_ROW;
    for (size_t i = 0; i < n; i++) {
        next[i] = head[a[i]];
        head[a[i]] = (int32_t)i;
    }
    status = CREDAL_ERR_CANCELLED;
    for (size_t r = 1; r <= n; r++) {
        if (r % ROWS_BETWEEN_POLLS == 1 && credal_cancelled(context)) goto done;
        for (int32_t i = head[r]; i != NO_ROW; i = next[i])
            for (size_t k = (size_t)b[i]; k <= n; k += k & (~k + 1)) tree[k]++;
        for (int32_t i = head[r]; i != NO_ROW; i = next[i]) {
            int32_t count = 0;
            for (size_t k = (size_t)b[i]; k > 0; k &= k - 1) count += tree[k];
            counts[i] = count;
        }
    }
    status = CREDAL_OK;
done:
    credal_release(head);
    credal_release(next);
    credal_release(tree);
    return status;
}

/* Fills up_to[r] with those of the rows start to end whose rank is at most r. */
CREDAL_INLINE void collect(size_t n, const int32_t *column, size_t start, size_t end,
                           row_set *up_to)
{
    memset(up_to, 0, (n + 1) * sizeof *up_to);
    for (size_t bit = 0; bit < end - start; bit++)
        up_to[column[start + bit]].words[bit / 32] |= UINT32_C(1) << bit % 32;
    for (size_t r = 1; r <= n; r++)
        for (size_t w = 0; w < WORDS; w++) up_to[r].words[w] |= up_to[r - 1].words[w];
}

CREDAL_INLINE credal_status intersect(const credal_context *context, size_t n, size_t d,
                                      const int32_t *ranks, row_set *up_to, row_set *below,
                                      int32_t *counts)
{
    for (size_t i = 0; i < n; i++) counts[i] = 0;
    for (size_t start = 0; start < n; start += SET_SIZE) {
        memset(below, 0xff, n * sizeof *below);
        for (const int32_t *column = ranks; column < ranks + d * n; column += n) {
            if (credal_cancelled(context)) return CREDAL_ERR_CANCELLED;
            collect(n, column, start, n - start < SET_SIZE ? n : start + SET_SIZE, up_to);
            for (size_t i = 0; i < n; i++)
                for (size_t w = 0; w < WORDS; w++) below[i].words[w] &= up_to[column[i]].words[w];
        }
        for (size_t i = 0; i < n; i++)
            for (size_t w = 0; w < WORDS; w++) counts[i] += count_bits(below[i].words[w]);
    }
    return CREDAL_OK;
}

CREDAL_AVX2 static credal_status intersect_avx2(const credal_context *context, size_t n, size_t d,
                                                const int32_t *ranks, row_set *up_to,
                                                row_set *below, int32_t *counts)
{
    return intersect(context, n, d, ranks, up_to, below, counts);
}

credal_status credal_count_at_or_below(const credal_context *context, size_t n, size_t d,
                                       const int32_t *ranks, int32_t *counts)
{
    credal_status status = CREDAL_ERR_NO_MEMORY;

    if (n > INT32_MAX) return CREDAL_ERR_TOO_LARGE;
    if (d == 0) return CREDAL_ERR_ARGUMENT;
    for (size_t i = 0; i < n * d; i++)
        if (ranks[i] < 1 || (size_t)ranks[i] > n) return CREDAL_ERR_ARGUMENT;
    if (d == 2) return count_in_two_columns(context, n, ranks, counts);

    row_set *up_to = credal_allocate(n + 1, sizeof *up_to);
    row_set *below = credal_allocate(n, sizeof *below);
    if (up_to != NULL && below != NULL)
        status = context->cpu == CREDAL_CPU_AVX2
                     ? intersect_avx2(context, n, d, ranks, up_to, below, counts)
                     : intersect(context, n, d, ranks, up_to, below, counts);
    credal_release(up_to);
    credal_release(below);
    return status;
}
