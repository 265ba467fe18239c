/* Probabilities, leaves and votes, a block of rows at a time. */
#include <string.h>

#include "support/bits.h"
#include "support/cpu.h"
#include "tree/entropy.h"
#include "tree/table.h"
#include "tree/walk.h"

/* Forks and fractional weights can round an exact tie; this close to 1/2 is 1/2. */
#define TIE_TOLERANCE 5e-13

typedef struct {
    const credal_context *context;
    const credal_query *query;
    walker walker;
    double *scratch;

    double *sums;
    int32_t *nodes;

    int32_t n_labels;
    const int32_t *first, *second;
    bool soft;
} job;

/* Deals with the loaded block, which starts at this position among the query's rows. */
typedef credal_status block_handler(job *j, size_t start);

static credal_status for_each_block(job *j, size_t n_scratch, block_handler *handle)
{
    credal_status status = credal_walker_init(j->query, &j->walker);
    j->scratch = credal_allocate(n_scratch, sizeof *j->scratch);
    if (status == CREDAL_OK && j->scratch == NULL) status = CREDAL_ERR_NO_MEMORY;
    for (int64_t start = 0; status == CREDAL_OK && start < j->query->n_rows; start += BLOCK_ROWS) {
        status = credal_load_block(&j->walker, (int32_t)start);
        if (status == CREDAL_OK) status = handle(j, (size_t)start);
    }
    credal_walker_free(&j->walker);
    credal_release(j->scratch);
    return status;
}

static credal_status walk_tree(job *j, int32_t tree, bool forks)
{
    return credal_cancelled(j->context) ? CREDAL_ERR_CANCELLED
                                        : credal_walk(&j->walker, tree, forks);
}

/* Writes a leaf's class frequencies, which an empty leaf takes from its parent. */
static void frequencies(const credal_trees *trees, const visit *leaf, double *out)
{
    const int64_t node = weight_at(trees, leaf->node) < EPS ? leaf->parent : leaf->node;
    const double weight = weight_at(trees, node);
    for (int32_t k = 0; k < trees->n_classes; k++) {
        out[k] = weight > 0 ? count_at(trees, node, k) / weight : 1.0 / trees->n_classes;
    }
}

/* Fills three vectors, which are indexed by credal_bound, as far as the query needs them. */
static void describe_leaf(const credal_query *query, const visit *leaf, double *vectors)
{
    const credal_trees *trees = query->trees;
    const size_t n = (size_t)trees->n_classes;
    if (query->bound == CREDAL_POINT) {
        frequencies(trees, leaf, vectors);
        return;
    }
    const bool is_empty = weight_at(trees, leaf->node) < EPS && leaf->parent != leaf->node;
    for (int32_t k = 0; k < trees->n_classes; k++) {
        vectors[k] = is_empty ? 0 : count_at(trees, leaf->node, k);
    }
    credal_intervals(query->model, n, vectors, vectors + CREDAL_LOWER * n,
                     vectors + CREDAL_UPPER * n);
}

static credal_status sum_block(job *j, size_t start)
{
    const size_t n = (size_t)j->query->trees->n_classes;
    const double *probabilities = j->scratch + (size_t)j->query->bound * n;
    double *sums = j->sums + start * n;
    memset(sums, 0, (size_t)j->walker.n_rows * n * sizeof *sums);
    for (int32_t tree = 0; tree < j->query->trees->n_trees; tree++) {
        TRY(walk_tree(j, tree, true));
        for (size_t a = 0; a < j->walker.arrivals.size; a++) {
            const visit *leaf = &j->walker.arrivals.items[a];
            describe_leaf(j->query, leaf, j->scratch);
            for (uint64_t rows = leaf->rows; rows != 0; rows &= rows - 1) {
                double *row = sums + (size_t)lowest_bit(rows) * n;
                for (size_t k = 0; k < n; k++) row[k] += leaf->share * probabilities[k];
            }
        }
    }
    return CREDAL_OK;
}

static bool is_valid_bound(const credal_query *query)
{
    return query->bound == CREDAL_POINT ||
           ((query->bound == CREDAL_LOWER || query->bound == CREDAL_UPPER) && query->model.s >= 0);
}

credal_status credal_predict(const credal_context *context, const credal_query *query, double *sums)
{
    if (!is_valid_bound(query)) return CREDAL_ERR_ARGUMENT;
    job j = {.context = context, .query = query, .sums = sums};
    return for_each_block(&j, 3 * (size_t)query->trees->n_classes, sum_block);
}

