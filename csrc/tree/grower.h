/* What the parts of growing share.
 *
 * A node finds its split from one sorted list of keys per column, which are partitioned as the rows
 * are. Trees with two classes and small whole weights have two fast variants: their keys carry
 * class and weight, so that cuts are screened many at a time (screen.c), and their flags need no
 * lists, only counts (flags.c). Every variant decides by the same exact gains. */
#ifndef CREDAL_TREE_GROWER_H
#define CREDAL_TREE_GROWER_H

#include "tree/criterion.h"
#include "tree/nodes.h"
#include "tree/rough.h"

/* Where a row's keys go when lists are partitioned. A forking row may go both ways. */
#define ROUTE_STAYS 0x1u
#define ROUTE_LEAVES 0x100u

typedef struct {
    size_t first_key;
    int32_t n_keys; /* set to 0 once the column can no longer be a candidate in this subtree */
    int32_t column;
} list;

/* The lists and flags of some sibling nodes that are yet to be split. Frames form a stack, and so
 * does all that they point into: the top frame's share runs to the end of each buffer. */
typedef struct {
    size_t first_open, first_list, first_key, first_flag;
} frame;

typedef struct {
    int32_t column;
    int32_t below,
        above; /* numeric: a row on either side of the cut, or NONE for the usual value */
    double gain, ratio;
} candidate;

typedef struct {
    double sum;
    size_t n;
} average;

/* A row in the node being split. */
typedef struct {
    double weight;
    int32_t whole_weight;
    uint32_t class; /* its place among the classes that the node has */
} member;

/* The node being split. */
typedef struct {
    int32_t n_rows;
    bool whole;     /* its counts can be looked up in the criterion's table */
    size_t n;       /* classes that it has */
    size_t n_zeros; /* further classes of the tree */
    double weight, entropy;
    double *counts;
} focus;

typedef struct {
    tree *tree;
    criterion rule;

    /* The columns that the tree may use, kept for as long as the trees share them. */
    const uint8_t *allowed; /* by column; NULL: all */
    BUFFER(int32_t) usable; /* those that vary: first the others, then the flags */
    size_t n_others, n_numeric_flags;
    int64_t fewest_categories; /* 0 if a column is numeric */

    /* The tree being grown. */
    size_t n_classes; /* those that occur */
    bool is_tagged, counts_flags;
    uint32_t row_mask;
    double many_categories; /* with more than this, a feature stays out of the average gain */

    BUFFER(frame) frames;
    BUFFER(int32_t) open;
    BUFFER(list) lists;
    BUFFER(uint32_t) keys;
    BUFFER(int32_t) flags; /* each frame's flags that may still be candidates, in order */
    BUFFER(count_pair)
    flag_counts; /* n_columns per frame, right for its flags only: the weight of
                    the rows with the unusual value */

    focus node;
    BUFFER(candidate) candidates;

    /* Scratch. */
    BUFFER(double) doubles;
    BUFFER(float) floats;
    BUFFER(int32_t) positions;
    BUFFER(uint8_t) tags;
    BUFFER(uint16_t) marks;
    BUFFER(count_pair) starts;
    bool *in_tree;           /* by row */
    uint32_t *routes;        /* by row: ROUTE bits, and at the root the tag */
    member *members;         /* by row */
    double *by_class;        /* room for five vectors of counts */
    int32_t *whole_by_class; /* and for three of whole counts */
    uint32_t *class_places;
    int32_t *order, *sources; /* by column, for drawing */
    uint8_t shuffles[256][8]; /* for each set of lanes, its members */
} grower;

/* The vectors in by_class, after the node's own counts. */
enum { KNOWN = 1, USUAL, LEFT, RIGHT };

static inline double *class_vector(const grower *g, size_t which)
{
    return g->by_class + which * g->tree->n_classes;
}

static inline frame *top_frame(const grower *g) { return &g->frames.items[g->frames.size - 1]; }

static inline int32_t row_of(const grower *g, uint32_t key) { return (int32_t)(key & g->row_mask); }

/* Weights are compared to within EPS. */
static inline bool at_least(double weight, double bound) { return weight > bound - EPS; }

/* The largest whole weight that is not enough for a bound. */
static inline uint32_t too_light(double bound)
{
    return (uint32_t)clamp(bound - EPS, 0, INT32_MAX);
}

static inline uint32_t size_of(count_pair count) { return count.by_class[0] + count.by_class[1]; }

/* The impurity of taking one part out of two whole counts. */
CREDAL_INLINE double pair_impurity(const grower *g, const double *counts, count_pair part)
{
    const count_pair rest = {
        {(uint32_t)counts[0] - part.by_class[0], (uint32_t)counts[1] - part.by_class[1]}};
    return two_way_impurity(
        g->rule.model.s, size_of(part), pair_entropy(&g->rule, part.by_class[0], part.by_class[1]),
        size_of(rest), pair_entropy(&g->rule, rest.by_class[0], rest.by_class[1]));
}

/* The weight that each side of a numeric cut must have. */
static inline double least_side(const grower *g, double known)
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
static inline uint64_t scramble(uint64_t x)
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

/* flags.c */
credal_status credal_root_flags(grower *g);
void credal_forget_flags(grower *g, int32_t index);
credal_status credal_divide_flags(grower *g, const frame *leaving);
credal_status credal_leading_flags(grower *g, average *at_most, bool *is_done);
credal_status credal_flag_gains(grower *g, average *gains);
credal_status credal_flag_contenders(grower *g, double least_gain);
bool credal_flag_candidate(const grower *g, int32_t column, candidate *found);

/* scan.c: appends the candidates of n lists, in no particular order. */
credal_status credal_scan_lists(grower *g, size_t n, list *lists);

/* The known values of a numeric column in the node being split. */
typedef struct {
    int32_t column, n_keys;
    const uint32_t *keys;
    int32_t usual_at;     /* how many keys lie below the usual value, or NONE if no row has it */
    const double *counts; /* by class; they sum to weight */
    const double *usual;  /* the usual value's part of them */
    double weight, entropy, least;
} known_values;

typedef struct {
    int32_t n_cuts; /* allowed ones */
    int32_t below, above;
    double gain, left; /* of the best, before its penalty; gain is 0 if there is none */
} cut;

/* screen.c: the best cut of each of n lists of tagged keys, which all hold the same rows. One that
 * cannot pay its penalty may be left out. */
#define SCREENED_TOGETHER 8
credal_status credal_screen_cuts(grower *g, size_t n, const known_values *known, cut *best);

/* whole.c */
credal_status credal_try_whole_cuts(const grower *g, const known_values *known, cut *best);
size_t credal_whole_branches(const grower *g, const known_values *known, double *sizes,
                             double *entropies);

/* choose.c: sets the column and cut of a node, or leaves it a leaf. */
credal_status credal_choose_split(grower *g, int32_t index);

/* threshold.c */
bool credal_far_enough(const grower *g, int32_t column, int32_t below, int32_t above);
int32_t credal_cut_rank(const grower *g, const candidate *split);

#endif
