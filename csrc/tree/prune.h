/* Collapsing, and error-based pruning from the leaves up. */
#ifndef CREDAL_TREE_PRUNE_H
#define CREDAL_TREE_PRUNE_H

#include "tree/raise.h"

typedef struct {
    tree *tree;
    error_estimator estimator;
    raiser raiser;
    node_list pending; /* the path to the node being pruned, with its unsettled siblings */
    node_list below;   /* the descendants of a node that becomes a leaf */
} pruner;

/* A pruner serves every tree of a batch. It must not move, and must be freed even after a failure.
 */
credal_status credal_pruner_init(tree *t, pruner *p);
void credal_pruner_free(pruner *p);

/* Collapses the grown tree, and prunes it if the options say so. */
credal_status credal_prune(pruner *p);

#endif
