/* The tail of the standard normal distribution, without a branch. */
#ifndef CREDAL_NUMERICS_NORMAL_H
#define CREDAL_NUMERICS_NORMAL_H

#include "numerics/elementary.h"

#define NORMAL_PEAK 0.3989422804014327 /* the density at 0 */

/* exp(t^2/2) P(Z > t) for a finite t >= 0.
 *
 * Times t + 5 it is a smooth function of y = (t - 5)/(t + 5) on [-1, 1]. The coefficients are
 * those of its interpolant at 24 Chebyshev points, from mpmath's chebyfit. */
CREDAL_INLINE double scaled_normal_tail(double t)
{
    static const double c[24] = {
        0.769193049750063,      -0.6653825028900568,     0.49530561596998063,
        -0.31353315667128584,   0.16502036617018967,     -0.06911863870695671,
        0.02079506680331947,    -0.002993376760347635,   -0.0007978694284287862,
        0.0005448989774454366,  -5.9375585163440916e-05, -4.976236467507681e-05,
        1.6680843519640492e-05, 3.979457180792049e-06,   -2.768861633372941e-06,
        -3.337060350835977e-07, 4.334561019475754e-07,   3.87533092243584e-08,
        -6.740161179772032e-08, -7.068045653980906e-09,  9.268659037027118e-09,
        1.322102962781694e-09,  -7.842796363635921e-10,  -1.4191921893580604e-10,
    };
    double reciprocal = 1.0 / (t + 5.0);
    double y = (t - 5.0) * reciprocal;
    double y2 = y * y, y4 = y2 * y2, y8 = y4 * y4;
    return reciprocal * (polynomial8(c, y) + y8 * polynomial16(c + 8, y));
}

#endif
