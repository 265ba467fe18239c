/* Sending a block of up to 64 rows down a tree together, as a bit set. */
#ifndef CREDAL_TREE_WALK_H
#define CREDAL_TREE_WALK_H

#include "credal.h"
#include "support/buffer.h"

#define BLOCK_ROWS 64

/* Some rows of the block at a node. Nodes are counted from the start of the arrays. */
typedef struct {
    int64_t node, parent; /* a root is its own parent */
    uint64_t rows;
    double share; /* of each row; below 1 after a fork */
} visit;

/* The block's rows in which a column is 1, and those in which it is neither that nor absent. */
typedef struct {
    uint64_t ones, others;
} column_sets;

typedef struct {
    const credal_query *query;
    int32_t n_rows, rows[BLOCK_ROWS];
    bool has_categories; /* in a dense table */
    column_sets *sets;   /* by column; NULL where too few trees would use them */
    BUFFER(visit) pending;
    BUFFER(visit) arrivals;
} walker;

/* The walker must be freed even after a failure. */
credal_status credal_walker_init(const credal_query *query, walker *w);
void credal_walker_free(walker *w);

/* Moves on to the block that starts at this position among the query's rows. */
credal_status credal_load_block(walker *w, int32_t start);

/* Fills w->arrivals with the leaves that the block's rows reach. A row with a missing value goes
 * to all children, shared by their training weight, or else stops at that node. */
credal_status credal_walk(walker *w, int32_t tree, bool forks);

#endif
