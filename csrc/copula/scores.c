/* Normal and t quantiles in bulk.
 *
 * Solving for one costs hundreds of operations. But score/depth (see student.h) is a smooth
 * function of the depth, so it is interpolated to full precision, in pieces that are fitted when
 * a value first falls into them. A result thus depends on nothing but its own u. */
#include "copula/tile.h"
#include "numerics/chebyshev.h"
#include "numerics/elementary.h"
#include "numerics/student.h"

/* A piece is half an octave of depth + 1/2, so the leading bits of that sum are its index. The
 * smallest double has depth 744. */
enum { PIECE_SHIFT = 51, N_PIECES = 22 };

/* Below this the score bends too sharply near 0 for the pieces, and each one is solved for. */
#define MIN_INTERPOLATED_DF 1.0

typedef struct {
    bool fitted;
    double centre, inverse_radius;
    double coefficients[CHEBYSHEV_POINTS];
} piece;

static void fit_piece(const credal_student *student, uint64_t index, piece *out)
{
    double start = double_of(bits_of(0.5) + (index << PIECE_SHIFT)) - 0.5;
    double end = double_of(bits_of(0.5) + ((index + 1) << PIECE_SHIFT)) - 0.5;
    double radius = 0.5 * (end - start), ratios[CHEBYSHEV_POINTS];

    out->fitted = true;
    out->centre = start + radius;
    out->inverse_radius = 1.0 / radius;
    for (int i = 0; i < CHEBYSHEV_POINTS; i++) {
        double depth = out->centre + radius * credal_chebyshev_points[i];
        ratios[i] = credal_student_score(student, depth) / depth;
    }
    credal_chebyshev_fit(ratios, out->coefficients);
}

CREDAL_INLINE double interpolate(const credal_student *student, piece *pieces, double depth)
{
    uint64_t index = (bits_of(depth + 0.5) - bits_of(0.5)) >> PIECE_SHIFT;
    piece *own = &pieces[index];

    if (!own->fitted) fit_piece(student, index, own);
    return depth * polynomial16(own->coefficients, (depth - own->centre) * own->inverse_radius);
}

CREDAL_INLINE void score_tile(const credal_student *student, piece *pieces, size_t rows,
                              const double *u, double *scores)
{
    tile_column size;

    EACH_ROW(i, rows)
    {
        /* The nearer tail is exact. NaN takes depth 0, so that no input can leave the pieces. */
        double inside = inside_unit_interval(u[i]);
        double tails = smaller(2.0 * smaller(inside, 1.0 - inside), 1.0);
        size[i] = -simd_log_probability(tails);
    }
    if (student->df >= MIN_INTERPOLATED_DF)
        for (size_t i = 0; i < rows; i++) size[i] = interpolate(student, pieces, size[i]);
    else
        for (size_t i = 0; i < rows; i++) size[i] = credal_student_score(student, size[i]);
    EACH_ROW(i, rows)
    {
        double score = copysign(size[i], u[i] - 0.5);
        scores[i] = u[i] == u[i] ? score : u[i];
    }
}

CREDAL_INLINE credal_status score_all(const credal_context *context, double df, size_t count,
                                      const double *u, double *scores)
{
    credal_student student = credal_student_of(df);
    piece pieces[N_PIECES] = {0};

    for (size_t start = 0; start < count; start += TILE_ROWS) {
        if (credal_cancelled(context)) return CREDAL_ERR_CANCELLED;
        score_tile(&student, pieces, rows_in_tile(start, count), u + start, scores + start);
    }
    return CREDAL_OK;
}

CREDAL_AVX2 static credal_status score_all_avx2(const credal_context *context, double df,
                                                size_t count, const double *u, double *scores)
{
    return score_all(context, df, count, u, scores);
}

credal_status credal_elliptical_scores(const credal_context *context, double df, size_t count,
                                       const double *u, double *scores)
{
    if (!(df > 0.0)) return CREDAL_ERR_ARGUMENT;
    return context->cpu == CREDAL_CPU_AVX2 ? score_all_avx2(context, df, count, u, scores)
                                           : score_all(context, df, count, u, scores);
}
