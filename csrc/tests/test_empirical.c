/* The empirical copula against a comparison of all pairs of rows. */
#include "harness.h"

enum { N = 1100, D = 3 }; /* more than two sets of bits */

static int32_t ranks[D * N], counts[N];

static int32_t plain_count(size_t n, size_t d, size_t row)
{
    int32_t count = 0;

    for (size_t i = 0; i < n; i++) {
        bool below = true;
        for (size_t j = 0; j < d; j++) below &= ranks[j * n + i] <= ranks[j * n + row];
        count += below;
    }
    return count;
}

static credal_status run_two(void *context)
{
    return credal_count_at_or_below(context, N, 2, ranks, counts);
}

static credal_status run_three(void *context)
{
    return credal_count_at_or_below(context, N, 3, ranks, counts);
}

int main(void)
{
    const size_t sizes[] = {0, 1, 2, 64, 65, 512, 513, N};
    const int32_t set = 1;
    uint64_t state = 1;

    for (int cpu = 0; cpu <= (int)credal_best_cpu(); cpu++) {
        credal_context context = {(credal_cpu)cpu, NULL};
        for (size_t s = 0; s < sizeof sizes / sizeof *sizes; s++) {
            size_t n = sizes[s];
            for (size_t i = 0; i < D * n; i++) /* with ties */
                ranks[i] = 1 + (int32_t)(random_uniform(&state) * (double)n);
            for (size_t d = 1; d <= D; d++) {
                CHECK(!credal_count_at_or_below(&context, n, d, ranks, counts));
                for (size_t i = 0; i < n; i++) CHECK(counts[i] == plain_count(n, d, i));
            }
        }
        check_allocation_failures(run_two, &context);
        check_allocation_failures(run_three, &context);
        context.cancel = &set;
        CHECK(run_two(&context) == CREDAL_ERR_CANCELLED);
        CHECK(run_three(&context) == CREDAL_ERR_CANCELLED);
        ranks[5] = cpu == 0 ? 0 : N + 1;
        CHECK(run_two(&context) == CREDAL_ERR_ARGUMENT);
    }
    return finish();
}
