/* The tree under construction, which growing and pruning share. */
#ifndef CREDAL_TREE_NODES_H
#define CREDAL_TREE_NODES_H

#include "support/buffer.h"
#include "tree/data.h"
#include "tree/entropy.h"

#define NONE (-1)

/* As a cut: every known value goes left, and the missing ones right. */
#define ALL_KNOWN INT32_MAX

/* A row's presence in one node. A missing value forks a row into several samples. */
typedef struct {
    int32_t row;
    int32_t next; /* in the same leaf, once the tree has grown */
    double weight;
} sample;

typedef struct {
    int32_t column;         /* NONE at a leaf */
    int32_t cut;            /* the highest rank that goes left; NONE for a categorical split */
    int32_t missing_branch; /* where missing values go, or MISSING if they fork */
    int32_t first_child, n_children; /* nodes[first_child, first_child + n_children) */
    /* A new node has samples[first_sample, first_sample + n_samples). For pruning, which moves
     * them, a leaf's are a linked list from first_sample to last_sample, and n_samples goes stale.
     */
    int32_t first_sample, n_samples, last_sample;
    int32_t depth;
    int32_t trial;        /* pruning: where the leaf's tentative counts are, or NONE */
    bool integer_weights; /* every sample has an integer weight */
    bool forks;           /* some row forks here or, once the node is settled, below */
    bool settled;         /* pruning has nothing left to do in this subtree */
    bool removed;         /* pruning has cut it off */
    uint64_t seed;        /* for drawing its columns */
    double weight;
    double training_errors, errors; /* of the subtree's leaves: counted, and estimated */
} node;

typedef struct {
    const credal_context *context;
    const credal_data *data;
    const credal_tree_options *options;
    size_t n_classes;
    bool may_fork;         /* the data have missing values, which are not learned */
    int32_t *classes;      /* by row */
    BUFFER(node) nodes;    /* the root first; a child after its parent until pruning */
    BUFFER(double) counts; /* n_classes per node */
    BUFFER(sample) samples;
    BUFFER(sample) spare_samples; /* working room for distributing a node's samples, */
    BUFFER(int32_t) branches;     /* and the branch of each */
} tree;

static inline double *counts_of(const tree *t, int32_t index)
{
    return t->counts.items + (size_t)index * t->n_classes;
}

/* The child that a rank or a row goes to, counted from the first, or MISSING. */
CREDAL_INLINE int32_t branch_of_rank(const node *split, int32_t rank)
{
    const int32_t branch = split->cut == NONE ? rank : rank > split->cut;
    return rank == MISSING ? split->missing_branch : branch;
}

CREDAL_INLINE int32_t branch_of(const credal_data *data, const node *split, int32_t row)
{
    return branch_of_rank(split, rank_at(data, row, split->column));
}

/* Appends n leaves without rows. */
credal_status credal_add_leaves(tree *t, int32_t n, int32_t *first);

/* Makes room for n more samples. */
credal_status credal_reserve_samples(tree *t, size_t n);

/* Sets a node's counts and weight from its neighbouring samples. */
void credal_count_samples(tree *t, int32_t index);

/* Hands the samples of a node that has a split to its children, and counts them. */
credal_status credal_distribute(tree *t, int32_t index);

/* Turns a leaf's neighbouring samples into a list. */
void credal_link_samples(tree *t, node *leaf);

/* Fills `below` with the descendants of a node, leaving out the subtree of child `except`. */
typedef BUFFER(int32_t) node_list;
credal_status credal_list_below(const tree *t, int32_t index, int32_t except, node_list *below);

#endif
