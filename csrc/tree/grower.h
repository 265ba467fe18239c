/* What the parts of growing share. docs/tree-builder.md has a glossary and a worked example.
 *
 * A node finds its split from one sorted list of keys per column, which are partitioned as the rows
 * are. Trees with two classes and small integer weights have two faster scans: their keys carry
 * class and weight, so that cuts are screened many at a time (scan_screened.c), and their binary
 * columns need no lists, only counts (scan_binary.c). With other weights, their cuts are screened
 * one by one (scan_two_class.c). Every scan decides by the same exact gains. */
#ifndef CREDAL_TREE_GROWER_H
#define CREDAL_TREE_GROWER_H

#include "tree/approx.h"
#include "tree/criterion.h"
#include "tree/nodes.h"

/* Where a row's keys go when lists are partitioned. A forking row may go both ways. */
#define ROUTE_STAYS 0x1u
#define ROUTE_LEAVES 0x100u

/* A column's keys for the rows of one frame: keys[first_key, first_key + n_keys), by rank. */
typedef struct {
    size_t first_key;
    int32_t n_keys; /* set to 0 once the column can no longer be a candidate in this subtree */
    int32_t column;
} list;

/* The lists and binary columns of some sibling nodes that are yet to be split. Frames form a stack,
 * and so do the grower's open, lists, keys and binary_columns: a frame's share of each runs from
 * its own first_x to that of the next frame, or for the top frame to the end. */
typedef struct {
    size_t first_open, first_list, first_key, first_binary;
} frame;

/* The best split of one column. */
typedef struct {
    int32_t column;
    /* Numeric: a row on either side of the cut, or NONE where that side has the default value.
     * Both are NONE if the known values are parted from the missing ones. */
    int32_t below, above;
    int32_t missing_branch; /* the branch that won the node's missing rows, or MISSING */
    double gain, ratio;
} candidate;

typedef struct {
    double sum;
    size_t n;
} average;

/* A row of the current node. */
typedef struct {
    double weight;
    int32_t integer_weight; /* the same, if the node has integer weights */
    uint32_t class;         /* its place among the classes that the node has */
} node_row;

/* A cut in a node of two classes. */
typedef struct {
    double left[2];       /* the weight below it, by class */
    int32_t below, above; /* as in a candidate */
} counted_cut;

/* The node being split, with only the classes that it has. */
typedef struct {
    const sample *samples;
    int32_t n_rows;
    bool integer_weights; /* so its counts have tabulated logarithms */
    bool has_node_rows; /* the grower's node_rows are filled in, which tagged keys may never need */
    size_t n;           /* classes that it has */
    size_t n_zeros;     /* further classes of the tree */
    double weight, entropy;
    double *counts; /* n of them */
} node_summary;

typedef struct {
    tree *tree;
    split_criterion criterion;

    /* The columns that the tree may use, kept for as long as the trees share them. */
    const uint8_t *allowed; /* by column; NULL: all */
    BUFFER(int32_t) usable; /* those that vary; the binary ones from n_non_binary on */
    size_t n_non_binary, n_numeric_binary;
    int64_t fewest_categories; /* 0 if a column is numeric */

    /* The tree being grown. */
    size_t n_classes;       /* those that occur */
    bool is_tagged;         /* its keys carry class and weight */
    bool counts_binary;     /* its binary columns have counts instead of lists */
    uint32_t row_mask;      /* the bits of a key that hold the row */
    double many_categories; /* with more than this, a feature stays out of the average gain */
    bool *in_tree;          /* by row */

    /* The stack of frames, and what they point into. */
    BUFFER(frame) frames;
    BUFFER(int32_t) open; /* nodes that are yet to be split */
    BUFFER(list) lists;
    BUFFER(uint32_t) keys;
    BUFFER(int32_t) binary_columns; /* those that may still be candidates, ascending */
    /* At frame * n_columns + column, the weight by class of the frame's rows that lack the column's
     * default value. It is right only for the frame's binary_columns. */
    BUFFER(count_pair) binary_counts;
    uint32_t *routes;         /* by row: ROUTE bits, and at the root the tag */
    uint8_t shuffles[256][8]; /* for each set of vector lanes, its members */

    /* The node being split (choose.c). */
    node_summary current_node;
    node_row *node_rows;    /* by row; right only for the node's own */
    uint32_t *class_places; /* by class: its place among the node's */
    BUFFER(candidate) candidates;
    int32_t *column_order;   /* a permutation, shuffled for drawing and then put back */
    int32_t *list_of_column; /* while drawing: its list's place in the frame, or else negative */

    /* Working room of scan.c, scan_general.c and scan_integer.c. */
    double *class_vectors;   /* vectors of counts; see class_vector */
    int32_t *integer_counts; /* three vectors: left of a cut, right of it, and both */
    BUFFER(double) branch_sizes;
    BUFFER(double) branch_entropies;

    /* Working room of scan_screened.c; cut_blocks in approx.h describes it. */
    BUFFER(uint8_t) tags;
    BUFFER(uint16_t) cut_marks;
    BUFFER(count_pair) block_starts;
    BUFFER(float) block_floors;
    BUFFER(float) cut_impurities;
    BUFFER(int32_t) surviving_blocks;

    /* Working room of scan_two_class.c, by cut. It uses cut_impurities too. */
    BUFFER(counted_cut) counted_cuts;
    BUFFER(float) left_zeros;
    BUFFER(float) left_ones;

    /* Working room of scan_binary.c, in the order of the top frame's binary_columns. */
    BUFFER(double) binary_gains; /* from credal_binary_gains, for credal_binary_contenders */
    BUFFER(float) ratio_bounds;
    BUFFER(int32_t) leaders; /* the places of the highest bounds */
} grower;

