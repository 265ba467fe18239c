/* The library's only allocator. The C tests link their own, which fails on demand. */
#ifndef CREDAL_SUPPORT_MEMORY_H
#define CREDAL_SUPPORT_MEMORY_H

#include <stddef.h>

/* Zeroed room for count items. NULL means failure, also when count is 0. */
void *credal_allocate(size_t count, size_t size);

/* Like realloc: new room is not zeroed, and after a failure the old block is still valid. */
void *credal_resize(void *block, size_t count, size_t size);

void credal_release(void *block);

#endif
