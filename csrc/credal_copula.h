/* Part of credal.h: include that. */
/* cffi: begin */

/* In every function here a u of exactly 0 or 1 stands for the nearest double between them. */

typedef enum { CREDAL_CLAYTON, CREDAL_FRANK, CREDAL_GUMBEL } credal_archimedean;

/* The log-density at each row of u (n by d, in [0, 1], d >= 2).
 *
 * theta is finite and at least 0, for Gumbel at least 1. At d = 2 Clayton's may go down to -1 and
 * Frank's may be any number. Where the density is 0 the result is -INFINITY. */
credal_status credal_archimedean_log_density(const credal_context *context,
                                             credal_archimedean family, double theta, size_t n,
                                             size_t d, const double *u, double *log_density);

/* The score sign(x) sqrt(df log1p(x^2/df)) of the t quantile x of each u, which is finite even
 * where x overflows. df = INFINITY gives the normal quantile itself. NaN stays NaN. */
credal_status credal_elliptical_scores(const credal_context *context, double df, size_t count,
                                       const double *u, double *scores);

/* The log-density of the t copula, or for df = INFINITY of the Gaussian, at each row of scores
 * (n by d, made with the same df). cholesky is the lower factor of the correlation matrix.
 * A coordinate whose score is NaN is integrated out. */
credal_status credal_elliptical_log_density(const credal_context *context, double df, size_t n,
                                            size_t d, const double *cholesky, const double *scores,
                                            double *log_density);

/* Kendall's tau-b (d by d) between the columns of a table, each pair over the rows in which
 * neither is NaN, and 0 where one of them is constant there.
 *
 * columns is d by n: one column after another. Each row of order sorts that column, NaN last. */
credal_status credal_kendall_tau(const credal_context *context, size_t n, size_t d,
                                 const double *columns, const int64_t *order, double *tau);

/* The log-density and distribution function, at m queries, of the Gaussian kernel estimate from
 * n >= 1 finite points. Points and queries both ascend, and NaN is in neither. */
credal_status credal_kernel_margin(const credal_context *context, size_t n, const double *points,
                                   double bandwidth, size_t m, const double *queries,
                                   double *log_density, double *cdf);

/* cffi: end */
