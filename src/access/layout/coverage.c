#include "access/layout/coverage.h"

#include <string.h>

#include "common/units.h"

enum {
    WORD_BITS = 64,
    LARGEST_UNIT_BYTES = 4096
};

#define ALL (~UINT64_C(0))

int coverage_unit_log2(int64_t grain)
{
    return __builtin_ctzll(grain | LARGEST_UNIT_BYTES);
}

int64_t coverage_storage_bytes(int64_t chunk_bytes, int unit_log2)
{
    return divide_up(chunk_bytes >> unit_log2, WORD_BITS) * (int64_t)sizeof(uint64_t);
}

void coverage_clear(struct coverage *coverage, int64_t chunk_bytes)
{
    coverage->units = chunk_bytes >> coverage->unit_log2;
    memset(coverage->words, 0, coverage_storage_bytes(chunk_bytes, coverage->unit_log2));
}

/* Sets the bits of `pattern`, repeated in every word, between two units. */
static void mark_range(uint64_t *words, uint64_t first, uint64_t end, uint64_t pattern)
{
    uint64_t word = first / WORD_BITS, last = (end - 1) / WORD_BITS;
    uint64_t mask = ALL << first % WORD_BITS;

    for (; word < last; word++, mask = ALL)
        words[word] |= mask & pattern;
    words[last] |= mask & pattern & ALL >> (WORD_BITS - 1 - (end - 1) % WORD_BITS);
}

int coverage_mark(void *context, const struct run *run)
{
    const struct coverage *coverage = context;
    uint64_t first = run->offset >> coverage->unit_log2, size = run->size >> coverage->unit_log2;
    uint64_t stride = run->stride >> coverage->unit_log2, pattern = 0;

    if (run->count == 1 || stride > WORD_BITS || WORD_BITS % stride != 0) {
        for (int64_t i = 0; i < run->count; i++, first += stride)
            mark_range(coverage->words, first, first + size, ALL);
        return 0;
    }
    /* The stride divides a word, so every word gets the same bits. */
    for (uint64_t at = 0; at < WORD_BITS; at += stride)
        mark_range(&pattern, at, at + size, ALL);
    pattern = pattern << first % WORD_BITS | pattern >> -first % WORD_BITS;
    mark_range(coverage->words, first, first + (run->count - 1) * stride + size, pattern);
    return 0;
}

void coverage_mark_packed(struct coverage *coverage, const struct packed_extents *packed)
{
    for (const struct packed_run *r = packed->runs; r < packed->runs + packed->run_count; r++)
        coverage_mark(coverage, &(struct run){ r->offset, r->size, r->count, r->stride });
}

/* The first unit from `unit` on whose bit differs from those of `skipped`. */
static int64_t skip(const struct coverage *coverage, int64_t unit, uint64_t skipped)
{
    for (; unit < coverage->units; unit = (unit | (WORD_BITS - 1)) + 1) {
        uint64_t others = (coverage->words[unit / WORD_BITS] ^ skipped) >> unit % WORD_BITS;

        if (others)
            return min64(unit + __builtin_ctzll(others), coverage->units);
    }
    return coverage->units;
}

struct weir_piece coverage_next(const struct coverage *coverage, int64_t from, int64_t hole_bytes)
{
    int64_t first = skip(coverage, from >> coverage->unit_log2, 0);
    int64_t end = skip(coverage, first, ALL);

    for (int64_t next; hole_bytes > 0 && (next = skip(coverage, end, 0)) < coverage->units &&
                       (next - end) << coverage->unit_log2 <= hole_bytes;)
        end = skip(coverage, next, ALL);

    return (struct weir_piece){ first << coverage->unit_log2, (end - first)
                                                                  << coverage->unit_log2 };
}
