/* Integrating missing coordinates out of normal densities.
 *
 * With precision P, z = x - mean, b = Pz and missing coordinates M, the known coordinates have the
 * squared distance z'b - b_M' inv(P_MM) b_M, and their determinant is det(P_MM)/det(P). So a row
 * costs the cube of what it lacks, not of what it has. */
#include <math.h>

#include "support/cpu.h"
#include "support/memory.h"

/* P_MM = L D L', for the m coordinates in `missing`. */
typedef struct {
    size_t m;
    size_t *missing;
    double *lower;   /* the rows of L, m apart, without their diagonal of ones */
    double *inverse; /* 1/D */
    double *vector;  /* what `eliminate` works on */
    double log_determinant;
} block;

/* Overwrites the vector's first k values v with L^-1 v, and returns v' inv(L D L') v. */
static double eliminate(const block *b, size_t k)
{
    double *v = b->vector, total = 0.0;

    for (size_t i = 0; i < k; i++) {
        const double *l = b->lower + i * b->m;
        double sum = 0.0;
#pragma omp simd reduction(+ : sum)
        for (size_t j = 0; j < i; j++) sum += l[j] * v[j];
        v[i] -= sum;
        total += v[i] * v[i] * b->inverse[i];
    }
    return total;
}

/* Returns false unless P_MM is positive definite. */
static bool factorise(block *b, size_t d, const double *precision)
{
    b->log_determinant = 0.0;
    for (size_t i = 0; i < b->m; i++) {
        const double *row = precision + b->missing[i] * d;
        double pivot;
        for (size_t j = 0; j < i; j++) b->vector[j] = row[b->missing[j]];
        pivot = row[b->missing[i]] - eliminate(b, i);
        if (!(pivot > 0.0)) return false;
        for (size_t j = 0; j < i; j++) b->lower[i * b->m + j] = b->vector[j] * b->inverse[j];
        b->inverse[i] = 1.0 / pivot;
        b->log_determinant += log(pivot);
    }
    return true;
}

/* Takes a row's missing coordinates, and returns whether the block had the same before. */
static bool select_missing(block *b, size_t d, const uint8_t *is_missing)
{
    size_t m = 0;
    bool same = true;

    for (size_t j = 0; j < d; j++) {
        if (!is_missing[j]) continue;
        same = same && m < b->m && b->missing[m] == j;
        b->missing[m++] = j;
    }
    same = same && m == b->m;
    b->m = m;
    return same;
}

static credal_status correct_rows(const credal_context *context, block *b, size_t p, size_t n,
                                  size_t d, const double *precision, const double *gradients,
                                  const uint8_t *is_missing, double *out)
{
    b->m = 0;
    b->log_determinant = 0.0;
    for (size_t i = 0; i < n; i++) {
        if (credal_cancelled(context)) return CREDAL_ERR_CANCELLED;
        if (!select_missing(b, d, is_missing + i * d) && !factorise(b, d, precision))
            return CREDAL_ERR_ARGUMENT;
        for (size_t k = 0; k < p; k++) {
            const double *gradient = gradients + (k * n + i) * d;
            for (size_t j = 0; j < b->m; j++) b->vector[j] = gradient[b->missing[j]];
            out[k * n + i] = b->log_determinant - eliminate(b, b->m);
        }
    }
    return CREDAL_OK;
}

credal_status credal_integrate_out(const credal_context *context, size_t n_matrices, size_t p,
                                   size_t n, size_t d, const double *precisions,
                                   const double *gradients, const uint8_t *is_missing, double *out)
{
    credal_status status = CREDAL_ERR_NO_MEMORY;
    block b = {0};

    if (d == 0) return CREDAL_ERR_ARGUMENT;
    b.missing = credal_allocate(d, sizeof *b.missing);
    b.lower = credal_allocate(d, d * sizeof *b.lower);
    b.inverse = credal_allocate(d, sizeof *b.inverse);
    b.vector = credal_allocate(d, sizeof *b.vector);
    if (b.missing == NULL || b.lower == NULL || b.inverse == NULL || b.vector == NULL) goto done;

    status = CREDAL_OK;
    for (size_t k = 0; k < n_matrices && status == CREDAL_OK; k++) {
        status = correct_rows(context, &b, p, n, d, precisions + k * d * d,
                              gradients + k * p * n * d, is_missing, out + k * p * n);
    }
done:
    credal_release(b.missing);
    credal_release(b.lower);
    credal_release(b.inverse);
    credal_release(b.vector);
    return status;
}
