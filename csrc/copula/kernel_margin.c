/* Gaussian kernel sums in near-linear time, to a relative 1e-12 however far out the query is.
 * Lengths are in bandwidths, and t is a query's distance to the right of a point. Three things
 * save work:
 *
 *  - Points much farther from a query than its nearest one are left out.
 *  - The sorted points are halved again and again into boxes. A box that is narrow for its distance
 *    acts through the moments of its offsets e from the centre, since with Hermite polynomials
 *        phi(t - e) = phi(t) sum He_k(t) e^k/k!
 *        Phi(t - e) = Phi(t) - phi(t) sum He_k(t) e^(k+1)/(k+1)!
 *    The farther the query, the narrower the boxes that it needs, but the fewer points matter.
 *  - Neighbouring queries form a group, which is so narrow that no term that matters changes by
 *    more than e^4 across it. A large group is interpolated from 16 places.
 *
 * A few queries cannot repay the moments, and take their points one by one. */
#include "numerics/chebyshev.h"
#include "numerics/normal.h"
#include "support/memory.h"

enum { N_MOMENTS = 24, FEW_POINTS = 8, FEW_QUERIES = 3, MAX_DEPTH = 64, VECTOR = 4 };
enum { MAX_PLACES = CHEBYSHEV_POINTS };

/* The series is used where radius * (|t| + 4) is below this. Its terms then fall like 2.5^k/k!. */
#define SERIES_LIMIT 2.5
#define GROUP_SPREAD 4.0
/* From this distance on, log(n) is lost in the rounding of t^2/2, and the nearest point is all. */
#define LONE_GAP 1e7

typedef struct {
    size_t n;
    const double *points;
    const double *weights; /* NULL if all are 1, and then so is cumulative */
    double *cumulative;    /* n + 1 sums: the weight to the left of each point, and all of it */
    double least_weight;
    double bandwidth;
    double log_scale;  /* log(total weight * bandwidth * sqrt(2 pi)) */
    double negligible; /* by how much t^2 must exceed the least for all such terms not to matter */
    double (*moments)[N_MOMENTS]; /* sums of e^k/k! for each box, filled in when first needed */
} estimate;

typedef struct {
    size_t index, start, end; /* the children of box i are 2i and 2i + 1 */
} box;

/* Sums at a few places near a query. Places are offsets from it, as they may not be doubles. */
typedef struct {
    double anchor, gap; /* the query, and its distance from the nearest point */
    double width;       /* the offsets are in [0, width] */
    size_t n_places;    /* a multiple of VECTOR */
    double offset[MAX_PLACES];
    double density[MAX_PLACES]; /* sum of exp(-t^2/2), over exp(-gap^2/2) */
    double passed[MAX_PLACES];  /* weight of the points to the left */
    double tails[MAX_PLACES];   /* sum of Phi(t) minus passed, over exp(-gap^2/2) */
} group;

#define EACH_PLACE(i, g) EACH(i, (g)->n_places)

CREDAL_INLINE double distance(const estimate *e, double x, double point)
{
    return (x - point) / e->bandwidth;
}

CREDAL_INLINE double weight_of(const estimate *e, size_t point)
{
    return e->weights == NULL ? 1.0 : e->weights[point];
}

CREDAL_INLINE double weight_before(const estimate *e, size_t point)
{
    return e->weights == NULL ? (double)point : e->cumulative[point];
}

CREDAL_INLINE void fill_moments(const estimate *e, box b, double centre, double *moments)
{
    enum { CHUNK = 256 };
    double offsets[CHUNK], powers[CHUNK], factorial = 1.0;

    for (size_t start = b.start; start < b.end; start += CHUNK) {
        size_t count = b.end - start < CHUNK ? b.end - start : CHUNK;
        for (size_t i = 0; i < count; i++) {
            offsets[i] = distance(e, e->points[start + i], centre);
            powers[i] = weight_of(e, start + i);
        }
        for (size_t k = 0; k < N_MOMENTS; k++) {
            double sum = 0.0;
#pragma omp simd reduction(+ : sum)
            for (size_t i = 0; i < count; i++) {
                sum += powers[i];
                powers[i] *= offsets[i];
            }
            moments[k] += sum;
        }
    }
    for (size_t k = 1; k < N_MOMENTS; k++) {
        factorial *= (double)k;
        moments[k] /= factorial;
    }
}

