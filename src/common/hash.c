#include "common/hash.h"

#include <errno.h>
#include <sys/random.h>

#include "common/memory.h"

struct weir_index_slot {
    uint64_t key;
    int64_t number; /* the position plus one; 0 in a free slot */
};

uint64_t weir_hash_text(uint64_t seed, const char *text)
{
    for (; *text; text++)
        seed = (seed ^ (unsigned char)*text) * UINT64_C(0x100000001b3) + (seed >> 43);
    return weir_mix(seed + 1);
}

uint64_t weir_random(void)
{
    uint64_t number = 0;

    while (getrandom(&number, sizeof(number), 0) < 0 && errno == EINTR)
        continue;
    return number | 1;
}

/* The address differs from run to run, so no input can be made to collide. */
static uint64_t home_of(const struct weir_index *index, uint64_t key)
{
    return weir_mix(key ^ (uintptr_t)index->slots) & (index->capacity - 1);
}

void weir_index_prefetch(const struct weir_index *index, uint64_t key)
{
    if (index->slots)
        __builtin_prefetch(&index->slots[home_of(index, key)]);
}

static struct weir_index_slot *slot_of(const struct weir_index *index, uint64_t key)
{
    uint64_t at = home_of(index, key), mask = index->capacity - 1;

    while (index->slots[at & mask].number && index->slots[at & mask].key != key)
        at++;
    return &index->slots[at & mask];
}

int64_t weir_index_find(const struct weir_index *index, uint64_t key)
{
    return index->slots ? slot_of(index, key)->number - 1 : -1;
}

void weir_index_reserve(struct weir_index *index, int64_t count)
{
    struct weir_index old = *index;

    if (2 * count <= old.capacity)
        return;
    for (index->capacity = old.capacity ? 4 * old.capacity : 64; index->capacity < 2 * count;)
        index->capacity *= 2;
    index->slots = weir_new(struct weir_index_slot, index->capacity);
    for (int64_t i = 0; i < old.capacity; i++)
        if (old.slots[i].number)
            *slot_of(index, old.slots[i].key) = old.slots[i];
    free(old.slots);
}

int64_t weir_index_add(struct weir_index *index, uint64_t key)
{
    weir_index_reserve(index, index->count + 1);
    struct weir_index_slot *slot = slot_of(index, key);

    if (!slot->number)
        *slot = (struct weir_index_slot){ key, ++index->count };
    return slot->number - 1;
}
