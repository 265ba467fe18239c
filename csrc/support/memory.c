#define _DEFAULT_SOURCE /* for madvise */

#include "support/memory.h"

#include <stdint.h>
#include <stdlib.h>

#ifdef __linux__
#include <sys/mman.h>
#include <unistd.h>
#endif

#define LARGE_BLOCK (UINT32_C(4) << 20)

/* Large blocks are read at random, and with small pages the page tables then cost as much as the
 * data. NumPy gives the same hint. It is only a hint, so a failure does not matter. */
static void *with_huge_pages(void *block, size_t bytes)
{
#if defined(__linux__) && defined(MADV_HUGEPAGE)
    if (block != NULL && bytes >= LARGE_BLOCK) {
        const uintptr_t into_page = (uintptr_t)block % (uintptr_t)sysconf(_SC_PAGESIZE);
        madvise((void *)((uintptr_t)block - into_page), bytes + into_page, MADV_HUGEPAGE);
    }
#else
    (void)bytes;
#endif
    return block;
}

void *credal_allocate(size_t count, size_t size)
{
    return with_huge_pages(calloc(count > 0 ? count : 1, size), count * size);
}

void *credal_resize(void *block, size_t count, size_t size)
{
    if (count > SIZE_MAX / size) return NULL;
    return with_huge_pages(realloc(block, (count > 0 ? count : 1) * size), count * size);
}

void credal_release(void *block) { free(block); }
