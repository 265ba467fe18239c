/* Heavy-tailed kernel margins by Fourier series, for the many short columns of a classifier's fit.
 *
 * Lengths are in bandwidths. On a circle of length L, with w = 2 pi/L and g_k = exp(-(kw)^2/2),
 *     phi(t - e) = 1/L       + (2/L) sum g_k cos(kw(t - e))
 *     Phi(t - e) = 1/2 + (t - e)/L + (2/L) sum g_k sin(kw(t - e))/(kw)
 * if t and e are well short of meeting round the back. So all points e act through two sums for
 * each k, and nothing is sorted. The error is absolute, about 1e-15 of the total weight, which
 * would spoil a plain kernel estimate's tails. Here the Cauchy part lies above it. */
#include "numerics/elementary.h"

enum { CHUNK = 128, MAX_MODES = 256 };

#define REACH 9.0         /* a kernel is 1e-18 this far out */
#define MAX_FREQUENCY 8.5 /* and g is 2e-16 here */

typedef struct {
    double centre, length, frequency;
    double precision;                            /* 1 over the bandwidth */
    double total, first_moment;                  /* of the weights, and of the weights times e */
    size_t n_modes;                              /* an even number */
    double cosines[MAX_MODES], sines[MAX_MODES]; /* entry k - 1 is (2/L) g_k sum weight cos(kwe) */
} series;

/* Angles wt, and their k-fold, as points of the unit circle. */
typedef struct {
    double t[CHUNK], step_x[CHUNK], step_y[CHUNK], x[CHUNK], y[CHUNK];
} phases;

/* For an angle in [-pi, pi]: Taylor's series at a quarter of it, doubled twice. */
CREDAL_INLINE void unit_circle(double angle, double *x, double *y)
{
    static const double odd[8] = {
        -1.0 / 6,        1.0 / 120,        -1.0 / 5040,          1.0 / 362880,
        -1.0 / 39916800, 1.0 / 6227020800, -1.0 / 1307674368000, 1.0 / 355687428096000};
    static const double even[8] = {
        -1.0 / 2,       1.0 / 24,        -1.0 / 720,         1.0 / 40320,
        -1.0 / 3628800, 1.0 / 479001600, -1.0 / 87178291200, 1.0 / 20922789888000};
    double a = 0.25 * angle, z = a * a;
    double sine = a + a * z * polynomial8(odd, z), cosine = 1.0 + z * polynomial8(even, z);
    double half_sine = 2.0 * sine * cosine, half_cosine = 1.0 - 2.0 * sine * sine;

    *x = (half_cosine - half_sine) * (half_cosine + half_sine);
    *y = 2.0 * half_sine * half_cosine;
}

/* The Cauchy distribution function, from Taylor's series of an arctangent below tan(pi/8). */
CREDAL_INLINE double cauchy_cdf(double s)
{
    static const double c[20] = {1.0,       -1.0 / 3,  1.0 / 5,   -1.0 / 7,  1.0 / 9,
                                 -1.0 / 11, 1.0 / 13,  -1.0 / 15, 1.0 / 17,  -1.0 / 19,
                                 1.0 / 21,  -1.0 / 23, 1.0 / 25,  -1.0 / 27, 1.0 / 29,
                                 -1.0 / 31, 1.0 / 33,  -1.0 / 35, 1.0 / 37,  -1.0 / 39};
    double size = fabs(s), low = smaller(size, 1.0), high = larger(size, 1.0);
    double turns = low > 0.4142 * high ? 1.0 : 0.0; /* by pi/4 */
    double x = (low - turns * high) / (high + turns * low), z = x * x;
    double angle = x * (polynomial4(c, z) + (z * z) * (z * z) * polynomial16(c + 4, z));
    double share = angle * (1.0 / PI) + 0.25 * turns;
    double tail = size > 1.0 ? share : 0.5 - share;

    return s < 0.0 ? tail : 1.0 - tail;
}

/* A missing value, and one beyond reach, go to an end of the circle's range. */
CREDAL_INLINE void start_phases(const series *s, size_t count, const double *values, phases *p)
{
    double end = 0.5 * s->length;

    EACH(i, count) p->t[i] = smaller(larger((values[i] - s->centre) * s->precision, -end), end);
    EACH(i, count) unit_circle(s->frequency * p->t[i], &p->step_x[i], &p->step_y[i]);
}

/* Turns a phase on by two modes, which halves the loads and stores, and gives the one between. */
CREDAL_INLINE void advance(phases *p, size_t i, double *x, double *y)
{
    *x = p->x[i] * p->step_x[i] - p->y[i] * p->step_y[i];
    *y = p->x[i] * p->step_y[i] + p->y[i] * p->step_x[i];
    p->x[i] = 2.0 * p->step_x[i] * *x - p->x[i];
    p->y[i] = 2.0 * p->step_x[i] * *y - p->y[i];
}

CREDAL_INLINE void add_points(series *s, size_t count, const double *points, const double *weights)
{
    phases p;

    start_phases(s, count, points, &p);
    for (size_t i = 0; i < count; i++) {
        p.x[i] = isnan(points[i]) ? 0.0 : weights == NULL ? 1.0 : weights[i];
        p.y[i] = 0.0;
        s->total += p.x[i];
        s->first_moment += p.x[i] * p.t[i];
    }
    for (size_t k = 0; k < s->n_modes; k += 2) {
        double a = 0.0, b = 0.0, next_a = 0.0, next_b = 0.0;
#pragma omp simd reduction(+ : a, b, next_a, next_b)
        for (size_t i = 0; i < count; i++) {
            double x, y;
            advance(&p, i, &x, &y);
            a += x;
            b += y;
            next_a += p.x[i];
            next_b += p.y[i];
        }
        s->cosines[k] += a;
        s->sines[k] += b;
        s->cosines[k + 1] += next_a;
        s->sines[k + 1] += next_b;
    }
}

