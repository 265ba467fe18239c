/* Log-densities: known values, extremes, missing coordinates, and every way to fail. */
#include <float.h>
#include <math.h>

#include "harness.h"

enum { N = 150, D = 40 }; /* more than two tiles, and a Gumbel polynomial that is held in logs */

static const double point[3] = {0.1, 0.4, 0.8};
static const credal_archimedean families[4] = {CREDAL_CLAYTON, CREDAL_FRANK, CREDAL_GUMBEL, CREDAL_JOE};
static const credal_context portable = {CREDAL_CPU_PORTABLE, NULL};
static double u[N * D], scores[N * D], cholesky[D * D], out[N], expected[N];

/* The factor of the correlations rho^|i - j|, which are those of a Markov chain. */
static void chain_factor(size_t d, double rho, double *factor)
{
    for (size_t i = 0; i < d; i++)
        for (size_t j = 0; j < d; j++)
            factor[i * d + j] =
                j > i ? 0.0 : pow(rho, (double)(i - j)) * (j > 0 ? sqrt(1.0 - rho * rho) : 1.0);
}

static credal_status elliptical(const credal_context *context, double df, size_t n, size_t d,
                                const double *factor, const double *points, double *result)
{
    credal_status status = credal_elliptical_scores(context, df, n * d, points, scores);
    return status != CREDAL_OK
               ? status
               : credal_elliptical_log_density(context, df, n, d, factor, scores, result);
}

static void test_known_values(const credal_context *context)
{
    const double values[3] = {-3.281731979977, -0.483609084893, -1.544624175682};
    double l21 = 0.4 / sqrt(0.75);
    double factor[9] = {1, 0, 0, 0.5, sqrt(0.75), 0, -0.2, l21, sqrt(0.96 - l21 * l21)};

    for (size_t k = 0; k < 3; k++) {
        CHECK(!credal_archimedean_log_density(context, families[k], 2.0, 1, 3, point, out));
        CHECK_CLOSE(out[0], values[k], 1e-12);
    }
    CHECK(!elliptical(context, INFINITY, 1, 3, factor, point, out));
    CHECK_CLOSE(out[0], 0.480070482441, 1e-12);
    CHECK(!elliptical(context, 4.0, 1, 3, factor, point, out));
    CHECK_CLOSE(out[0], 0.448952684424, 1e-12);
    CHECK(!credal_archimedean_log_density(context, CREDAL_CLAYTON, -0.5, 1, 2, point + 1, out));
    CHECK_CLOSE(out[0], log(0.5 / sqrt(0.4 * 0.8)), 1e-14);
    CHECK(!credal_archimedean_log_density(context, CREDAL_CLAYTON, -0.5, 1, 2, point, out));
    CHECK(out[0] == -INFINITY);
}

/* NaN equals nothing, so this also shows that there is none. */
static void check_same_as_expected(void)
{
    for (size_t i = 0; i < N; i++) CHECK(out[i] == expected[i] && out[i] < INFINITY);
}

static void test_extremes_are_alike_on_every_cpu(const credal_context *context)
{
    const double parameters[] = {5e-324, 1e-50, 0.3, 1.0, 1.0 + 1e-15, 7.0, 1e4, 1e150, DBL_MAX};

    for (size_t p = 0; p < sizeof parameters / sizeof *parameters; p++) {
        for (size_t d = 2; d <= D; d += D - 2) {
            double x = parameters[p];
            for (size_t k = 0; k < (x >= 1.0 ? 4 : 2); k++) {
                CHECK(
                    !credal_archimedean_log_density(&portable, families[k], x, N, d, u, expected));
                CHECK(!credal_archimedean_log_density(context, families[k], x, N, d, u, out));
                check_same_as_expected();
            }
            chain_factor(d, -0.9, cholesky);
            CHECK(!elliptical(&portable, x, N, d, cholesky, u, expected));
            CHECK(!elliptical(context, x, N, d, cholesky, u, out));
            check_same_as_expected();
        }
    }
}

static void test_missing_coordinates(const credal_context *context, double df)
{
    const double rows[4 * 6] = {NAN, 0.1, NAN, 0.4, NAN, 0.8, 0.1, NAN, 0.4, NAN, 0.8, NAN,
                                NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, 0.3, NAN, NAN, NAN};
    double margin[9];

    chain_factor(6, -0.8, cholesky);
    chain_factor(3, 0.64, margin);
    CHECK(!elliptical(context, df, 1, 3, margin, point, expected));
    CHECK(!elliptical(context, df, 4, 6, cholesky, rows, out));
    CHECK_CLOSE(out[0], expected[0], 1e-14);
    CHECK_CLOSE(out[1], expected[0], 1e-14);
    CHECK(out[2] == 0.0 && out[3] == 0.0);
}

