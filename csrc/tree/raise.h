/* Subtree raising: sending all of a node's rows through its heaviest child's subtree. */
#ifndef CREDAL_TREE_RAISE_H
#define CREDAL_TREE_RAISE_H

#include "tree/estimate.h"
#include "tree/nodes.h"

/* A row sent from a node ended in a leaf. Pruning only ever takes tests away, so that stays true
 * for as long as the leaf is in the tree. */
typedef struct {
    int32_t from, leaf;
} landing;

typedef struct {
    tree *tree;
    error_estimator *estimator;
    node_list below;   /* the subtrees whose rows are being sent */
    node_list reached; /* the leaves that a trial's rows landed in */
    /* n_classes + 1 for each of those leaves: its counts with the new rows, then their largest. */
    BUFFER(double) trial_counts;
    landing *landings; /* by row */
    int32_t *slots;    /* by row: its sample in a copied subtree, or NONE */

    /* The last trial: the root of its copy, or NONE if it needed none, and the size before it. */
    int32_t copy;
    size_t n_samples_before_copy;
} raiser;

/* The raiser must be freed even after a failure. */
credal_status credal_raiser_init(tree *t, error_estimator *estimator, raiser *r);
void credal_raiser_free(raiser *r);

/* Must be called before the first trial in each tree. */
void credal_forget_landings(raiser *r);

/* The estimated errors if all of a node's rows went through the subtree of its child `heavy`.
 * They may be given as infinite if they exceed `limit`. One of the two calls below must follow. */
credal_status credal_try_raising(raiser *r, int32_t index, int32_t heavy, double limit,
                                 double *errors);
credal_status credal_keep_raising(raiser *r, int32_t index, int32_t heavy);
void credal_drop_raising(raiser *r);

#endif
