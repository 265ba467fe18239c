/* Reading fitted trees. */
#ifndef CREDAL_TREE_FITTED_H
#define CREDAL_TREE_FITTED_H

#include "credal.h"

static inline double count_at(const credal_trees *trees, int64_t node, int32_t class)
{
    const int64_t i = node * trees->n_classes + class;
    return trees->counts != NULL ? trees->counts[i] : (double)trees->float_counts[i];
}

static inline double weight_at(const credal_trees *trees, int64_t node)
{
    double weight = 0;
    for (int32_t k = 0; k < trees->n_classes; k++) weight += count_at(trees, node, k);
    return weight;
}

static inline int32_t missing_branch_at(const credal_trees *trees, int64_t node)
{
    return trees->missing_branch != NULL ? trees->missing_branch[node] : -1;
}

static inline int64_t n_children_for(int32_t n_categories, int32_t missing_branch)
{
    return n_categories > 0 ? (int64_t)n_categories + (missing_branch == n_categories) : 2;
}

#endif
