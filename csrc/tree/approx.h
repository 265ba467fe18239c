/* The IDM's two-class entropy in single precision, for many splits at a time.
 * It only ever rules splits out, with APPROX_ERROR to spare; exact gains decide among the rest. */
#ifndef CREDAL_TREE_APPROX_H
#define CREDAL_TREE_APPROX_H

#include "support/cpu.h"

/* A bound, in bits, on the error of anything here. The polynomials account for 0.9e-5 of it. */
#define APPROX_ERROR 1.5e-5

/* For q in [0, 1/2] the entropy of (q, 1 - q) is q (g(q) - log q), with a smooth g; and for
 * q = 2^e (1 + t), log q is e + log(1 + t). These are minimax fits, lowest power first. */
static const float APPROX_G[] = {1.44253145f, -0.717057165f, -0.27632961f, 0.0051932746f,
                                 -0.249052214f};
static const float APPROX_LOG[] = {1.25381062e-5f, 1.441684566f,  -0.707992678f,
                                   0.413630134f,   -0.192195605f, 0.0448735834f};

#define APPROX_TINY 1e-20f /* keeps 0 / 0 away */
#define RULED_OUT 4.0f     /* above any impurity */

/* A weight by class. */
typedef struct {
    uint32_t by_class[2];
} count_pair;

typedef struct {
    float s, zeros, ones;
    float half, inverse; /* of the node's weight plus s */
} approx_node;

static inline approx_node approx_node_of(double s, const double *counts)
{
    const float mass = (float)(counts[0] + counts[1] + s);
    return (approx_node){(float)s, (float)counts[0], (float)counts[1], mass / 2, 1 / mass};
}

/* A tagged key is KEY_STARTS_RUN | class << 28 | weight << 24 | row; its tag is its top byte. */
#define TAG_SHIFT 24
#define TAG_CLASS 0x10u
#define TAG_WEIGHT 0x0Fu
#define TAG_BITS ((TAG_CLASS | TAG_WEIGHT) << TAG_SHIFT)

static inline uint32_t tag_weight(uint32_t key) { return key >> TAG_SHIFT & TAG_WEIGHT; }

#define BLOCK 16      /* cuts; so many weights still sum to less than 256 */
#define BLOCK_GROUP 4 /* arrays by block have room for this many more */

/* The cuts of a list of tagged keys, in blocks. Cut i lies just before key i. */
typedef struct {
    const uint32_t *keys;
    int32_t n_blocks;
    approx_node node;
    uint8_t *tags;     /* by key */
    uint16_t *marks;   /* by block: the cuts to consider, as bits */
    count_pair *start; /* by block, and one more: the left side at its first cut */
    float *floors;     /* by block */
    float *impurities; /* by cut */
} cut_blocks;

/* The binary columns of a node. Those with less than `least` on a side are ruled out. */
typedef struct {
    approx_node node;
    float entropy, least;
    float counted_gain; /* gains above this go into the sum */
    size_t n;           /* the arrays below have room for 8 more */
    const int32_t *columns;
    const count_pair *counts; /* by column */
} binary_splits;

typedef struct {
    float ratio; /* some binary column's exact ratio is at least this, unless it is 0 */
    double sum;
    size_t n_counted, n_heavy_enough;
} binary_summary;

typedef struct {
    /* Fills tags and the starts after the first, and marks the cuts between different values. Keys
     * past the end of the list are read as well, and count for the last block. */
    void (*count)(const cut_blocks *cuts);

    /* Gives each block a floor for the impurities of its cuts. With F = (n + s) H*, which is
     * concave in the counts, (N + s) impurity is F(left) + F(right) less at most s: the branch
     * weights get s once, where the two F have it twice. Its slopes in the left side's two counts
     * have opposite signs, so within the box that a block spans it is least at an off-diagonal
     * corner. */
    void (*bound)(const cut_blocks *cuts);

    /* Fills a block's impurities, RULED_OUT where a cut is not marked, and returns the least. */
    float (*evaluate)(const cut_blocks *cuts, int32_t block);

    /* The cuts of an evaluated block whose impurity is at most the limit, as bits. */
    uint32_t (*select)(const cut_blocks *cuts, int32_t block, float limit);

    /* Fills the impurities of n cuts from their left sides, and returns the least. The arrays have
     * room for 8 more, which hold copies of a real cut. */
    float (*impurities)(const approx_node *v, int32_t n, const float *zeros, const float *ones,
                        float *impurities);
} cut_kernels;

extern const cut_kernels credal_portable_cut_kernels;

#if CREDAL_HAS_AVX2
extern const cut_kernels credal_avx2_cut_kernels;

/* Writes an upper bound of each binary column's ratio. Without vectors that would be no quicker
 * than the exact ratio, so it has no portable twin. */
binary_summary credal_approx_binary_ratios(const binary_splits *splits, float *ratios);

/* Writes the positions of the ratios above the limit, and returns their number. */
size_t credal_select_ratios(size_t n, const float *ratios, float limit, int32_t *positions);
#endif

static inline const cut_kernels *cut_kernels_for(credal_cpu cpu)
{
#if CREDAL_HAS_AVX2
    if (cpu == CREDAL_CPU_AVX2) return &credal_avx2_cut_kernels;
#endif
    (void)cpu;
    return &credal_portable_cut_kernels;
}

#endif
