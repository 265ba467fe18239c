#include "tree/criterion.h"

credal_status credal_tabulate(criterion *rule, size_t largest_count)
{
    if (!RESERVE(rule->table, largest_count + 1)) return CREDAL_ERR_NO_MEMORY;
    for (; rule->table.size <= largest_count; rule->table.size++) {
        const double n = (double)rule->table.size, mass = n + rule->model.s;
        const double log_n = n > 0 ? log2(n) : 0;
        rule->table.items[rule->table.size] =
            (tabulated){n * log_n, x_log_x(mass), mass > 1e-300 ? 1 / mass : 0, log_n};
    }
    return CREDAL_OK;
}

static double shannon_entropy(size_t n, const double *counts, double total)
{
    double entropy = 0;
    for (size_t i = 0; i < n; i++) entropy -= x_log_x(counts[i] / total);
    return entropy;
}

double credal_node_entropy(const criterion *rule, bool whole, size_t n, const double *counts,
                           size_t n_zeros, double total)
{
    const double s = rule->model.s;
    if (rule->model.kind == CREDAL_MODEL_IDM && !whole && total > 0) {
        if (s == 0) return shannon_entropy(n, counts, total);
        if (n == 2 && n_zeros == 0) {
            const double low = lesser((lesser(counts[0], counts[1]) + s) / (total + s), 0.5);
            return -x_log_x(low) - x_log_x(1 - low);
        }
    }
    if (whole && total > 0) {
        const tabulated *t = rule->table.items, *at_total = &t[(int32_t)total];
        double sum = 0;
        int32_t lowest = INT32_MAX, next_lowest = INT32_MAX;
        size_t zeros = n_zeros;
        for (size_t i = 0; i < n; i++) {
            const int32_t count = (int32_t)counts[i], larger = count > lowest ? count : lowest;
            sum += t[count].plain;
            zeros += count == 0;
            next_lowest = larger < next_lowest ? larger : next_lowest;
            lowest = count < lowest ? count : lowest;
        }
        /* Mostly s spreads over the zeros without reaching 1, or lands on one lowest count. */
        if (s == 0) return (at_total->poured - sum) * at_total->inverse;
        if ((double)zeros >= s) {
            sum += t[0].poured - s * t[zeros].log;
            return (at_total->poured - sum) * at_total->inverse;
        }
        if (zeros == 0 && lowest + s <= next_lowest) {
            sum += t[lowest].poured - t[lowest].plain;
            return (at_total->poured - sum) * at_total->inverse;
        }
    }
    return credal_entropy_with_zeros(rule->model, n, counts, n_zeros);
}
