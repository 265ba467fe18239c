/* Kernel sums against one term for each point. */
#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "harness.h"

enum { N = 600, M = 900 };

static double points[N], queries[M], log_density[M], cdf[M];

static int ascending(const void *a, const void *b)
{
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

static double draw(int shape, uint64_t *state)
{
    double x = random_uniform(state);

    switch (shape) {
    case 0: return 5.0 * x;
    case 1: return tan(3.14 * (x - 0.5));
    case 2: return floor(3.0 * x) * 30.0;
    default: return 1e14 + 8.0 * x; /* only 64 doubles to a bandwidth */
    }
}

static void check_query(size_t n, double bandwidth, size_t i)
{
    double least = INFINITY, sum = 0.0, mass = 0.0;

    for (size_t k = 0; k < n; k++) least = fmin(least, fabs((queries[i] - points[k]) / bandwidth));
    for (size_t k = 0; k < n; k++) {
        double t = (queries[i] - points[k]) / bandwidth;
        sum += exp(-0.5 * (t - least) * (t + least));
        mass += 0.5 * erfc(-t / sqrt(2.0)) / (double)n;
    }
    double scale = (double)n * bandwidth * sqrt(8.0 * atan(1.0));
    CHECK_CLOSE(log_density[i], log(sum / scale) - 0.5 * least * least, 1e-11);
    CHECK(fabs(cdf[i] - mass) <= 1e-11 * mass + 1e-300);
}

static void test_against_plain_sums(const credal_context *context, int shape, size_t n)
{
    uint64_t state = 1;

    for (size_t k = 0; k < n; k++) points[k] = draw(shape, &state);
    qsort(points, n, sizeof *points, ascending);
    /* Among the points, crowded in the left tail, and ever farther to the right. */
    for (size_t i = 0; i < M; i += 3) {
        queries[i] = draw(shape, &state) + 0.3 * random_uniform(&state);
        queries[i + 1] = points[0] - 20.0 - random_uniform(&state);
        queries[i + 2] = points[n - 1] + pow(10.0, 9.0 * random_uniform(&state));
    }
    qsort(queries, M, sizeof *queries, ascending);
    CHECK(!credal_kernel_margin(context, n, points, NULL, 0.9, M, queries, log_density, cdf));
    for (size_t i = 0; i < M; i++) check_query(n, 0.9, i);
    for (size_t i = 0; i < M; i += 7) {
        CHECK(!credal_kernel_margin(context, n, points, NULL, 0.9, 1, queries + i, log_density + i,
                                    cdf + i));
        check_query(n, 0.9, i);
    }
}

static void test_extremes(const credal_context *context)
{
    const double far[7] = {-INFINITY, -DBL_MAX, -1e300, 0.0, 1e-300, DBL_MAX, INFINITY};
    const double bandwidths[4] = {5e-324, 1.0, 1e300, DBL_MAX};

    for (size_t k = 0; k < 4; k++) {
        CHECK(!credal_kernel_margin(context, 5, far + 1, NULL, bandwidths[k], 7, far, log_density,
                                    cdf));
        for (size_t i = 1; i < 6; i++) CHECK(isfinite(log_density[i]) && cdf[i] > 0.0);
        CHECK(log_density[0] == -INFINITY && cdf[0] == 0.0 && cdf[6] == 1.0);
        for (size_t i = 1; i < 6; i++) {
            CHECK(!credal_kernel_margin(context, 5, far + 1, NULL, bandwidths[k], 1, far + i,
                                        log_density, cdf));
            CHECK(isfinite(log_density[0]) && cdf[0] > 0.0);
        }
    }
}

/* Two weighted columns, by series and by sums. The first N values of each are its points. */
static void test_series_against_sums(const credal_context *context)
{
    static double columns[2 * M], weights[2 * N], sorted[2 * N], logs[2][2 * M], masses[2][2 * M];
    const double bandwidths[2] = {0.04, 2.0}, shapes[6] = {0.04, 2.0, 1.5, 2.0, 2.0, 1.5};
    const int64_t starts[3] = {0, N, 2 * N};
    const double pi = 4.0 * atan(1.0), total = 2.0 * (double)N;

    for (size_t i = 0; i < 2 * M; i++) columns[i] = 2e-8 * pow((double)(i % M), 3.1) - 1.0;
    for (size_t i = 0; i < 2 * N; i++) {
        sorted[i] = columns[i % N] = columns[i % N + M] = 0.01 * (double)(i % N) - 1.0;
        weights[i] = (double)(1 + i % 3);
    }
    columns[M - 1] = NAN;
    CHECK(!credal_heavy_margins(context, 2, N, M, columns, weights, shapes, logs[0], masses[0]));
    CHECK(!credal_kernel_margins(context, 2, starts, sorted, weights, bandwidths, M, columns,
                                 logs[1], masses[1]));
    for (size_t i = 0; i < 2 * M; i++) {
        double z = (columns[i] - 2.0) / 1.5, cauchy = 1.0 / (pi * 1.5 * (1.0 + z * z));
        if (i == M - 1) {
            CHECK(isnan(logs[0][i]) && isnan(logs[1][i]) && isnan(masses[0][i]) &&
                  isnan(masses[1][i]));
            continue;
        }
        CHECK_CLOSE(logs[0][i], log((total * exp(logs[1][i]) + cauchy) / (total + 1.0)), 1e-9);
        CHECK_CLOSE(masses[0][i], (total * masses[1][i] + atan2(1.0, -z) / pi) / (total + 1.0),
                    1e-13);
    }
    columns[0] = -1e3;
    CHECK(credal_heavy_margins(context, 2, N, M, columns, NULL, shapes, logs[0], masses[0]) ==
          CREDAL_ERR_ARGUMENT);
}

static credal_status run(void *context)
{
    static double weights[N];

    for (size_t k = 0; k < N; k++) weights[k] = 2.0;
    return credal_kernel_margin(context, N, points, weights, 1.0, M, queries, log_density, cdf);
}

int main(void)
{
    const size_t sizes[] = {1, 9, 16, 17, 129, N};
    const int32_t set = 1;

    for (int cpu = 0; cpu <= (int)credal_best_cpu(); cpu++) {
        credal_context context = {(credal_cpu)cpu, NULL};
        for (int shape = 0; shape < 4; shape++)
            for (size_t s = 0; s < sizeof sizes / sizeof *sizes; s++)
                test_against_plain_sums(&context, shape, sizes[s]);
        test_extremes(&context);
        test_series_against_sums(&context);
        check_allocation_failures(run, &context);
        CHECK(credal_kernel_margin(&context, 0, points, NULL, 1.0, M, queries, log_density, cdf) ==
              CREDAL_ERR_ARGUMENT);
        CHECK(credal_kernel_margin(&context, N, points, NULL, 0.0, M, queries, log_density, cdf) ==
              CREDAL_ERR_ARGUMENT);
        context.cancel = &set;
        CHECK(run(&context) == CREDAL_ERR_CANCELLED);
    }
    return finish();
}
