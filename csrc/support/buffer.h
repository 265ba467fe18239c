/* Growable arrays. A zeroed buffer is empty and valid. */
#ifndef CREDAL_SUPPORT_BUFFER_H
#define CREDAL_SUPPORT_BUFFER_H

#include <stdbool.h>

#include "support/memory.h"

#define BUFFER(type) \
    struct { \
        type *items; \
        size_t size, capacity; \
    }

/* Makes room for count items in all, and is false if memory ran out. Items may move. */
#define RESERVE(buffer, count) \
    ((size_t)(count) < (buffer).capacity || \
     ((buffer).items = \
          grown((buffer).items, (size_t)(count), sizeof *(buffer).items, &(buffer).capacity), \
      (size_t)(count) < (buffer).capacity))

#define RESERVE_MORE(buffer, count) RESERVE(buffer, (buffer).size + (size_t)(count))

/* Returns from the calling function unless the status is CREDAL_OK. */
#define TRY(call) \
    do { \
        const credal_status tried = (call); \
        if (tried != CREDAL_OK) return tried; \
    } while (0)

/* Capacity always exceeds the count asked for, so even an empty reserved buffer has a block. */
static inline void *grown(void *items, size_t count, size_t item_size, size_t *capacity)
{
    const size_t ample = *capacity + *capacity / 2 + 16;
    const size_t wanted = count < ample ? ample : count + 1;
    void *moved = credal_resize(items, wanted, item_size);
    if (moved == NULL) return items;
    *capacity = wanted;
    return moved;
}

#endif
