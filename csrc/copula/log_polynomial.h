/* The logarithm of a polynomial whose coefficients are positive, and may be too large for a
 * double. The derivatives of Frank's, Gumbel's and Joe's generators hold one each. */
#ifndef CREDAL_COPULA_LOG_POLYNOMIAL_H
#define CREDAL_COPULA_LOG_POLYNOMIAL_H

#include "copula/tile.h"
#include "numerics/elementary.h"

typedef struct {
    size_t n_terms;
    bool in_logs; /* whether the coefficients are held as their logarithms */
    double *coefficients;
} log_polynomial;

/* Leaves logarithms for Horner's rule if no argument up to largest_x can overflow it. */
static inline void prefer_horner(log_polynomial *p, double largest_x)
{
    double growth = (double)p->n_terms * log(largest_x);

    for (size_t k = 0; k < p->n_terms; k++)
        if (fabs(p->coefficients[k]) + growth > 650.0) return;
    for (size_t k = 0; k < p->n_terms; k++) p->coefficients[k] = exp(p->coefficients[k]);
    p->in_logs = false;
}

/* Adds log p(x) to out, for each x >= 0. */
CREDAL_INLINE void add_log_polynomial(const log_polynomial *p, size_t rows, const double *x,
                                      double *out)
{
    const double *c = p->coefficients;
    tile_column sum, log_x, top;

    EACH_ROW(i, rows) sum[i] = 0.0;
    if (p->in_logs) {
        EACH_ROW(i, rows)
        {
            log_x[i] = simd_log(larger(x[i], 0x1p-1022));
            top[i] = c[0];
        }
        for (size_t k = 1; k < p->n_terms; k++) {
            double power = (double)k;
            EACH_ROW(i, rows) top[i] = larger(top[i], c[k] + power * log_x[i]);
        }
        for (size_t k = 0; k < p->n_terms; k++) {
            double power = (double)k;
            EACH_ROW(i, rows) sum[i] += simd_exp(c[k] + power * log_x[i] - top[i]);
        }
        EACH_ROW(i, rows) out[i] += top[i];
    } else {
        for (size_t k = p->n_terms; k-- > 0;) {
            EACH_ROW(i, rows) sum[i] = sum[i] * x[i] + c[k];
        }
    }
    EACH_ROW(i, rows) out[i] += simd_log(sum[i]);
}

#endif
