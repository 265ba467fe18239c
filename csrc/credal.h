/* The C core of pycredal.
 *
 * Every function is re-entrant, keeps no state between calls, starts no thread and prints
 * nothing. Inputs come first and outputs last. Matrices are row-major unless a comment says
 * otherwise. */
#ifndef CREDAL_H
#define CREDAL_H

#include <stddef.h>
#include <stdint.h>

/* cffi: begin */

/* Goes up whenever a released declaration changes, so that Python notices a stale binary. */
#define CREDAL_INTERFACE_VERSION 1

typedef enum {
    CREDAL_OK = 0,
    CREDAL_ERR_NO_MEMORY, /* an allocation failed; nothing is leaked */
    CREDAL_ERR_ARGUMENT,  /* an argument is outside its documented range */
    CREDAL_ERR_CANCELLED, /* the caller set the cancel flag */
    CREDAL_ERR_BAD_MODEL, /* the arrays of a fitted model contradict one another */
    CREDAL_ERR_TOO_LARGE  /* a size does not fit the index type that holds it */
} credal_status;

const char *credal_status_text(credal_status status);

/* The instruction set that a call may use. Pass nothing above credal_best_cpu(). */
typedef enum { CREDAL_CPU_PORTABLE = 0, CREDAL_CPU_AVX2 = 1 } credal_cpu;

credal_cpu credal_best_cpu(void);

/* How a long call runs. Another thread stops it by setting *cancel, which may be NULL. */
typedef struct {
    credal_cpu cpu;
    const volatile int32_t *cancel;
} credal_context;

/* cffi: end */

#include "credal_copula.h"
#include "credal_tree.h"

#endif
