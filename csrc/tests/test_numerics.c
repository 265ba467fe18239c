/* The branch-free functions against libm, and the t quantile against closed forms. */
#include "harness.h"
#include "numerics/chebyshev.h"
#include "numerics/normal.h"
#include "numerics/student.h"

static void test_elementary_functions(void)
{
    uint64_t state = 1;

    for (int i = 0; i < 20000; i++) {
        double x = 1416.0 * random_uniform(&state) - 708.0;
        double small = copysign(exp(-60.0 * random_uniform(&state) - 1e-9), x);
        CHECK_CLOSE(simd_exp(x) / exp(x), 1.0, 5e-16);
        CHECK_CLOSE(simd_expm1(x) / expm1(x), 1.0, 7e-16);
        CHECK_CLOSE(simd_expm1(small) / expm1(small), 1.0, 7e-16);
        CHECK_CLOSE(simd_log(exp(x)) / log(exp(x)), 1.0, 5e-16);
        CHECK_CLOSE(simd_log1p(small) / log1p(small), 1.0, 5e-16);
    }
    CHECK(simd_exp(0.0) == 1.0 && simd_exp(-INFINITY) == 0.0 && simd_expm1(-1e300) == -1.0);
    CHECK(simd_log(1.0) == 0.0 && simd_log_probability(1.0) == 0.0);
    CHECK_CLOSE(simd_log_probability(0x1p-1074), -1074 * log(2.0), 5e-16);
    CHECK(inside_unit_interval(0.0) > 0.0 && inside_unit_interval(1.0) < 1.0);
}

static void test_normal_tail(void)
{
    for (double t = 0.0; t < 8.0; t += 0.125)
        CHECK_CLOSE(scaled_normal_tail(t) * exp(-0.5 * t * t) / erfc(t / sqrt(2.0)), 0.5, 1e-14);
    CHECK_CLOSE(scaled_normal_tail(1e9) * 1e9, NORMAL_PEAK, 1e-15);
}

static void test_chebyshev_fit(void)
{
    double values[CHEBYSHEV_POINTS], coefficients[CHEBYSHEV_POINTS];

    for (int i = 0; i < CHEBYSHEV_POINTS; i++) values[i] = exp(credal_chebyshev_points[i]);
    credal_chebyshev_fit(values, coefficients);
    for (double x = -1.0; x <= 1.0; x += 0.0625)
        CHECK_CLOSE(polynomial16(coefficients, x), exp(x), 2e-15);
}

static void test_student_scores(void)
{
    credal_student cauchy = credal_student_of(1.0), two = credal_student_of(2.0);
    credal_student huge = credal_student_of(1e300), normal = credal_student_of(INFINITY);

    for (double depth = 0.01; depth < 300.0; depth *= 1.3) {
        double tails = exp(-depth), centre = -expm1(-depth), x = 1.0 / tan(0.5 * PI * tails);
        CHECK_CLOSE(credal_student_score(&cauchy, depth), sqrt(log1p(x * x)), 1e-14);
        CHECK_CLOSE(credal_student_score(&two, depth), sqrt(2.0 * (depth - log1p(centre))), 1e-14);
        CHECK_CLOSE(credal_student_score(&huge, depth), credal_student_score(&normal, depth),
                    1e-14);
    }
    CHECK_CLOSE(credal_student_score(&normal, -log(0.05)), 1.959963984540054, 1e-15);
    CHECK(credal_student_score(&two, 0.0) == 0.0);
    CHECK_CLOSE(credal_log_gamma_ratio(1.0), log(0.5 * sqrt(PI)), 1e-15);
}

int main(void)
{
    test_elementary_functions();
    test_normal_tail();
    test_chebyshev_fit();
    test_student_scores();
    return finish();
}
