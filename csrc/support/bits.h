/* Bit sets in 64-bit words. */
#ifndef CREDAL_SUPPORT_BITS_H
#define CREDAL_SUPPORT_BITS_H

#include <stdint.h>

/* The position of the lowest set bit of a word that is not 0. */
static inline int lowest_bit(uint64_t word)
{
#if defined(__GNUC__)
    return __builtin_ctzll(word);
#else
    int position = 0;
    while ((word >> position & 1) == 0) position++;
    return position;
#endif
}

static inline int count_bits(uint32_t word)
{
#if defined(__GNUC__)
    return __builtin_popcount(word);
#else
    int n = 0;
    for (; word != 0; word &= word - 1) n++;
    return n;
#endif
}

#endif