static credal_status run_gumbel(void *context)
{
    return credal_archimedean_log_density(context, CREDAL_GUMBEL, 2.0, N, D, u, out);
}

static credal_status run_incomplete_t(void *context)
{
    const double row[3] = {0.3, NAN, -1.0};

    chain_factor(3, 0.5, cholesky);
    return credal_elliptical_log_density(context, 3.0, 1, 3, cholesky, row, out);
}

/* Unit variances with correlation 0.6, at (1, 2): -2 log f is log 0.64 + 2.6/0.64. */
static credal_status run_integrate_out(void *context)
{
    const double precision[4] = {1 / 0.64, -0.6 / 0.64, -0.6 / 0.64, 1 / 0.64};
    const uint8_t is_missing[10] = {0, 0, 1, 0, 1, 0, 0, 1, 1, 1};
    double gradients[10];

    for (size_t i = 0; i < 10; i++) gradients[i] = (i % 2 ? 1.4 : -0.2) / 0.64;
    return credal_integrate_out(context, 1, 1, 5, 2, precision, gradients, is_missing, out);
}

static void test_integrate_out(credal_context *context)
{
    const double whole = log(0.64) + 2.6 / 0.64, known[5] = {whole, 4.0, 4.0, 1.0, 0.0};
    const double singular[4] = {1, 1, 1, 1};
    const uint8_t both[2] = {1, 1};

    CHECK(!run_integrate_out(context));
    for (size_t i = 0; i < 5; i++) CHECK(fabs(whole + out[i] - known[i]) < 1e-12);
    CHECK(credal_integrate_out(context, 1, 1, 1, 2, singular, u, both, out) == CREDAL_ERR_ARGUMENT);
}

static void test_failures(credal_context context)
{
    const int32_t set = 1;
    const double singular[4] = {1, 0, 1, 0}, wild[3] = {-3.0, 7.0, INFINITY};

    check_allocation_failures(run_gumbel, &context);
    check_allocation_failures(run_incomplete_t, &context);
    check_allocation_failures(run_integrate_out, &context);

    CHECK(credal_archimedean_log_density(&context, CREDAL_GUMBEL, 0.9, 1, 2, u, out) ==
          CREDAL_ERR_ARGUMENT);
    CHECK(credal_archimedean_log_density(&context, CREDAL_FRANK, -1.0, 1, 3, u, out) ==
          CREDAL_ERR_ARGUMENT);
    CHECK(credal_archimedean_log_density(&context, CREDAL_CLAYTON, NAN, 1, 2, u, out) ==
          CREDAL_ERR_ARGUMENT);
    CHECK(elliptical(&context, 0.0, 1, 2, cholesky, u, out) == CREDAL_ERR_ARGUMENT);
    CHECK(elliptical(&context, 1.0, 1, 2, singular, u, out) == CREDAL_ERR_ARGUMENT);
    CHECK(!credal_elliptical_scores(&context, 4.0, 3, wild, scores)); /* stays within its table */

    context.cancel = &set;
    CHECK(run_gumbel(&context) == CREDAL_ERR_CANCELLED);
    CHECK(run_incomplete_t(&context) == CREDAL_ERR_CANCELLED);
    CHECK(run_integrate_out(&context) == CREDAL_ERR_CANCELLED);
    CHECK(credal_archimedean_log_density(&context, CREDAL_CLAYTON, 1.0, N, D, u, out) ==
          CREDAL_ERR_CANCELLED);
    CHECK(credal_elliptical_scores(&context, 4.0, N, u, scores) == CREDAL_ERR_CANCELLED);
}

int main(void)
{
    const double edges[6] = {0.0, 1.0, 0.5, 1e-300, 0.5 + 1e-16, 1.0 - 1e-16};
    uint64_t state = 1;

    for (size_t i = 0; i < N * D; i++) {
        double x = random_uniform(&state);
        u[i] = x < 0.3 ? edges[(size_t)(x * 20.0)] : random_uniform(&state);
    }
    for (int cpu = 0; cpu <= (int)credal_best_cpu(); cpu++) {
        credal_context context = {(credal_cpu)cpu, NULL};
        test_known_values(&context);
        test_extremes_are_alike_on_every_cpu(&context);
        test_missing_coordinates(&context, INFINITY);
        test_missing_coordinates(&context, 2.5);
        test_integrate_out(&context);
        test_failures(context);
    }
    return finish();
}
