/* Checking that fitted trees are safe to walk. */
#include "tree/fitted.h"

#include <float.h>
#include <math.h>
#include <stdbool.h>

static bool is_valid_split(const credal_trees *trees, int64_t node, int32_t n_categories)
{
    const int32_t missing = missing_branch_at(trees, node);
    if (missing < -1 || missing >= n_children_for(n_categories, missing)) return false;
    const double threshold = trees->threshold[node];
    return n_categories > 0 || isfinite(threshold) || (threshold > 0 && missing == 1);
}

/* Breadth first, each split's children are the next unclaimed nodes. That rules out cycles, shared
 * subtrees and stray nodes all at once. */
static bool is_valid_tree(const credal_trees *trees, int64_t root, int64_t n_nodes,
                          int32_t n_columns, const int32_t *n_categories)
{
    int64_t n_claimed = 1;
    for (int64_t i = 0; i < n_nodes; i++) {
        const int32_t feature = trees->feature[root + i], child = trees->child[root + i];
        if (i >= n_claimed || feature < -1 || feature >= n_columns) return false;
        if (child != (feature < 0 ? -1 : n_claimed)) return false;
        if (feature < 0) continue;
        if (!is_valid_split(trees, root + i, n_categories[feature])) return false;
        n_claimed += n_children_for(n_categories[feature], missing_branch_at(trees, root + i));
    }
    return n_claimed == n_nodes;
}

/* No count may be negative, and each node's weight must be finite. */
static bool are_valid_counts(const credal_trees *trees)
{
    const int64_t n_counts = trees->n_nodes * trees->n_classes;
    int is_valid = 1;
    if (trees->counts == NULL) { /* finite floats cannot add up to more than a double holds */
        const float *counts = trees->float_counts;
        for (int64_t i = 0; i < n_counts; i++)
            is_valid &= (counts[i] >= 0) & (counts[i] <= FLT_MAX);
        return is_valid;
    }
    for (int64_t i = 0; i < n_counts; i++) is_valid &= trees->counts[i] >= 0;
    for (int64_t i = 0; i < trees->n_nodes; i++) is_valid &= weight_at(trees, i) <= DBL_MAX;
    return is_valid;
}

credal_status credal_check_trees(const credal_trees *trees, int32_t n_columns,
                                 const int32_t *n_categories)
{
    if (trees->n_trees < 0 || trees->n_classes < 1 || trees->offsets[0] != 0 ||
        trees->offsets[trees->n_trees] != trees->n_nodes) {
        return CREDAL_ERR_BAD_MODEL;
    }
    for (int32_t column = 0; column < n_columns; column++) {
        if (n_categories[column] < 0) return CREDAL_ERR_BAD_MODEL;
    }
    for (int32_t i = 0; i < trees->n_trees; i++) {
        const int64_t root = trees->offsets[i], end = trees->offsets[i + 1];
        if (end <= root || end > trees->n_nodes || end - root > INT32_MAX ||
            !is_valid_tree(trees, root, end - root, n_columns, n_categories)) {
            return CREDAL_ERR_BAD_MODEL;
        }
    }
    return are_valid_counts(trees) ? CREDAL_OK : CREDAL_ERR_BAD_MODEL;
}
