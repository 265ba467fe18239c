#include "numerics/student.h"

#include "numerics/normal.h"

enum { MAX_TERMS = 500, MAX_NEWTON_STEPS = 30 };

double credal_log_gamma_ratio(double a)
{
    static const double asymptotic[5] = {-1.0 / 8, 1.0 / 192, -1.0 / 640, 17.0 / 14336,
                                         -31.0 / 18432};
    double product = 1.0;

    for (; a < 20.0; a += 1.0) product *= a * (a + 1.0) / ((a + 0.5) * (a + 0.5));
    double z = 1.0 / (a * a);
    return 0.5 * log(product) + (asymptotic[0] + z * polynomial4(asymptotic + 1, z)) / a;
}

credal_student credal_student_of(double df)
{
    if (isinf(df)) return (credal_student){df, 2.0 * NORMAL_PEAK};
    df = smaller(larger(df, 1e-290), 1e100);
    return (credal_student){df, 2.0 * NORMAL_PEAK * exp(credal_log_gamma_ratio(0.5 * df))};
}

/* The hypergeometric series of the incomplete beta function I_y(1/2, a). No term is negative. */
static double central_series(double a, double y)
{
    double term = 1.0, sum = 1.0;

    for (int k = 0; k < MAX_TERMS && term > 1e-17 * sum; k++) {
        term *= (a + 0.5 + k) * y / (1.5 + k);
        sum += term;
    }
    return sum;
}

/* w^a sqrt(y) / (B(a, 1/2) I_w(a, 1/2)) with y = 1 - w, as the continued fraction of DiDonato and
 * Morris (1992), which stays accurate for a large a. It is evaluated by Lentz's method. */
static double tail_fraction(double a, double w, double y)
{
    double lead = a * y - 0.5 * w + 1.0;
    double value = a * lead / (a + 1.0), upper = value, lower = 0.0;

    for (int m = 1; m < MAX_TERMS; m++) {
        double ratio = w / (a + (2 * m - 1));
        double shared = m * (0.5 - m) * ratio;
        double numerator = (a + (m - 1)) * ratio * (a + (m - 0.5)) * shared;
        double denominator = m + shared + (a + m) * (lead + m * (1.0 + y)) / (a + (2 * m + 1));
        lower = 1.0 / (denominator + numerator * lower);
        upper = denominator + numerator / upper;
        value *= upper * lower;
        if (fabs(upper * lower - 1.0) < 3e-16) break;
    }
    return value;
}

static double normal_depth(double s, double *slope)
{
    double tail = scaled_normal_tail(s);

    *slope = NORMAL_PEAK / tail;
    return s < 1.0 ? -log1p(-erf(s * sqrt(0.5))) : 0.5 * s * s - log(2.0 * tail);
}

/* The tail is I_w(a, 1/2), with a = df/2 and w = 1/(1 + x^2/df) = exp(-s^2/df). */
static double student_depth(const credal_student *student, double s, double *slope)
{
    double a = 0.5 * student->df, log_w = -s * s / student->df;
    double y = -expm1(log_w), root = sqrt(student->df * y);

    if (y < 0.5 && a * y < 2.0) {
        double height = student->slope_at_zero * exp(-0.5 * s * s);
        double centre = height * root * central_series(a, y);
        *slope = height * s / (root * (1.0 - centre));
        return -log1p(-centre);
    }
    double fraction = tail_fraction(a, exp(log_w), y);
    *slope = s * (fraction / a) / y;
    return 0.5 * s * s - log(0.5 * student->slope_at_zero * root / fraction);
}

double credal_student_score(const credal_student *student, double depth)
{
    /* The depth is convex in s, and lies between s^2/2 and s^2/2 + slope_at_zero * s. */
    double c = student->slope_at_zero;
    double lowest = 2.0 * depth / (c + sqrt(c * c + 2.0 * depth)), highest = sqrt(2.0 * depth);
    double s = lowest;

    for (int i = 0; i < MAX_NEWTON_STEPS && s > 0.0; i++) {
        double slope;
        double reached =
            isinf(student->df) ? normal_depth(s, &slope) : student_depth(student, s, &slope);
        double step = (depth - reached) / slope;
        s = smaller(larger(s + step, lowest), highest);
        if (fabs(step) < 1e-8 * s) break; /* what is left is the square of this */
    }
    return s;
}
