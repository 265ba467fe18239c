#include "harness.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "support/memory.h"

static long n_checks, n_failures, n_held_blocks;
static long allocations_before_failure = -1; /* negative: none fails */

void check(bool holds, const char *text, const char *file, int line)
{
    n_checks++;
    if (!holds) {
        n_failures++;
        fprintf(stderr, "%s:%d: failed: %s\n", file, line, text);
    }
}

void check_close(double actual, double expected, double tolerance, const char *text,
                 const char *file, int line)
{
    bool close =
        actual == expected || fabs(actual - expected) <= tolerance * fmax(1.0, fabs(expected));
    check(close, text, file, line);
    if (!close) fprintf(stderr, "    got %.17g, expected %.17g\n", actual, expected);
}

static bool next_allocation_fails(void)
{
    return allocations_before_failure >= 0 && allocations_before_failure-- == 0;
}

void *credal_allocate(size_t count, size_t size)
{
    void *block = next_allocation_fails() ? NULL : calloc(count > 0 ? count : 1, size);
    n_held_blocks += block != NULL;
    return block;
}

void *credal_resize(void *block, size_t count, size_t size)
{
    bool is_new = block == NULL;
    if (next_allocation_fails() || count > SIZE_MAX / size) return NULL;
    void *resized = realloc(block, (count > 0 ? count : 1) * size);
    n_held_blocks += is_new && resized != NULL;
    return resized;
}

void credal_release(void *block)
{
    n_held_blocks -= block != NULL;
    free(block);
}

void check_allocation_failures(credal_status (*call)(void *), void *argument)
{
    const long held = n_held_blocks;
    bool failed = true;
    for (long successes = 0; failed; successes++) {
        allocations_before_failure = successes;
        credal_status status = call(argument);
        failed = allocations_before_failure < 0;
        allocations_before_failure = -1;
        CHECK(status == (failed ? CREDAL_ERR_NO_MEMORY : CREDAL_OK));
        CHECK(n_held_blocks == held);
    }
}

double random_uniform(uint64_t *state)
{
    /* Knuth's 64-bit linear congruential generator, whose high bits are good enough here. */
    *state = *state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (double)(*state >> 11) * 0x1p-53;
}

int finish(void)
{
    printf("%ld checks, %ld failed, %ld blocks leaked\n", n_checks, n_failures, n_held_blocks);
    return n_checks > 0 && n_failures == 0 && n_held_blocks == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
