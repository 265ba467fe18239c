/* Kendall's tau-b against a count over all pairs of rows. */
#include <math.h>

#include "harness.h"

enum { N = 300, D = 4 };

static double columns[D * N], tau[D * D];
static int64_t order[D * N];

static bool goes_after(double a, double b) { return isnan(a) || a > b; }

/* A continuous column, one with ties, one with ties and missing values, and a constant one. */
static void fill(size_t n, uint64_t *state)
{
    for (size_t i = 0; i < n; i++) {
        double x = random_uniform(state);
        columns[i] = x;
        columns[n + i] = floor(20.0 * (x + random_uniform(state)));
        columns[2 * n + i] = random_uniform(state) < 0.2 ? NAN : floor(-3.0 * x);
        columns[3 * n + i] = 7.0;
    }
    for (size_t j = 0; j < D; j++) {
        const double *column = columns + j * n;
        int64_t *rows = order + j * n;
        for (size_t i = 0, k; i < n; i++) {
            for (k = i; k > 0 && goes_after(column[rows[k - 1]], column[i]); k--)
                rows[k] = rows[k - 1];
            rows[k] = (int64_t)i;
        }
    }
}

static double plain_tau(size_t n, const double *a, const double *b)
{
    double balance = 0.0, untied_in_a = 0.0, untied_in_b = 0.0;

    for (size_t i = 0; i < n; i++) {
        for (size_t k = 0; k < i; k++) {
            if (isnan(a[i] + a[k] + b[i] + b[k])) continue;
            balance += ((a[i] > a[k]) - (a[i] < a[k])) * ((b[i] > b[k]) - (b[i] < b[k]));
            untied_in_a += a[i] != a[k];
            untied_in_b += b[i] != b[k];
        }
    }
    return balance == 0.0 ? 0.0 : balance / sqrt(untied_in_a * untied_in_b);
}

static credal_status run(void *context)
{
    return credal_kendall_tau(context, N, D, columns, order, tau);
}

int main(void)
{
    const size_t sizes[] = {0, 1, 2, 16, 17, 256, 257, N}; /* around each new level of the tree */
    const int32_t set = 1;
    uint64_t state = 1;

    for (int cpu = 0; cpu <= (int)credal_best_cpu(); cpu++) {
        credal_context context = {(credal_cpu)cpu, NULL};
        for (size_t s = 0; s < sizeof sizes / sizeof *sizes; s++) {
            size_t n = sizes[s];
            fill(n, &state);
            CHECK(!credal_kendall_tau(&context, n, D, columns, order, tau));
            for (size_t j = 0; j < D; j++)
                for (size_t k = 0; k < D; k++)
                    CHECK(tau[j * D + k] ==
                          (j == k ? 1.0 : plain_tau(n, columns + j * n, columns + k * n)));
        }
        check_allocation_failures(run, &context);
        order[N + 5] = cpu == 0 ? N : -1;
        CHECK(run(&context) == CREDAL_ERR_ARGUMENT);
        context.cancel = &set;
        CHECK(run(&context) == CREDAL_ERR_CANCELLED);
    }
    return finish();
}
