/* Hashes, and a map from 64-bit keys to positions in an array. */
#ifndef WEIR_COMMON_HASH_H
#define WEIR_COMMON_HASH_H

#include <stddef.h>
#include <stdint.h>

/* Stored ids rest on these two, so their results must not change. */
static inline uint64_t weir_mix(uint64_t value)
{
    value = (value ^ value >> 31) * UINT64_C(0x9e3779b97f4a7c15);
    value = (value ^ value >> 29) * UINT64_C(0xbf58476d1ce4e5b9);
    return value ^ value >> 32;
}

uint64_t weir_hash_text(uint64_t seed, const char *text);

/* From the kernel, and never 0. */
uint64_t weir_random(void);

/* Start from { 0 }, and free `slots`. Ends the process if memory runs out. */
struct weir_index {
    struct weir_index_slot *slots;
    int64_t count, capacity;
};

/* -1 if the key is absent. */
int64_t weir_index_find(const struct weir_index *index, uint64_t key);

/* Has the processor fetch the key's place, for a call that is soon to come. */
void weir_index_prefetch(const struct weir_index *index, uint64_t key);

/* Makes room for so many keys at once, which is faster than growing to them. */
void weir_index_reserve(struct weir_index *index, int64_t count);

/* The key's position. Keys get 0, 1, 2, ... in the order in which they are first seen. */
int64_t weir_index_add(struct weir_index *index, uint64_t key);

#endif
