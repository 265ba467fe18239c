/* Interpolation at the 16 Chebyshev points of [-1, 1]. */
#ifndef CREDAL_NUMERICS_CHEBYSHEV_H
#define CREDAL_NUMERICS_CHEBYSHEV_H

enum { CHEBYSHEV_POINTS = 16 };

extern const double credal_chebyshev_points[CHEBYSHEV_POINTS];

/* The coefficients, for polynomial16, of the polynomial with these values at the points.
 * Powers of x are a safe basis as long as the Chebyshev coefficients fall off quickly. */
void credal_chebyshev_fit(const double *values, double *coefficients);

#endif
