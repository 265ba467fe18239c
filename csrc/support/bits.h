/* Bit sets in 64-bit words. */
#ifndef CREDAL_SUPPORT_BITS_H
#define CREDAL_SUPPORT_BITS_H

#include <stdint.h>

#ifdef _MSC_VER
#include <intrin.h>
#endif

/* The position of the lowest set bit of a word that is not 0. */
static inline int lowest_bit(uint64_t word)
{
#if defined(__GNUC__)
    return __builtin_ctzll(word);
#elif defined(_MSC_VER) && defined(_WIN64)
    unsigned long position;
    _BitScanForward64(&position, word);
    return (int)position;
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
    /* Sums over pairs of bits, then fours, then bytes. */
    word -= word >> 1 & 0x55555555;
    word = (word & 0x33333333) + (word >> 2 & 0x33333333);
    return (int)(((word + (word >> 4)) & 0x0F0F0F0F) * 0x01010101 >> 24);
#endif
}

#endif