static credal_status apply_block(job *j, size_t start)
{
    const credal_trees *trees = j->query->trees;
    for (int32_t tree = 0; tree < trees->n_trees; tree++) {
        TRY(walk_tree(j, tree, false));
        for (size_t a = 0; a < j->walker.arrivals.size; a++) {
            const visit *end = &j->walker.arrivals.items[a];
            for (uint64_t rows = end->rows; rows != 0; rows &= rows - 1) {
                const size_t row = start + (size_t)lowest_bit(rows);
                j->nodes[row * (size_t)trees->n_trees + (size_t)tree] =
                    (int32_t)(end->node - trees->offsets[tree]);
            }
        }
    }
    return CREDAL_OK;
}

credal_status credal_apply(const credal_context *context, const credal_query *query, int32_t *nodes)
{
    job j = {.context = context, .query = query, .nodes = nodes};
    return for_each_block(&j, 0, apply_block);
}

/* Fills each row's probability of class 1, at one end of its interval if the query has a bound. */
static void chances_of_first(job *j, credal_bound bound, double *chances)
{
    double vectors[3 * 2];
    memset(chances, 0, BLOCK_ROWS * sizeof *chances);
    for (size_t a = 0; a < j->walker.arrivals.size; a++) {
        const visit *leaf = &j->walker.arrivals.items[a];
        describe_leaf(j->query, leaf, vectors);
        const double chance = leaf->share * vectors[2 * bound + 1];
        for (uint64_t rows = leaf->rows; rows != 0; rows &= rows - 1) {
            chances[lowest_bit(rows)] += chance;
        }
    }
}

static void add_votes(const job *j, const double *chances, bool to_first, double *votes)
{
    const double base = to_first ? 0 : 1, sign = to_first ? 1 : -1;
    const int32_t n = j->walker.n_rows;
    if (j->soft) {
        for (int32_t i = 0; i < n; i++) {
            const bool is_tied = fabs(chances[i] - 0.5) <= TIE_TOLERANCE;
            votes[i] += base + sign * (is_tied ? 0.5 : lesser(chances[i], 1));
        }
    } else {
        for (int32_t i = 0; i < n; i++) {
            votes[i] += chances[i] >= 0.5 - TIE_TOLERANCE ? 1 - base : base;
        }
    }
}

/* Adds one tree's votes to the block's, which are held by label. */
static credal_status vote_once(job *j, int32_t tree)
{
    const credal_trees *trees = j->query->trees;
    const credal_bound bound = j->query->bound;
    const double zeros = count_at(trees, trees->offsets[tree], 0);
    const double ones = count_at(trees, trees->offsets[tree], 1);
    const bool is_pair = j->second[tree] >= 0, is_sure = is_pair && (zeros == 0 || ones == 0);
    if (zeros + ones == 0) return CREDAL_OK;

    double chances[BLOCK_ROWS];
    if (is_sure) {
        for (int32_t i = 0; i < BLOCK_ROWS; i++) chances[i] = ones > 0;
    } else {
        TRY(walk_tree(j, tree, true));
        chances_of_first(j, bound, chances);
    }
    add_votes(j, chances, true, j->scratch + (size_t)j->first[tree] * BLOCK_ROWS);
    if (!is_pair) return CREDAL_OK;
    /* The second label fares worst where the first fares best. */
    if (!is_sure && bound != CREDAL_POINT) {
        chances_of_first(j, bound == CREDAL_LOWER ? CREDAL_UPPER : CREDAL_LOWER, chances);
    }
    add_votes(j, chances, false, j->scratch + (size_t)j->second[tree] * BLOCK_ROWS);
    return CREDAL_OK;
}

static credal_status vote_block(job *j, size_t start)
{
    const size_t n_labels = (size_t)j->n_labels;
    memset(j->scratch, 0, n_labels * BLOCK_ROWS * sizeof *j->scratch);
    for (int32_t tree = 0; tree < j->query->trees->n_trees; tree++) TRY(vote_once(j, tree));
    for (size_t i = 0; i < (size_t)j->walker.n_rows; i++) {
        for (size_t label = 0; label < n_labels; label++) {
            j->sums[(start + i) * n_labels + label] = j->scratch[label * BLOCK_ROWS + i];
        }
    }
    return CREDAL_OK;
}

credal_status credal_vote(const credal_context *context, const credal_query *query,
                          int32_t n_labels, const int32_t *first, const int32_t *second,
                          int32_t soft, double *votes)
{
    if (!is_valid_bound(query) || query->trees->n_classes != 2 || n_labels < 0) {
        return CREDAL_ERR_ARGUMENT;
    }
    for (int32_t i = 0; i < query->trees->n_trees; i++) {
        if (first[i] < 0 || first[i] >= n_labels || second[i] < -1 || second[i] >= n_labels) {
            return CREDAL_ERR_ARGUMENT;
        }
    }
    job j = {.context = context,
             .query = query,
             .sums = votes,
             .n_labels = n_labels,
             .first = first,
             .second = second,
             .soft = soft != 0};
    return for_each_block(&j, (size_t)n_labels * BLOCK_ROWS, vote_block);
}
