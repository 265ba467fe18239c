/* Checks, seeded random numbers and allocation failures for the C tests. */
#ifndef CREDAL_TESTS_HARNESS_H
#define CREDAL_TESTS_HARNESS_H

#include <stdbool.h>

#include "credal.h"

#define CHECK(condition) check((condition), #condition, __FILE__, __LINE__)

/* Passes if |actual - expected| <= tolerance * max(1, |expected|). */
#define CHECK_CLOSE(actual, expected, tolerance) \
    check_close((actual), (expected), (tolerance), #actual, __FILE__, __LINE__)

void check(bool holds, const char *text, const char *file, int line);
void check_close(double actual, double expected, double tolerance, const char *text,
                 const char *file, int line);

/* Runs call with its first allocation failing, then its second, and so on until it succeeds.
 * Each failed run must return CREDAL_ERR_NO_MEMORY, and no run may keep a block. */
void check_allocation_failures(credal_status (*call)(void *), void *argument);

/* The next number in [0, 1) of the sequence that *state seeds. */
double random_uniform(uint64_t *state);

/* The exit code for main: failure if a check failed, none ran, or a block is still held. */
int finish(void);

#endif