CREDAL_INLINE void evaluate_chunk(const series *s, double location, double scale, size_t count,
                                  const double *queries, double *log_density, double *cdf)
{
    phases p;
    double density[CHUNK], mass[CHUNK], z[CHUNK];
    double end = 0.5 * s->length, share = 1.0 / (s->total + 1.0);
    double log_scale = log(scale) + log1p(s->total), ratio = scale * s->precision;

    start_phases(s, count, queries, &p);
    EACH(i, count)
    {
        p.x[i] = 1.0;
        p.y[i] = mass[i] = 0.0;
        density[i] = s->total / s->length;
    }
    for (size_t k = 0; k < s->n_modes; k += 2) {
        double a[2], b[2], mass_a[2], mass_b[2];
        for (size_t j = 0; j < 2; j++) {
            double radius = 1.0 / ((double)(k + j + 1) * s->frequency);
            mass_a[j] = radius * (a[j] = s->cosines[k + j]);
            mass_b[j] = radius * (b[j] = s->sines[k + j]);
        }
        EACH(i, count)
        {
            double x, y;
            advance(&p, i, &x, &y);
            density[i] += (a[0] * x + b[0] * y) + (a[1] * p.x[i] + b[1] * p.y[i]);
            mass[i] += (mass_a[0] * y - mass_b[0] * x) + (mass_a[1] * p.y[i] - mass_b[1] * p.x[i]);
        }
    }
    /* Short loops, in which no long chain of operations waits for another. */
    EACH(i, count)
    {
        z[i] = smaller(larger((queries[i] - location) * (1.0 / scale), -1e100), 1e100);
        double height = fabs(p.t[i]) < end ? larger(density[i], 0.0) : 0.0;
        density[i] = height * ratio + (1.0 / PI) / (1.0 + z[i] * z[i]);
        mass[i] += 0.5 * s->total + (s->total * p.t[i] - s->first_moment) * (1.0 / s->length);
        mass[i] = smaller(larger(mass[i], 0.0), s->total);
    }
    /* The last term is 0, or NaN for a missing value. */
    EACH(i, count) log_density[i] = simd_log(density[i]) - log_scale + 0.0 * queries[i];
    EACH(i, count) cdf[i] = (mass[i] + cauchy_cdf(z[i])) * share + 0.0 * queries[i];
}

/* Lays out the circle, and returns false if the points do not fit on one. */
static bool lay_out(size_t n, const double *points, double bandwidth, series *s)
{
    double low = INFINITY, high = -INFINITY;

    for (size_t i = 0; i < n; i++) {
        low = smaller(points[i], low);
        high = larger(points[i], high);
    }
    double span = (high - low) / bandwidth;
    if (!(bandwidth > 0.0 && span >= 0.0 && span <= CREDAL_MAX_SERIES_SPAN)) return false;
    *s = (series){.centre = 0.5 * low + 0.5 * high, .precision = 1.0 / bandwidth};
    s->length = span + 2.0 * REACH;
    s->frequency = 2.0 * PI / s->length;
    s->n_modes = 2 * (size_t)(MAX_FREQUENCY / s->frequency / 2.0);
    return true;
}

CREDAL_INLINE credal_status evaluate(const credal_context *context, size_t n, size_t m,
                                     const double *column, const double *weights,
                                     const double *shape, double *log_density, double *cdf)
{
    series s;

    if (!lay_out(n, column, shape[0], &s) || !(shape[2] > 0.0)) return CREDAL_ERR_ARGUMENT;
    for (size_t i = 0; i < n; i += CHUNK) {
        if (credal_cancelled(context)) return CREDAL_ERR_CANCELLED;
        add_points(&s, n - i < CHUNK ? n - i : CHUNK, column + i, weights ? weights + i : NULL);
    }
    for (size_t k = 0; k < s.n_modes; k++) {
        double frequency = (double)(k + 1) * s.frequency;
        double factor = 2.0 / s.length * simd_exp(-0.5 * frequency * frequency);
        s.cosines[k] *= factor;
        s.sines[k] *= factor;
    }
    for (size_t i = 0; i < m; i += CHUNK) {
        if (credal_cancelled(context)) return CREDAL_ERR_CANCELLED;
        evaluate_chunk(&s, shape[1], shape[2], m - i < CHUNK ? m - i : CHUNK, column + i,
                       log_density + i, cdf + i);
    }
    return CREDAL_OK;
}

CREDAL_AVX2 static credal_status evaluate_avx2(const credal_context *context, size_t n, size_t m,
                                               const double *column, const double *weights,
                                               const double *shape, double *log_density,
                                               double *cdf)
{
    return evaluate(context, n, m, column, weights, shape, log_density, cdf);
}

credal_status credal_heavy_margins(const credal_context *context, size_t d, size_t n, size_t m,
                                   const double *columns, const double *weights,
                                   const double *shapes, double *log_density, double *cdf)
{
    credal_status status = n <= m ? CREDAL_OK : CREDAL_ERR_ARGUMENT;

    for (size_t j = 0; j < d && status == CREDAL_OK; j++) {
        const double *column = columns + j * m, *shape = shapes + 3 * j;
        double *logs = log_density + j * m, *masses = cdf + j * m;
        status = context->cpu == CREDAL_CPU_AVX2
                     ? evaluate_avx2(context, n, m, column, weights, shape, logs, masses)
                     : evaluate(context, n, m, column, weights, shape, logs, masses);
    }
    return status;
}
