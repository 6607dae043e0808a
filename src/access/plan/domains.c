#include "access/plan/domains.h"

#include "common/units.h"

struct domains domains_create(enum domains_kind kind, int aggregators, struct chunk range,
                              int64_t block_bytes, int64_t chunk_bytes)
{
    struct domains d = { .kind = kind, .low = range.low, .high = range.high };

    d.chunk_bytes = chunk_bytes > block_bytes ? round_down(chunk_bytes, block_bytes) : chunk_bytes;
    d.unit_bytes = max64(d.chunk_bytes, block_bytes);
    d.base = round_down(range.low, d.unit_bytes);
    int64_t units = divide_up(range.high - d.base, d.unit_bytes);

    d.count = (int)min64(aggregators, units);
    if (kind == DOMAINS_DENSE) {
        int64_t each = divide_up(units, d.count);

        d.count = (int)divide_up(units, each);
        d.unit_bytes *= each;
    } else if (kind == DOMAINS_STRIPED && d.count == aggregators) {
        /* A stripe then has the same writer in every call. */
        d.base = round_down(range.low, d.unit_bytes * d.count);
    }
    d.rows = divide_up(divide_up(range.high - d.base, d.unit_bytes), d.count);
    return d;
}

static int64_t chunks_per_unit(const struct domains *d)
{
    return divide_up(d->unit_bytes, d->chunk_bytes);
}

int64_t domains_chunk_count(const struct domains *d)
{
    return d->rows * chunks_per_unit(d);
}

static int64_t row_at(const struct domains *d, int aggregator, int64_t turn)
{
    return (d->rows * aggregator / d->count + turn) % d->rows;
}

static int64_t unit_low(const struct domains *d, int aggregator, int64_t row)
{
    uint64_t hash = d->kind == DOMAINS_SPARSE ? (uint64_t)row * 0x9e3779b97f4a7c15 : 0;

    hash = (hash ^ hash >> 29) * 0xbf58476d1ce4e5b9 >> 32;
    return d->base + (row * d->count + (int64_t)((aggregator + hash) % d->count)) * d->unit_bytes;
}

struct chunk domains_chunk(const struct domains *d, int aggregator, int64_t number)
{
    if (number >= domains_chunk_count(d))
        return (struct chunk){ 0, 0 };
    int64_t unit = unit_low(d, aggregator, row_at(d, aggregator, number / chunks_per_unit(d)));
    int64_t low = unit + number % chunks_per_unit(d) * d->chunk_bytes;
    int64_t high = min64(min64(low + d->chunk_bytes, unit + d->unit_bytes), d->high);

    low = max64(low, d->low);
    return low < high ? (struct chunk){ low, high } : (struct chunk){ 0, 0 };
}

struct chunk domains_whole(const struct domains *d, int aggregator)
{
    int64_t unit = unit_low(d, aggregator, 0);

    return (struct chunk){ max64(unit, d->low), min64(unit + d->unit_bytes, d->high) };
}

int64_t domains_seek(const struct domains *d, int aggregator, int64_t number,
                     const struct selection *in_file)
{
    int64_t per_unit = chunks_per_unit(d), skipped = number % per_unit * d->chunk_bytes;

    for (int64_t turn = number / per_unit; turn < d->rows; skipped = 0) {
        int64_t row = row_at(d, aggregator, turn), unit = unit_low(d, aggregator, row);
        int64_t position = selection_position(in_file, max64(unit + skipped, d->low));
        int64_t offset = position < in_file->size ? selection_offset(in_file, position) : d->high;

        if (offset >= d->high)
            turn += d->rows - row;
        else if (offset < unit + d->unit_bytes)
            return turn * per_unit + (offset - unit) / d->chunk_bytes;
        else
            turn += max64((offset - d->base) / d->unit_bytes / d->count - row, 1);
    }
    return NO_CHUNK;
}