/* Adds points of weight count around t, whose two series come to density and shift. */
CREDAL_INLINE void add_term(group *g, size_t i, double t, double count, double density,
                            double shift)
{
    double size = fabs(t);
    double height = simd_exp(-0.5 * (size - g->gap) * (size + g->gap));
    double tail = count * scaled_normal_tail(size);

    g->density[i] += height * density;
    g->passed[i] += t > 0.0 ? count : 0.0;
    g->tails[i] += height * ((t > 0.0 ? -tail : tail) - NORMAL_PEAK * shift);
}

CREDAL_INLINE void add_series(const estimate *e, box b, double centre, group *g)
{
    double *moments = e->moments[b.index], t = distance(e, g->anchor, centre);
    double hermite[MAX_PLACES], before[MAX_PLACES], density[MAX_PLACES], shift[MAX_PLACES];

    if (moments[0] == 0.0) fill_moments(e, b, centre, moments);
    EACH_PLACE(i, g)
    {
        hermite[i] = 1.0;
        before[i] = density[i] = shift[i] = 0.0;
    }
    for (size_t k = 0; k + 1 < N_MOMENTS; k++) {
        double order = (double)k;
        EACH_PLACE(i, g)
        {
            double now = hermite[i];
            density[i] += moments[k] * now;
            shift[i] += moments[k + 1] * now;
            hermite[i] = (t + g->offset[i]) * now - order * before[i];
            before[i] = now;
        }
    }
    EACH_PLACE(i, g) add_term(g, i, t + g->offset[i], moments[0], density[i], shift[i]);
}

/* Adds the box and returns true, or returns false if it has to be halved. */
CREDAL_INLINE bool add_box(const estimate *e, box b, double reach, group *g)
{
    double first = e->points[b.start], last = e->points[b.end - 1];
    double least = distance(e, g->anchor, last), most = distance(e, g->anchor, first) + g->width;
    size_t count = b.end - b.start;

    if (most < -reach) return true;
    if (least > reach) {
        double weight = weight_before(e, b.end) - weight_before(e, b.start);
        EACH_PLACE(i, g) g->passed[i] += weight;
        return true;
    }
    if (count == 1) {
        double weight = weight_of(e, b.start);
        EACH_PLACE(i, g) add_term(g, i, least + g->offset[i], weight, weight, 0.0);
        return true;
    }
    /* A few points are cheaper one by one, and have no room for moments. */
    if (count <= FEW_POINTS) return false;

    /* The centre is rounded, which matters when the points are only a few doubles apart. */
    double centre = 0.5 * first + 0.5 * last;
    double radius = larger(distance(e, last, centre), distance(e, centre, first));
    if (!(radius * (larger(most, -least) + 4.0) <= SERIES_LIMIT)) return false;
    add_series(e, b, centre, g);
    return true;
}

CREDAL_INLINE void sum_group(const estimate *e, group *g)
{
    double nearest = g->gap + g->width, reach = sqrt(nearest * nearest + e->negligible);
    box pending[MAX_DEPTH + 1] = {{1, 0, e->n}};
    size_t n_pending = 1;

    while (n_pending > 0) {
        box b = pending[--n_pending];
        if (add_box(e, b, reach, g)) continue;
        size_t middle = b.start + (b.end - b.start) / 2;
        pending[n_pending++] = (box){2 * b.index + 1, middle, b.end};
        pending[n_pending++] = (box){2 * b.index, b.start, middle};
    }
}

