/* The tree under construction, which growing and pruning share. */
#ifndef CREDAL_TREE_NODES_H
#define CREDAL_TREE_NODES_H

#include "support/buffer.h"
#include "tree/data.h"
#include "tree/entropy.h"

#define NONE (-1)

/* A row's presence in one leaf. A missing value forks a row into several pieces. */
typedef struct {
    int32_t row;
    int32_t next; /* in the same leaf, once the tree has grown */
    double weight;
} piece;

typedef struct {
    int32_t column; /* NONE at a leaf */
    int32_t cut;    /* the highest rank that goes left; NONE for a categorical split */
    int32_t first_child, n_children;
    /* The pieces of a new node are neighbours. Pruning links those of a leaf, and moves them. */
    int32_t first_piece, n_pieces, last_piece;
    int32_t depth;
    int32_t trial; /* pruning: where the leaf's tentative counts are, or NONE */
    bool whole;    /* every piece has a whole weight */
    bool forks;    /* some row forks here or, once the node is settled, below */
    bool settled;  /* pruning has nothing left to do in this subtree */
    bool removed;
    uint64_t seed;
    double weight;
    double training_errors, errors; /* of the subtree's leaves: counted, and estimated */
} node;

typedef struct {
    const credal_context *context;
    const credal_data *data;
    const credal_tree_options *options;
    size_t n_classes;
    bool has_missing;      /* anywhere in the data */
    int32_t *classes;      /* by row */
    BUFFER(node) nodes;    /* the root first; a child after its parent until pruning */
    BUFFER(double) counts; /* n_classes per node */
    BUFFER(piece) pieces;
    BUFFER(piece) spare_pieces;
    BUFFER(int32_t) branches;
} tree;

static inline double *counts_of(const tree *t, int32_t index)
{
    return t->counts.items + (size_t)index * t->n_classes;
}

/* The weight outside the largest class. */
static inline double errors_of(size_t n_classes, const double *counts, double weight)
{
    double largest = 0;
    for (size_t k = 0; k < n_classes; k++) largest = greater(largest, counts[k]);
    return greater(weight - largest, 0);
}

/* The child that a row goes to, counted from the first, or MISSING. */
CREDAL_INLINE int32_t branch_of(const credal_data *data, const node *split, int32_t row)
{
    const int32_t rank = rank_at(data, row, split->column);
    return split->cut == NONE || rank == MISSING ? rank : rank > split->cut;
}

/* Appends n leaves without rows. */
credal_status credal_add_leaves(tree *t, int32_t n, int32_t *first);

/* Makes room for n more pieces. */
credal_status credal_reserve_pieces(tree *t, size_t n);

/* Sets a node's counts and weight from its neighbouring pieces. */
void credal_count_pieces(tree *t, int32_t index);

/* Hands the pieces of a node that has a split to its children, and counts them. */
credal_status credal_distribute(tree *t, int32_t index);

/* Collapses and prunes a grown tree. The pruner's room is reused from tree to tree. */
typedef struct pruner pruner;
pruner *credal_pruner_new(tree *t);
void credal_pruner_free(pruner *p);
credal_status credal_prune(pruner *p);

#endif
