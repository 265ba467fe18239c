/* What pruning (prune.c) and subtree raising (raise.c) share. */
#ifndef CREDAL_TREE_PRUNER_H
#define CREDAL_TREE_PRUNER_H

#include "tree/estimate.h"
#include "tree/nodes.h"

/* A row sent from a node ended in a leaf. Pruning only ever takes tests away, so that stays true
 * for as long as the leaf is in the tree. */
typedef struct {
    int32_t from, leaf;
} landing;

struct pruner {
    tree *tree;
    error_estimator estimator;
    BUFFER(int32_t) pending; /* the path to the node being pruned, with its unsettled siblings */
    BUFFER(int32_t) below;   /* the nodes of some subtrees */
    BUFFER(int32_t) reached; /* the leaves that a trial's rows landed in, */
    BUFFER(double) tried;    /* and for each its counts with those rows, then their largest */
    landing *landings;       /* by row */
    int32_t *slots;          /* by row: its piece in a copied subtree, or NONE */

    /* The last trial: the root of its copy, or NONE if it needed none, and the sizes before it. */
    int32_t copy;
    size_t n_pieces_before_copy;
};

static inline double leaf_estimate(pruner *p, const double *counts, double weight)
{
    const double errors = errors_of(p->tree->n_classes, counts, weight);
    return credal_estimate_errors(&p->estimator, weight, errors);
}

/* Fills p->below with the descendants of a node, leaving out the subtree of child `except`. */
credal_status credal_list_below(pruner *p, int32_t index, int32_t except);

/* Turns a leaf's neighbouring pieces into a list. */
void credal_link_pieces(tree *t, node *leaf);

/* The estimated errors if all of a node's rows went through the subtree of its child `heavy`.
 * They may be given as infinite if they exceed `limit`. One of the two calls below must follow. */
credal_status credal_try_raising(pruner *p, int32_t index, int32_t heavy, double limit,
                                 double *errors);
credal_status credal_keep_raising(pruner *p, int32_t index, int32_t heavy);
void credal_drop_raising(pruner *p);

#endif
