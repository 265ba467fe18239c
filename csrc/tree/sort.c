/* One pass spreads the cells over evenly spaced buckets, which for most columns hold a cell or two,
 * or one repeated value. Merging finishes whatever is left. */
#include "tree/sort.h"

#include <string.h>

#include "tree/entropy.h"

#define SHORT_RUN 12
#define COARSE_BUCKETS 256

static void insertion_sort(size_t n, cell *cells)
{
    for (size_t i = 1; i < n; i++) {
        if (cells[i - 1].value <= cells[i].value) continue;
        const cell moving = cells[i];
        size_t place = i;
        for (; place > 0 && cells[place - 1].value > moving.value; place--) {
            cells[place] = cells[place - 1];
        }
        cells[place] = moving;
    }
}

/* Merges cells[0, middle) and cells[middle, n). */
static void merge(size_t middle, size_t n, cell *cells, cell *scratch)
{
    if (cells[middle - 1].value <= cells[middle].value) return;
    memcpy(scratch, cells, middle * sizeof *cells);
    const cell *left = scratch, *right = cells + middle;
    cell *out = cells;
    while (left < scratch + middle && right < cells + n) {
        const bool right_first = right->value < left->value;
        *out++ = *(right_first ? right : left);
        right += right_first;
        left += !right_first;
    }
    memcpy(out, left, (size_t)(scratch + middle - left) * sizeof *cells);
}

static void merge_sort(size_t n, cell *cells, cell *scratch)
{
    for (size_t i = 0; i < n; i += SHORT_RUN) {
        insertion_sort(n - i < SHORT_RUN ? n - i : SHORT_RUN, cells + i);
    }
    for (size_t width = SHORT_RUN; width < n; width *= 2) {
        for (size_t i = 0; i + width < n; i += 2 * width) {
            merge(width, n - i < 2 * width ? n - i : 2 * width, cells + i, scratch);
        }
    }
}

/* Leaves in counters where each bucket ends. Rounding may have used one bucket more than meant. */
static void sort_by_bucket(size_t n, size_t n_buckets, const cell *cells, uint32_t *counters,
                           cell *sorted)
{
    memset(counters, 0, (n_buckets + 1) * sizeof *counters);
    for (size_t i = 0; i < n; i++) counters[cells[i].bucket]++;
    uint32_t start = 0;
    for (size_t bucket = 0; bucket <= n_buckets; bucket++) {
        const uint32_t size = counters[bucket];
        counters[bucket] = start;
        start += size;
    }
    for (size_t i = 0; i < n; i++) sorted[counters[cells[i].bucket]++] = cells[i];
}

void credal_sort_codes(size_t n, size_t n_codes, cell *cells, uint32_t *counters, cell *sorted)
{
    for (size_t i = 0; i < n; i++) cells[i].bucket = (uint32_t)cells[i].value;
    sort_by_bucket(n, n_codes, cells, counters, sorted);
}

/* Sorts the cells into n_buckets even slices of their range. */
static void spread(size_t n, size_t n_buckets, cell *cells, uint32_t *counters, cell *sorted)
{
    double lowest = INFINITY, highest = -INFINITY;
    for (size_t i = 0; i < n; i++) {
        lowest = lesser(lowest, cells[i].value);
        highest = greater(highest, cells[i].value);
    }
    /* Halves, so that the range cannot overflow. Every step is monotone in the value. */
    double scale = ((double)n_buckets - 1) / (highest / 2 - lowest / 2);
    if (!isfinite(scale)) scale = 0;

    for (size_t i = 0; i < n; i++) {
        cells[i].bucket = (uint32_t)((cells[i].value / 2 - lowest / 2) * scale);
    }
    sort_by_bucket(n, n_buckets, cells, counters, sorted);
}

static void sort_finely(size_t n, cell *cells, uint32_t *counters, cell *sorted)
{
    spread(n, 2 * n < MAX_SORT_BUCKETS ? 2 * n : MAX_SORT_BUCKETS, cells, counters, sorted);
    /* Long buckets are sorted one by one; one sweep then finishes all the short ones. */
    for (size_t i = 0; i + SHORT_RUN < n; i++) {
        if (sorted[i].bucket != sorted[i + SHORT_RUN].bucket) continue;
        const size_t end = counters[sorted[i].bucket];
        size_t in_order = i + 1;
        while (in_order < end && sorted[in_order - 1].value <= sorted[in_order].value) in_order++;
        if (in_order < end) merge_sort(end - i, sorted + i, cells);
        i = end - 1;
    }
    insertion_sort(n, sorted);
}

void credal_sort_cells(size_t n, cell *cells, uint32_t *counters, cell *sorted)
{
    if (2 * n <= MAX_SORT_BUCKETS) {
        sort_finely(n, cells, counters, sorted);
        return;
    }
    /* A long column is first cut into parts that fit in the cache. */
    uint32_t ends[COARSE_BUCKETS + 1];
    spread(n, COARSE_BUCKETS, cells, ends, sorted);
    for (size_t part = 0, begin = 0; begin < n; begin = ends[part++]) {
        const size_t length = ends[part] - begin;
        memcpy(cells, sorted + begin, length * sizeof *cells);
        sort_finely(length, cells, counters, sorted + begin);
    }
}
