#include "support/memory.h"

#include <stdint.h>
#include <stdlib.h>

void *credal_allocate(size_t count, size_t size) { return calloc(count > 0 ? count : 1, size); }

void *credal_resize(void *block, size_t count, size_t size)
{
    return count > SIZE_MAX / size ? NULL : realloc(block, (count > 0 ? count : 1) * size);
}

void credal_release(void *block) { free(block); }
