/* Largest entropies, and the error bound on which screening rests. */
#include "harness.h"
#include "tree/approx.h"
#include "tree/criterion.h"

static credal_model idm(double s) { return (credal_model){CREDAL_MODEL_IDM, s}; }

static void test_distribution_by_hand(void)
{
    double p[3];
    credal_max_entropy_distribution(idm(2), 3, (double[]){3, 2.5, 9}, p);
    CHECK_CLOSE(p[0], 3.75 / 16.5, 1e-15);
    CHECK_CLOSE(p[1], 3.75 / 16.5, 1e-15);
    CHECK_CLOSE(p[2], 9 / 16.5, 1e-15);
    credal_max_entropy_in_intervals(3, (double[]){0.5, 0, 0}, (double[]){0.9, 0.1, 0.6}, p);
    CHECK_CLOSE(p[2], 0.4, 1e-15);
}

static void test_tabulated_entropy(double s)
{
    split_criterion criterion = {.model = idm(s)};
    CHECK(credal_tabulate(&criterion, 100) == CREDAL_OK);
    uint64_t seed = 1;
    for (int trial = 0; trial < 2000; trial++) {
        double counts[6] = {1}, total = 0;
        const size_t n = 2 + (size_t)trial % 3, n_zeros = (size_t)trial / 3 % 3;
        for (size_t k = 0; k < n; k++) total += counts[k] += floor(8 * random_uniform(&seed));
        const double plain = credal_upper_entropy(criterion.model, n + n_zeros, counts);
        CHECK_CLOSE(credal_node_entropy(&criterion, true, n, counts, n_zeros, total), plain, 1e-12);
        CHECK_CLOSE(credal_node_entropy(&criterion, false, n, counts, n_zeros, total), plain,
                    1e-12);
        CHECK_CLOSE(pair_entropy(&criterion, (uint32_t)counts[0], (uint32_t)counts[1]),
                    credal_upper_entropy(criterion.model, 2, counts), 1e-12);
    }
    credal_release(criterion.logs.items);
}

static double exact_gain(double s, const double *all, count_pair left, double *ratio)
{
    const double table[] = {left.by_class[0], left.by_class[1], all[0] - left.by_class[0],
                            all[1] - left.by_class[1]};
    double gain;
    CHECK(credal_gain(idm(s), 2, 2, table, &gain, ratio) == CREDAL_OK);
    return gain;
}

/* Counts of any size from 1 to about 2^22. */
static uint32_t any_count(uint64_t *seed) { return (uint32_t)exp2(22 * random_uniform(seed)); }

static void test_approx_cuts(const cut_kernels *kernels, double s)
{
    uint64_t seed = 2;
    for (int trial = 0; trial < 1500; trial++) {
        uint32_t keys[2 * BLOCK] = {0};
        uint8_t tags[2 * BLOCK];
        uint16_t marks[2];
        float floors[BLOCK_GROUP], impurities[BLOCK];
        count_pair start[1 + BLOCK_GROUP] = {{{0, 0}}}, left[BLOCK + 1];
        left[0] = (count_pair){{any_count(&seed) - 1, any_count(&seed)}};
        for (int i = 0; i < BLOCK; i++) {
            const uint32_t class = random_uniform(&seed) < 0.5;
            const uint32_t weight = trial % 2 ? 1 : 1 + (uint32_t)(15 * random_uniform(&seed));
            keys[i] = 0x80000000u | (class * TAG_CLASS | weight) << TAG_SHIFT;
            left[i + 1] = left[i];
            left[i + 1].by_class[class] += weight;
        }
        const double all[] = {left[BLOCK].by_class[0] + any_count(&seed) - 1,
                              left[BLOCK].by_class[1] + any_count(&seed) - 1};
        const cut_blocks cuts = {keys,   1,         approx_node_of(s, all), tags, marks, start,
                                 floors, impurities};
        start[0] = left[0];
        kernels->count(&cuts);
        start[1] = left[BLOCK];
        kernels->bound(&cuts);
        kernels->evaluate(&cuts, 0);
        for (int i = 0; i < BLOCK; i++) {
            double ratio;
            const double exact =
                credal_upper_entropy(idm(s), 2, all) - exact_gain(s, all, left[i], &ratio);
            CHECK_CLOSE(impurities[i], exact, APPROX_ERROR - 4 * EPS);
            CHECK(floors[0] <= exact + APPROX_ERROR);
        }
    }
}

#if CREDAL_HAS_AVX2
static void test_approx_binary_ratios(double s)
{
    uint64_t seed = 3;
    for (int trial = 0; trial < 10000; trial++) {
        const count_pair count = {{any_count(&seed) - 1, any_count(&seed)}};
        const double all[] = {count.by_class[0] + any_count(&seed),
                              count.by_class[1] + any_count(&seed) - 1};
        const float entropy = (float)credal_upper_entropy(idm(s), 2, all);
        const binary_splits splits = {approx_node_of(s, all), entropy, 1, -RULED_OUT, 1,
                                      (int32_t[8]){0},        &count};
        float at_most[8];
        double ratio;
        const binary_summary summary = credal_approx_binary_ratios(&splits, at_most);
        CHECK_CLOSE(summary.sum, exact_gain(s, all, count, &ratio), APPROX_ERROR - 4 * EPS);
        CHECK(summary.ratio <= greater(ratio, 0) && (ratio <= 0 || ratio <= at_most[0]));
    }
}
#endif

int main(void)
{
    test_distribution_by_hand();
    const double strengths[] = {0, 0.25, 1, 3, 1000};
    for (size_t i = 0; i < sizeof strengths / sizeof *strengths; i++) {
        test_tabulated_entropy(strengths[i]);
        test_approx_cuts(&credal_portable_cut_kernels, strengths[i]);
#if CREDAL_HAS_AVX2
        if (credal_best_cpu() == CREDAL_CPU_AVX2) {
            test_approx_cuts(&credal_avx2_cut_kernels, strengths[i]);
            test_approx_binary_ratios(strengths[i]);
        }
#endif
    }
    return finish();
}
