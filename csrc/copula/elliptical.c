/* Log-densities of the Gaussian and t copulas. With quantiles x, R = LL' and q = |L^-1 x|^2:
 *
 *   Gaussian  -sum log L_jj - (q - |x|^2)/2
 *   t         -sum log L_jj - (df + d)/2 log1p(q/df) + (df + 1)/2 sum log1p(x_j^2/df) + constant */
#include "copula/tile.h"
#include "numerics/elementary.h"
#include "numerics/student.h"
#include "support/memory.h"

typedef struct {
    size_t d, stride;
    const double *cholesky; /* d rows, stride apart */
    double constant;        /* all terms that do not depend on the row */
} factor;

typedef struct {
    double df;
    factor whole;
    double *gamma_terms; /* the t density's constant in 0 to d dimensions */
    tile_column *tile;

    /* The margin of the last row with unknown coordinates. The next often has the same. */
    factor margin;
    size_t *known;
    double *margin_cholesky;
} workspace;

/* lgamma(a + k/2) + (k - 1) lgamma(a) - k lgamma(a + 1/2) with a = df/2, in half steps. */
static void fill_gamma_terms(double df, size_t d, double *terms)
{
    double a = 0.5 * df, first = credal_log_gamma_ratio(a);

    for (size_t k = 0; k < d; k++) {
        double step = 0.5 * (double)k;
        terms[k + 1] = terms[k] + credal_log_gamma_ratio(a + step) - first + 0.5 * log1p(step / a);
    }
}

static factor factor_of(const workspace *work, size_t d, size_t stride, const double *cholesky)
{
    factor result = {d, stride, cholesky, work->gamma_terms[d]};

    for (size_t j = 0; j < d; j++) result.constant -= log(cholesky[j * stride + j]);
    return result;
}

/* The known rows of L are a square root of the margin's matrix. Rotating their columns makes them
 * triangular again, which, unlike a new factorisation, cannot fail by rounding. */
static void factor_margin(workspace *work, size_t n_known)
{
    size_t d = work->whole.d;
    double *rows = work->margin_cholesky;

    for (size_t i = 0; i < n_known; i++) {
        size_t length = work->known[i] + 1;
        memcpy(rows + i * d, work->whole.cholesky + work->known[i] * d, length * sizeof *rows);
    }
    for (size_t i = 0; i < n_known; i++) {
        for (size_t j = work->known[i]; j > i; j--) {
            double left = rows[i * d + j - 1], right = rows[i * d + j];
            double length = sqrt(left * left + right * right);
            double cosine = left / length, sine = right / length;
            for (size_t row = i; row < n_known; row++) {
                double *pair = rows + row * d + j - 1, first = pair[0];
                pair[0] = cosine * first + sine * pair[1];
                pair[1] = cosine * pair[1] - sine * first;
            }
        }
    }
    work->margin = factor_of(work, n_known, d, rows);
}

/* Overwrites each row x of the tile with L^-1 x, and writes its squared length to q. */
CREDAL_INLINE void whiten(const factor *f, size_t rows, tile_column *tile, double *q)
{
    EACH_ROW(i, rows) q[i] = 0.0;
    for (size_t j = 0; j < f->d; j++) {
        const double *l = f->cholesky + j * f->stride;
        double inverse = 1.0 / l[j];
        size_t k = 0;
        for (; k + 4 <= j; k += 4) {
            EACH_ROW(i, rows)
            {
                tile[j][i] -= (l[k] * tile[k][i] + l[k + 1] * tile[k + 1][i]) +
                              (l[k + 2] * tile[k + 2][i] + l[k + 3] * tile[k + 3][i]);
            }
        }
        for (; k < j; k++) {
            EACH_ROW(i, rows) tile[j][i] -= l[k] * tile[k][i];
        }
        EACH_ROW(i, rows)
        {
            tile[j][i] *= inverse;
            q[i] += tile[j][i] * tile[j][i];
        }
    }
}

CREDAL_INLINE void gaussian_tile(const factor *f, const double *squares, size_t rows,
                                 tile_column *tile, double *out)
{
    tile_column q;

    whiten(f, rows, tile, q);
    EACH_ROW(i, rows) out[i] = f->constant - 0.5 * (q[i] - squares[i]);
}

