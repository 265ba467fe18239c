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
        count_summary summary = summary_of_zeros(n_zeros);
        for (size_t i = 0; i < n; i++) summarise(rule, (int32_t)counts[i], &summary);
        double entropy;
        if (summary.n_zeros < rule->table.size &&
            tabulated_entropy(rule, summary, (int32_t)total, &entropy)) {
            return entropy;
        }
    }
    return credal_entropy_with_zeros(rule->model, n, counts, n_zeros);
}
