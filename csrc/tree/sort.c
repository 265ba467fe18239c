/* Values are placed on an even grid over their range and sorted by that place, a byte at a time.
 * For most columns that leaves only equal values together; merging finishes whatever else it does.
 */
#include "tree/sort.h"

#include <string.h>

#include "tree/entropy.h"

#define SHORT_RUN 12
#define DIGITS 256
#define MAX_PASSES 3
#define FITS_CACHE 32768 /* cells */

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

/* Gives each cell its place on a grid of n_passes bytes. Every step is monotone in the value. */
static void place_on_grid(size_t n, int n_passes, cell *cells)
{
    double lowest = INFINITY, highest = -INFINITY;
    for (size_t i = 0; i < n; i++) {
        lowest = lesser(lowest, cells[i].value);
        highest = greater(highest, cells[i].value);
    }
    /* Halves, so that the range cannot overflow. */
    double scale = (double)((1 << 8 * n_passes) - 1) / (highest / 2 - lowest / 2);
    if (!isfinite(scale)) scale = 0;
    for (size_t i = 0; i < n; i++) {
        cells[i].place = (uint32_t)((cells[i].value / 2 - lowest / 2) * scale);
    }
}

/* A stable sort by one byte of the place. Leaves in ends where each digit's cells end. */
static void sort_by_digit(size_t n, int pass, const cell *cells, uint32_t *ends, cell *sorted)
{
    const int shift = 8 * pass;
    memset(ends, 0, DIGITS * sizeof *ends);
    size_t i = 0;
    /* Four digits are fetched before any is used, so that the fetches overlap. */
    for (uint32_t digits[4]; i + 4 <= n; i += 4) {
        for (size_t j = 0; j < 4; j++) digits[j] = cells[i + j].place >> shift & 0xFF;
        for (size_t j = 0; j < 4; j++) ends[digits[j]]++;
    }
    for (; i < n; i++) ends[cells[i].place >> shift & 0xFF]++;
    uint32_t start = 0;
    for (size_t digit = 0; digit < DIGITS; digit++) {
        const uint32_t size = ends[digit];
        ends[digit] = start;
        start += size;
    }
    for (i = 0; i + 4 <= n; i += 4) {
        uint32_t digits[4], places[4];
        for (size_t j = 0; j < 4; j++) digits[j] = cells[i + j].place >> shift & 0xFF;
        for (size_t j = 0; j < 4; j++) places[j] = ends[digits[j]]++;
        for (size_t j = 0; j < 4; j++) sorted[places[j]] = cells[i + j];
    }
    for (; i < n; i++) sorted[ends[cells[i].place >> shift & 0xFF]++] = cells[i];
}

static void sort_on_grid(size_t n, int n_passes, cell *cells, cell *sorted)
{
    uint32_t ends[DIGITS];
    cell *from = cells, *to = sorted;
    place_on_grid(n, n_passes, cells);
    for (int pass = 0; pass < n_passes; pass++) {
        sort_by_digit(n, pass, from, ends, to);
        cell *const emptied = from;
        from = to;
        to = emptied;
    }
    if (from != sorted) memcpy(sorted, from, n * sizeof *sorted);
    for (size_t i = 1; i < n; i++) {
        if (sorted[i - 1].value <= sorted[i].value) continue;
        size_t begin = i - 1;
        while (begin > 0 && sorted[begin - 1].place == sorted[i].place) begin--;
        while (i + 1 < n && sorted[i + 1].place == sorted[begin].place) i++;
        merge_sort(i + 1 - begin, sorted + begin, cells);
    }
}

/* One byte tells codes and small integers apart. A few cells are enough, as it affects speed only.
 */
static int passes_for(size_t n, const cell *cells)
{
    for (size_t i = 0; i < n; i += n / 16 + 1) {
        const double offset = cells[i].value - cells[0].value;
        if (!(fabs(offset) < DIGITS / 4) || offset != (int)offset)
            return n < DIGITS ? 2 : MAX_PASSES;
    }
    return 1;
}

void credal_sort_cells(size_t n, cell *cells, cell *sorted)
{
    if (n <= SHORT_RUN) {
        memcpy(sorted, cells, n * sizeof *sorted);
        insertion_sort(n, sorted);
        return;
    }
    const int n_passes = passes_for(n, cells);
    if (n <= FITS_CACHE || n_passes == 1) {
        sort_on_grid(n, n_passes, cells, sorted);
        return;
    }
    /* A long column is first cut into parts that fit in the cache. */
    uint32_t ends[DIGITS];
    place_on_grid(n, 1, cells);
    sort_by_digit(n, 0, cells, ends, sorted);
    for (size_t part = 0, begin = 0; begin < n; begin = ends[part++]) {
        const size_t length = ends[part] - begin;
        memcpy(cells, sorted + begin, length * sizeof *cells);
        sort_on_grid(length, 2, cells, sorted + begin);
    }
}
