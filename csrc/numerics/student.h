/* Student's t distribution, with the normal distribution as its case df = INFINITY.
 *
 * A quantile x is held as its score s = sign(x) sqrt(df log1p(x^2/df)), which tends to x as df
 * grows. Where x overflows for a small df, s stays below 39. A two-sided tail probability is held
 * as its depth, -log P(|X| > x). */
#ifndef CREDAL_NUMERICS_STUDENT_H
#define CREDAL_NUMERICS_STUDENT_H

typedef struct {
    double df;
    double slope_at_zero; /* of the depth as a function of the score */
} credal_student;

/* df must be positive. A finite one is held within [1e-290, 1e100], so that nothing overflows. */
credal_student credal_student_of(double df);

/* The score at a depth >= 0, by Newton's method. */
double credal_student_score(const credal_student *student, double depth);

/* log(Gamma(a + 1/2) / (Gamma(a) sqrt(a))), without the cancellation of two lgammas. */
double credal_log_gamma_ratio(double a);

#endif
