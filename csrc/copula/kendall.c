/* Kendall's tau-b in O(n log n) a pair.
 *
 * The rows are visited in the order of one column, while a tree counts the ranks seen so far in
 * the other. Its nodes have 16 children and hold running totals, so at each level a look-up is one
 * load and an insertion one vector addition, with no branch to mispredict. */
#include <math.h>
#include <string.h>

#include "support/cpu.h"
#include "support/memory.h"

enum { DIGIT_BITS = 4, FAN = 1 << DIGIT_BITS, MAX_LEVELS = 8, UNKNOWN = -1 };
enum { ROWS_BETWEEN_POLLS = 1 << 16 };

typedef struct {
    size_t n_levels, size;
    size_t starts[MAX_LEVELS];
    /* Entry r of level k counts the ranks whose digit k is below r's last, and whose higher digits
     * are r's others. */
    int32_t *below;
    int32_t *equal; /* the count of each rank */
} rank_counter;

typedef struct {
    size_t n, d;
    const int64_t *order;
    int32_t *ranks;        /* d by n: 0, 1, ... for a column's distinct values, or UNKNOWN */
    int32_t *sorted_ranks; /* those of the leading column, in its order */
    int32_t *other_ranks;  /* those of the other column, in the same order */
    rank_counter counter;
} workspace;

static void lay_out(size_t n, rank_counter *counter)
{
    size_t entries = n;

    do {
        size_t nodes = (entries + FAN - 1) / FAN;
        counter->starts[counter->n_levels++] = counter->size;
        counter->size += nodes * FAN;
        entries = nodes;
    } while (entries > 1);
}

CREDAL_INLINE int64_t count_below(const rank_counter *counter, size_t rank)
{
    int64_t count = 0;

    for (size_t k = 0; k < counter->n_levels; k++, rank >>= DIGIT_BITS)
        count += counter->below[counter->starts[k] + rank];
    return count;
}

CREDAL_INLINE void insert(const rank_counter *counter, size_t rank)
{
    static const int32_t step[2 * FAN] = {[FAN] = 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1};

    for (size_t k = 0; k < counter->n_levels; k++, rank >>= DIGIT_BITS) {
        size_t digit = rank % FAN;
        int32_t *node = counter->below + counter->starts[k] + (rank - digit);
        const int32_t *ones_after_digit = step + (FAN - 1 - digit);
#pragma omp simd
        for (size_t i = 0; i < FAN; i++) node[i] += ones_after_digit[i];
    }
}

/* Tau-b of n pairs of ranks, of which the first, a, ascend. */
CREDAL_INLINE credal_status tau_of_pair(const credal_context *context, const rank_counter *counter,
                                        size_t n, const int32_t *a, const int32_t *b, double *tau)
{
    int64_t balance = 0, untied_in_a = 0, untied_in_b = 0;
    size_t seen = 0; /* the rows in the counter: those whose a is below the present one */

    memset(counter->below, 0, counter->size * sizeof *counter->below);
    memset(counter->equal, 0, counter->size * sizeof *counter->equal);
    for (size_t i = 0; i < n; i++) {
        if (i % ROWS_BETWEEN_POLLS == 0 && credal_cancelled(context)) return CREDAL_ERR_CANCELLED;
        int64_t below = count_below(counter, (size_t)b[i]);
        int64_t above = (int64_t)seen - below - counter->equal[b[i]];
        balance += below - above;
        untied_in_a += (int64_t)seen;
        if (i + 1 < n && a[i + 1] == a[i]) continue;
        for (; seen <= i; seen++) {
            untied_in_b += (int64_t)seen - counter->equal[b[seen]]++;
            insert(counter, (size_t)b[seen]);
        }
    }
    *tau = balance == 0 ? 0.0 : (double)balance / sqrt((double)untied_in_a * (double)untied_in_b);
    return CREDAL_OK;
}

/* Lines up the rows in which both columns are known, and returns their number. */
static size_t line_up(const workspace *work, size_t leading, size_t other)
{
    const int64_t *order = work->order + leading * work->n;
    const int32_t *a = work->ranks + leading * work->n, *b = work->ranks + other * work->n;
    size_t count = 0;

    for (size_t i = 0; i < work->n; i++) {
        int32_t rank_a = a[order[i]], rank_b = b[order[i]];
        work->sorted_ranks[count] = rank_a;
        work->other_ranks[count] = rank_b;
        count += (size_t)((rank_a != UNKNOWN) & (rank_b != UNKNOWN));
    }
    return count;
}

CREDAL_INLINE credal_status fill_matrix(const credal_context *context, const workspace *work,
                                        double *tau)
{
    size_t d = work->d;

    for (size_t j = 0; j < d; j++) {
        tau[j * d + j] = 1.0;
        for (size_t k = j + 1; k < d; k++) {
            credal_status status =
                tau_of_pair(context, &work->counter, line_up(work, j, k), work->sorted_ranks,
                            work->other_ranks, &tau[j * d + k]);
            if (status != CREDAL_OK) return status;
            tau[k * d + j] = tau[j * d + k];
        }
    }
    return CREDAL_OK;
}

CREDAL_AVX2 static credal_status fill_matrix_avx2(const credal_context *context,
                                                  const workspace *work, double *tau)
{
    return fill_matrix(context, work, tau);
}

static credal_status rank_column(size_t n, const double *column, const int64_t *order,
                                 int32_t *ranks)
{
    int32_t rank = 0;

    for (size_t i = 0; i < n; i++) {
        if ((uint64_t)order[i] >= n) return CREDAL_ERR_ARGUMENT;
        double value = column[order[i]];
        rank += i > 0 && value > column[order[i - 1]];
        ranks[order[i]] = isnan(value) ? UNKNOWN : rank;
    }
    return CREDAL_OK;
}

credal_status credal_kendall_tau(const credal_context *context, size_t n, size_t d,
                                 const double *columns, const int64_t *order, double *tau)
{
    credal_status status = CREDAL_ERR_NO_MEMORY;
    workspace work = {.n = n, .d = d, .order = order};

    if (n > INT32_MAX) return CREDAL_ERR_TOO_LARGE;
    lay_out(n, &work.counter);
    work.ranks = credal_allocate(n * d, sizeof(int32_t));
    work.sorted_ranks = credal_allocate(n, sizeof(int32_t));
    work.other_ranks = credal_allocate(n, sizeof(int32_t));
    work.counter.below = credal_allocate(work.counter.size, sizeof(int32_t));
    work.counter.equal = credal_allocate(work.counter.size, sizeof(int32_t));
    if (work.ranks == NULL || work.sorted_ranks == NULL || work.other_ranks == NULL ||
        work.counter.below == NULL || work.counter.equal == NULL)
        goto done;

    for (size_t j = 0; j < d; j++) {
        status = credal_cancelled(context)
                     ? CREDAL_ERR_CANCELLED
                     : rank_column(n, columns + j * n, order + j * n, work.ranks + j * n);
        if (status != CREDAL_OK) goto done;
    }
    status = context->cpu == CREDAL_CPU_AVX2 ? fill_matrix_avx2(context, &work, tau)
                                             : fill_matrix(context, &work, tau);
done:
    credal_release(work.ranks);
    credal_release(work.sorted_ranks);
    credal_release(work.other_ranks);
    credal_release(work.counter.below);
    credal_release(work.counter.equal);
    return status;
}
