#include "tree/estimate.h"

/* The z at which the normal upper tail is `tail`, at most 1/2, by bisection to the last bit. */
static double normal_deviate(double tail)
{
    double low = 0, high = 40;
    for (int step = 0; step < 64; step++) {
        const double middle = (low + high) / 2;
        if (erfc(middle / sqrt(2.0)) / 2 > tail) low = middle;
        else high = middle;
    }
    return low;
}

void credal_estimator_init(double confidence, error_estimator *estimator)
{
    *estimator = (error_estimator){.confidence = confidence, .z = normal_deviate(confidence)};
}

/* Wilson's limit with a continuity correction, for one error or more. */
static double wilson_extra(double z, double n, double errors)
{
    if (errors + 0.5 >= n) return greater(n - errors, 0);
    const double f = (errors + 0.5) / n, spread = sqrt(f * (1 - f) / n + z * z / (4 * n * n));
    return n * (f + z * z / (2 * n) + z * spread) / (1 + z * z / n) - errors;
}

static double estimate(const error_estimator *estimator, double n, double errors)
{
    if (errors >= 1) return errors + wilson_extra(estimator->z, n, errors);
    /* The exact binomial limit for no errors, and a straight line from there to one. */
    const double without_errors = n * (1 - pow(estimator->confidence, 1 / n));
    if (errors == 0) return without_errors;
    return errors + without_errors + errors * (wilson_extra(estimator->z, n, 1) - without_errors);
}

double credal_estimate_errors(error_estimator *estimator, double weight, double errors)
{
    if (weight < EPS) return 0;
    if (weight >= N_REMEMBERED || weight != (int)weight || errors != (int)errors) {
        return estimate(estimator, weight, errors);
    }
    double *remembered = &estimator->remembered[(int)weight][(int)errors];
    if (*remembered == 0) *remembered = estimate(estimator, weight, errors);
    return *remembered;
}
