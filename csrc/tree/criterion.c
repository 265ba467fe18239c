#include "tree/criterion.h"

credal_status credal_tabulate(split_criterion *criterion, size_t largest_count)
{
    if (!RESERVE(criterion->logs, largest_count + 1)) return CREDAL_ERR_NO_MEMORY;
    for (; criterion->logs.size <= largest_count; criterion->logs.size++) {
        const double n = (double)criterion->logs.size, mass = n + criterion->model.s;
        const double log_n = n > 0 ? log2(n) : 0;
        criterion->logs.items[criterion->logs.size] =
            (log_entry){n * log_n, x_log_x(mass), mass > 1e-300 ? 1 / mass : 0, log_n};
    }
    return CREDAL_OK;
}

static double shannon_entropy(size_t n, const double *counts, double total)
{
    double entropy = 0;
    for (size_t i = 0; i < n; i++) entropy -= x_log_x(counts[i] / total);
    return entropy;
}

double credal_node_entropy(const split_criterion *criterion, bool integer_weights, size_t n,
                           const double *counts, size_t n_zeros, double total)
{
    const double s = criterion->model.s;
    if (criterion->model.kind == CREDAL_MODEL_IDM && !integer_weights && total > 0) {
        if (s == 0) return shannon_entropy(n, counts, total);
        if (n == 2 && n_zeros == 0) {
            const double low = lesser((lesser(counts[0], counts[1]) + s) / (total + s), 0.5);
            return -x_log_x(low) - x_log_x(1 - low);
        }
    }
    if (integer_weights && total > 0) {
        count_summary summary = summary_of_zeros(n_zeros);
        for (size_t i = 0; i < n; i++) summarise(criterion, (int32_t)counts[i], &summary);
        double entropy;
        if (summary.n_zeros < criterion->logs.size &&
            tabulated_entropy(criterion, summary, (int32_t)total, &entropy)) {
            return entropy;
        }
    }
    return credal_entropy_with_zeros(criterion->model, n, counts, n_zeros);
}