/* The vectors in class_vectors, after the node's own counts. */
enum { KNOWN = 1, UNKNOWN, DEFAULT, LEFT, RIGHT, N_CLASS_VECTORS };

static inline double *class_vector(const grower *g, size_t which)
{
    return g->class_vectors + which * g->tree->n_classes;
}

static inline frame *top_frame(const grower *g) { return &g->frames.items[g->frames.size - 1]; }

static inline int32_t row_of(const grower *g, uint32_t key) { return (int32_t)(key & g->row_mask); }

/* Weights are compared to within EPS. */
static inline bool at_least(double weight, double bound) { return weight > bound - EPS; }

/* The largest integer weight that is not enough for a bound. */
static inline uint32_t max_too_light(double bound)
{
    return (uint32_t)clamp(bound - EPS, 0, INT32_MAX);
}

static inline uint32_t size_of(count_pair count) { return count.by_class[0] + count.by_class[1]; }

/* H* of counts by the classes of the current node. */
static inline double entropy_in_node(const grower *g, const double *counts, double weight)
{
    const node_summary *v = &g->current_node;
    return credal_node_entropy(&g->criterion, v->integer_weights, v->n, counts, v->n_zeros, weight);
}

/* Writes all - part, which rounding must not take below 0, and returns its sum. */
static inline double subtract(size_t n, const double *all, const double *part, double *rest)
{
    double weight = 0;
    for (size_t k = 0; k < n; k++) weight += rest[k] = greater(all[k] - part[k], 0);
    return weight;
}

/* The impurity of taking one part out of two integer counts. */
CREDAL_INLINE double pair_impurity(const grower *g, const double *counts, count_pair part)
{
    const count_pair rest = {
        {(uint32_t)counts[0] - part.by_class[0], (uint32_t)counts[1] - part.by_class[1]}};
    return two_way_impurity(g->criterion.model.s, size_of(part),
                            pair_entropy(&g->criterion, part.by_class[0], part.by_class[1]),
                            size_of(rest),
                            pair_entropy(&g->criterion, rest.by_class[0], rest.by_class[1]));
}

/* The weight that each side of a numeric cut must have. */
static inline double min_side_weight(const grower *g, double known)
{
    const double min_leaf = g->tree->options->min_leaf;
    return clamp(0.1 * known / (double)g->n_classes, min_leaf, greater(25, min_leaf));
}

static inline bool is_averaged(const grower *g, int32_t column)
{
    const int64_t n_categories = g->tree->data->columns[column].n_categories;
    return n_categories == 0 || (double)n_categories <= g->many_categories;
}

/* SplitMix64's step: nearby inputs give unrelated outputs. */
static inline uint64_t mix_bits(uint64_t x)
{
    x += UINT64_C(0x9E3779B97F4A7C15);
    x = (x ^ x >> 30) * UINT64_C(0xBF58476D1CE4E5B9);
    x = (x ^ x >> 27) * UINT64_C(0x94D049BB133111EB);
    return x ^ x >> 31;
}