/* score^2/df is log1p(x^2/df). Where x^2/df is beyond e^200, the row is scaled down to that. */
CREDAL_INLINE void student_tile(const factor *f, double df, const double *squares, size_t rows,
                                tile_column *tile, double *out)
{
    double inverse_df = 1.0 / df, d = (double)f->d;
    tile_column top, q;

    EACH_ROW(i, rows) top[i] = 200.0;
    for (size_t j = 0; j < f->d; j++) {
        EACH_ROW(i, rows) top[i] = larger(top[i], tile[j][i] * tile[j][i] * inverse_df);
    }
    for (size_t j = 0; j < f->d; j++) {
        EACH_ROW(i, rows)
        {
            double size = tile[j][i] * tile[j][i] * inverse_df;
            double scaled = top[i] > 200.0 ? (size - top[i]) + 200.0 : size;
            tile[j][i] = copysign(sqrt(simd_expm1(larger(scaled, 0.0))), tile[j][i]);
        }
    }
    whiten(f, rows, tile, q);
    EACH_ROW(i, rows)
    {
        double radial = (top[i] - 200.0) + simd_log1p(q[i]);
        out[i] = f->constant + 0.5 * ((df + 1.0) * inverse_df * squares[i] - (df + d) * radial);
    }
}

/* A row with a NaN gives NaN, through the sum of its squares. */
CREDAL_INLINE void evaluate_tile(const workspace *work, const factor *f, size_t rows, double *out)
{
    tile_column squares, *tile = work->tile;

    EACH_ROW(i, rows) squares[i] = 0.0;
    for (size_t j = 0; j < f->d; j++) {
        EACH_ROW(i, rows) squares[i] += tile[j][i] * tile[j][i];
    }
    if (isinf(work->df)) gaussian_tile(f, squares, rows, tile, out);
    else student_tile(f, work->df, squares, rows, tile, out);
}

static double evaluate_incomplete_row(workspace *work, const double *scores)
{
    size_t n_known = 0;
    bool same = true;
    double result;

    for (size_t j = 0; j < work->whole.d; j++) {
        if (isnan(scores[j])) continue;
        same = same && work->known[n_known] == j;
        work->known[n_known] = j;
        work->tile[n_known++][0] = scores[j];
    }
    if (!same || n_known != work->margin.d) factor_margin(work, n_known);
    if (n_known < 2) return 0.0;
    evaluate_tile(work, &work->margin, 1, &result);
    return result;
}

CREDAL_INLINE credal_status evaluate(const credal_context *context, workspace *work, size_t n,
                                     const double *scores, double *out)
{
    size_t d = work->whole.d;

    for (size_t start = 0; start < n; start += TILE_ROWS) {
        size_t rows = rows_in_tile(start, n);
        if (credal_cancelled(context)) return CREDAL_ERR_CANCELLED;
        load_tile(rows, d, scores + start * d, work->tile);
        evaluate_tile(work, &work->whole, rows, out + start);
        for (size_t i = start; i < start + rows; i++) {
            if (!isnan(out[i])) continue;
            if (credal_cancelled(context)) return CREDAL_ERR_CANCELLED;
            if (work->margin_cholesky == NULL)
                work->margin_cholesky = credal_allocate(d * d, sizeof(double));
            if (work->margin_cholesky == NULL) return CREDAL_ERR_NO_MEMORY;
            out[i] = evaluate_incomplete_row(work, scores + i * d);
        }
    }
    return CREDAL_OK;
}

CREDAL_AVX2 static credal_status evaluate_avx2(const credal_context *context, workspace *work,
                                               size_t n, const double *scores, double *out)
{
    return evaluate(context, work, n, scores, out);
}

credal_status credal_elliptical_log_density(const credal_context *context, double df, size_t n,
                                            size_t d, const double *cholesky, const double *scores,
                                            double *log_density)
{
    credal_status status = CREDAL_ERR_NO_MEMORY;
    workspace work = {0};

    if (!(df > 0.0) || d == 0) return CREDAL_ERR_ARGUMENT;
    for (size_t j = 0; j < d; j++)
        if (!(cholesky[j * d + j] > 0.0)) return CREDAL_ERR_ARGUMENT;

    work.df = credal_student_of(df).df;
    work.gamma_terms = credal_allocate(d + 1, sizeof *work.gamma_terms);
    work.tile = credal_allocate(d, sizeof *work.tile);
    work.known = credal_allocate(d, sizeof *work.known);
    if (work.gamma_terms == NULL || work.tile == NULL || work.known == NULL) goto done;

    if (!isinf(df)) fill_gamma_terms(work.df, d, work.gamma_terms);
    work.whole = factor_of(&work, d, d, cholesky);
    status = context->cpu == CREDAL_CPU_AVX2 ? evaluate_avx2(context, &work, n, scores, log_density)
                                             : evaluate(context, &work, n, scores, log_density);
done:
    credal_release(work.gamma_terms);
    credal_release(work.tile);
    credal_release(work.known);
    credal_release(work.margin_cholesky);
    return status;
}
