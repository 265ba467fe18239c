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

static inline int32_t n_children_for(int32_t n_categories)
{
    return n_categories > 0 ? n_categories : 2;
}

#endif