/* grow.c. The grower must be freed even after a failure. */
credal_status credal_grower_init(tree *t, grower *g);
void credal_grower_free(grower *g);
/* Grows the tree from its counted root. */
credal_status credal_grow_tree(grower *g, const uint8_t *allowed);

/* lists.c. Both follow g->routes, and append the lists of the rows that leave. */
void credal_init_shuffles(grower *g);
credal_status credal_root_lists(grower *g);
credal_status credal_partition_lists(grower *g, bool any_leave, bool forks, frame *leaving);

/* scan_binary.c. These keep the top frame's counts up to date: at the root, when a child that will
 * not be split drops out, and when the frame `leaving` has just been pushed. */
credal_status credal_count_binary_root(grower *g);
void credal_subtract_binary_counts(grower *g, int32_t index);
credal_status credal_divide_binary_counts(grower *g, const frame *leaving);

/* The candidate of one binary column; false if it has none. */
bool credal_binary_candidate(const grower *g, int32_t column, candidate *found);
/* The candidates of all: the quick way, which may not settle it, */
credal_status credal_leading_binary_columns(grower *g, average *at_most, bool *is_done);
/* or first every exact gain, for the average, and then the columns that could win. */
credal_status credal_binary_gains(grower *g, average *gains);
credal_status credal_binary_contenders(grower *g, double least_gain);

/* scan.c: appends the candidates of n lists, in no particular order. */
credal_status credal_scan_lists(grower *g, size_t n, list *lists);

/* The known values of a column in the current node. */
typedef struct {
    int32_t column, n_keys;
    const uint32_t *keys;
    int32_t default_at; /* how many keys lie below the default value, or NONE if no row has it */
    const double *default_counts;
    bool any_missing;
    /* The rows that the split is judged on: the known ones, or all if the missing ones are learned.
     */
    const double *counts;
    double weight, entropy;
    double least; /* the weight that each side of a cut must have */
    /* Learned missing rows lie before all values or after them. The other of these weights is 0. */
    const double *missing_counts;
    double before, after;
} known_values;

typedef struct {
    int32_t n_cuts;       /* allowed ones */
    int32_t below, above; /* the best one, as in a candidate */
    double gain;          /* before its penalty; 0 if there is none */
    double left;          /* the weight below it */
} cut;

/* scan_screened.c: the best cut of each of n lists of tagged keys, which all hold the same rows.
 * One that cannot pay its penalty may be left out. */
#define SCREENED_TOGETHER 8
credal_status credal_screen_cuts(grower *g, size_t n, const known_values *known, cut *best);

/* scan_two_class.c: the same for one list, with any weights. */
bool credal_fits_single_precision(const grower *g);
credal_status credal_best_two_class_cut(grower *g, const known_values *known, cut *best);

/* scan_general.c and scan_integer.c. Both go through the cuts upwards, and one wins if it gains
 * more than EPS over the best so far. Both write the size and entropy of each category that has
 * rows, and return their number. */
credal_status credal_best_cut(const grower *g, const known_values *known, cut *best);
size_t credal_branches(const grower *g, const known_values *known, double *sizes,
                       double *entropies);
credal_status credal_best_integer_cut(const grower *g, const known_values *known, cut *best);
size_t credal_integer_branches(const grower *g, const known_values *known, double *sizes,
                               double *entropies);

/* scan_general.c: the gain of parting the rows into `left` and the rest. */
double credal_cut_gain(const grower *g, const known_values *known, const double *left,
                       double left_weight);

/* scan_general.c: the category whose branch the missing rows would add the fewest bits to. */
typedef struct {
    int32_t category;
    size_t place;               /* among the branches that have rows */
    double entropy, added_bits; /* of that branch, with them */
} joined_branch;
joined_branch credal_join_missing(const grower *g, const known_values *known,
                                  const double *entropies);

/* chance.c: whether the rows of a category agree in their classes more than chance explains. */
bool credal_beats_chance(const grower *g, const known_values *known);

/* choose.c: sets the column and cut of a node, or leaves it a leaf. */
credal_status credal_choose_split(grower *g, int32_t index);

/* threshold.c */
bool credal_far_enough(const grower *g, int32_t column, int32_t below, int32_t above);
int32_t credal_cut_rank(const grower *g, const candidate *split);

#endif
