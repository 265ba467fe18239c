#include "numerics/chebyshev.h"

enum { N = CHEBYSHEV_POINTS };

/* -cos(pi (i + 1/2) / 16) */
const double credal_chebyshev_points[N] = {
    -0.9951847266721969, -0.9569403357322088,  -0.881921264348355,  -0.773010453362737,
    -0.6343932841636455, -0.47139673682599764, -0.2902846772544624, -0.0980171403295606,
    0.0980171403295606,  0.2902846772544624,   0.47139673682599764, 0.6343932841636455,
    0.773010453362737,   0.881921264348355,    0.9569403357322088,  0.9951847266721969,
};

void credal_chebyshev_fit(const double *values, double *coefficients)
{
    /* T_k and T_(k-1), as values at the points and as coefficients. T_(-1) is T_1. */
    double at[N], at_before[N], powers[N] = {1.0}, powers_before[N] = {0.0, 1.0};
    double residuals[N];

    for (int i = 0; i < N; i++) {
        at[i] = 1.0;
        at_before[i] = credal_chebyshev_points[i];
        residuals[i] = values[i];
        coefficients[i] = 0.0;
    }
    for (int k = 0; k < N; k++) {
        double weight = 0.0;
        for (int i = 0; i < N; i++) weight += residuals[i] * at[i];
        weight *= (k == 0 ? 1.0 : 2.0) / (double)N;
        for (int i = N - 1; i >= 0; i--) {
            /* Taking each term out keeps its rounding errors from the smaller ones after it. */
            residuals[i] -= weight * at[i];
            coefficients[i] += weight * powers[i];

            double next_at = 2.0 * credal_chebyshev_points[i] * at[i] - at_before[i];
            double next_power = (i > 0 ? 2.0 * powers[i - 1] : 0.0) - powers_before[i];
            at_before[i] = at[i];
            at[i] = next_at;
            powers_before[i] = powers[i];
            powers[i] = next_power;
        }
    }
}