/* Evaluates the m queries of a group that has its anchor and gap. */
CREDAL_INLINE void evaluate_group(const estimate *e, group *g, size_t m, const double *queries,
                                  double *log_density, double *cdf)
{
    double log_height = -0.5 * g->gap * g->gap, height = exp(log_height), masses[MAX_PLACES] = {0};

    g->width = distance(e, queries[m - 1], g->anchor);
    bool interpolated = m > MAX_PLACES;
    g->n_places = interpolated ? MAX_PLACES : (m + VECTOR - 1) / VECTOR * VECTOR;
    for (size_t i = 0; i < (interpolated ? MAX_PLACES : m); i++)
        g->offset[i] = interpolated ? 0.5 * g->width * (1.0 + credal_chebyshev_points[i])
                                    : distance(e, queries[i], g->anchor);
    sum_group(e, g);

    /* The whole number is kept apart, so that a CDF near 1 is rounded only once. */
    double passed = g->passed[0], total = weight_before(e, e->n), least = 0.01 * e->least_weight;
    EACH_PLACE(i, g) masses[i] = (g->passed[i] - passed) + height * g->tails[i];
    if (interpolated) {
        double density_fit[MAX_PLACES], mass_fit[MAX_PLACES];
        double width = larger(g->width, 1e-300);
        credal_chebyshev_fit(g->density, density_fit);
        credal_chebyshev_fit(masses, mass_fit);
#pragma omp simd
        for (size_t i = 0; i < m; i++) {
            double x = 2.0 * distance(e, queries[i], g->anchor) / width - 1.0;
            log_density[i] = polynomial16(density_fit, x);
            cdf[i] = polynomial16(mass_fit, x);
        }
    } else {
        memcpy(log_density, g->density, m * sizeof *log_density);
        memcpy(cdf, masses, m * sizeof *cdf);
    }
#pragma omp simd
    for (size_t i = 0; i < m; i++) {
        /* The nearest point alone gives more than least; only rounding, far out, could give less.
         */
        log_density[i] = simd_log(larger(log_density[i], least)) + log_height - e->log_scale;
        cdf[i] = smaller(larger((passed + cdf[i]) / total, 0.0), 1.0);
    }
}

/* Evaluates one query, with a term for each point from start to end. */
CREDAL_INLINE void evaluate_alone(const estimate *e, double x, double gap, size_t start,
                                  size_t below, size_t end, double *log_density, double *cdf)
{
    enum { CHUNK = 256 };
    double density = 0.0, tails = 0.0, sizes[CHUNK], heights[CHUNK], ratios[CHUNK];

    /* In one loop, the long chains of the two functions would wait for each other. */
    for (; start < end; start += CHUNK) {
        size_t count = end - start < CHUNK ? end - start : CHUNK;
        const double *points = e->points + start;
        EACH(i, count) sizes[i] = smaller(fabs(distance(e, x, points[i])), 1e100);
        EACH(i, count) heights[i] = simd_exp(-0.5 * (sizes[i] - gap) * (sizes[i] + gap));
        EACH(i, count) ratios[i] = scaled_normal_tail(sizes[i]);
        if (e->weights != NULL) {
            EACH(i, count) heights[i] *= e->weights[start + i];
        }
#pragma omp simd reduction(+ : density, tails)
        for (size_t i = 0; i < count; i++) {
            density += heights[i];
            tails += heights[i] * (points[i] < x ? -ratios[i] : ratios[i]);
        }
    }
    double mass = weight_before(e, below) + exp(-0.5 * gap * gap) * tails;
    *log_density = log(density) - 0.5 * gap * gap - e->log_scale;
    *cdf = smaller(mass / weight_before(e, e->n), 1.0);
}

static size_t count_points_below(const estimate *e, double x)
{
    size_t low = 0, high = e->n;

    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (e->points[middle] < x) low = middle + 1;
        else high = middle;
    }
    return low;
}

CREDAL_INLINE credal_status evaluate(const credal_context *context, const estimate *e, size_t m,
                                     const double *queries, double *log_density, double *cdf)
{
    for (size_t start = 0, end; start < m; start = end) {
        double x = queries[start];
        size_t below = count_points_below(e, x);
        double gap = smaller(below > 0 ? distance(e, x, e->points[below - 1]) : INFINITY,
                             below < e->n ? distance(e, e->points[below], x) : INFINITY);

        if (credal_cancelled(context)) return CREDAL_ERR_CANCELLED;
        end = start + 1;
        if (!(gap < LONE_GAP)) {
            log_density[start] = -0.5 * gap * gap - e->log_scale;
            cdf[start] = weight_before(e, below) / weight_before(e, e->n);
            continue;
        }
        if (m <= FEW_QUERIES) {
            double reach = 1.01 * sqrt(gap * gap + e->negligible) * e->bandwidth;
            size_t first = count_points_below(e, nextafter(x - reach, -INFINITY));
            size_t last = count_points_below(e, nextafter(x + reach, INFINITY));
            evaluate_alone(e, x, gap, first, below, last, log_density + start, cdf + start);
            continue;
        }
        double width = GROUP_SPREAD / sqrt(gap * gap + e->negligible);
        while (end < m && distance(e, queries[end], x) <= width) end++;
        group g = {.anchor = x, .gap = gap};
        evaluate_group(e, &g, end - start, queries + start, log_density + start, cdf + start);
    }
    return CREDAL_OK;
}

CREDAL_AVX2 static credal_status evaluate_avx2(const credal_context *context, const estimate *e,
                                               size_t m, const double *queries, double *log_density,
                                               double *cdf)
{
    return evaluate(context, e, m, queries, log_density, cdf);
}

static credal_status sum_weights(estimate *e)
{
    e->cumulative = credal_allocate(e->n + 1, sizeof *e->cumulative);
    if (e->cumulative == NULL) return CREDAL_ERR_NO_MEMORY;
    e->least_weight = INFINITY;
    for (size_t i = 0; i < e->n; i++) {
        if (!(e->weights[i] > 0.0)) return CREDAL_ERR_ARGUMENT;
        e->least_weight = smaller(e->least_weight, e->weights[i]);
        e->cumulative[i + 1] = e->cumulative[i] + e->weights[i];
    }
    return isinf(e->cumulative[e->n]) ? CREDAL_ERR_ARGUMENT : CREDAL_OK;
}

credal_status credal_kernel_margin(const credal_context *context, size_t n, const double *points,
                                   const double *weights, double bandwidth, size_t m,
                                   const double *queries, double *log_density, double *cdf)
{
    credal_status status = CREDAL_OK;
    estimate e = {.n = n, .points = points, .weights = weights, .least_weight = 1.0};
    size_t n_boxes = 2;

    if (n == 0 || !(bandwidth > 0.0) || isinf(bandwidth)) return CREDAL_ERR_ARGUMENT;
    if (weights != NULL) status = sum_weights(&e);
    if (status != CREDAL_OK) goto done;
    e.bandwidth = bandwidth;
    e.log_scale = log(weight_before(&e, n) / NORMAL_PEAK) + log(bandwidth);
    e.negligible = 2.0 * (log(weight_before(&e, n) * 1e15) - log(e.least_weight));
    while (m > FEW_QUERIES && n_boxes * FEW_POINTS < n) n_boxes *= 2;
    e.moments = credal_allocate(n_boxes, sizeof *e.moments);
    if (e.moments == NULL) status = CREDAL_ERR_NO_MEMORY;
    else if (context->cpu == CREDAL_CPU_AVX2)
        status = evaluate_avx2(context, &e, m, queries, log_density, cdf);
    else status = evaluate(context, &e, m, queries, log_density, cdf);
done:
    credal_release(e.moments);
    credal_release(e.cumulative);
    return status;
}

credal_status credal_kernel_margins(const credal_context *context, size_t d, const int64_t *starts,
                                    const double *points, const double *weights,
                                    const double *bandwidths, size_t m, const double *queries,
                                    double *log_density, double *cdf)
{
    credal_status status = CREDAL_OK;

    for (size_t j = 0; j < d && status == CREDAL_OK; j++) {
        size_t row = j * m, n_known = m;
        if (starts[j] < 0 || starts[j + 1] < starts[j]) return CREDAL_ERR_ARGUMENT;
        for (; n_known > 0 && isnan(queries[row + n_known - 1]); n_known--)
            log_density[row + n_known - 1] = cdf[row + n_known - 1] = NAN;
        status =
            credal_kernel_margin(context, (size_t)(starts[j + 1] - starts[j]), points + starts[j],
                                 weights ? weights + starts[j] : NULL, bandwidths[j], n_known,
                                 queries + row, log_density + row, cdf + row);
    }
    return status;
}
