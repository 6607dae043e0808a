#include "access/method/batch.h"

/* Larger extents are cut, so that they too fill the queue. */
#define RANGE_BYTES (512 * KIB)
/* Fewer whole pages than this are cheaper to read along with their edges than to send apart. */
#define APART_BYTES (32 * KIB)

enum {
    FULL = 1
};

struct filler {
    struct batch *batch;
    bool writing;
    int64_t page_bytes, used_bytes;
    int64_t previous_end; /* the offset after the last byte taken */
    bool sealed;          /* the last range is whole pages, and takes no others */
};

static bool overlaps(const struct batch *batch, int count, int64_t low, int64_t high)
{
    if (low >= batch->high)
        return false;
    for (const struct page_range *e = batch->ranges; e < batch->ranges + count; e++)
        if (low < e->high && high > e->low)
            return true;
    return false;
}

/* `count` extents from `offset` to `end`, which hold `size` bytes. */
static int take(struct filler *f, int64_t offset, int64_t end, int64_t size, bool whole_pages)
{
    struct batch *batch = f->batch;
    struct page_range *last = batch->count ? &batch->ranges[batch->count - 1] : NULL;
    int64_t low = offset & -f->page_bytes, high = (end + f->page_bytes - 1) & -f->page_bytes;
    bool joins = last && offset >= f->previous_end && low <= last->high &&
                 (low < last->high ||
                  (high - last->low <= RANGE_BYTES && (!f->writing || f->sealed == whole_pages)));
    int64_t added = high - (joins ? last->high : low);

    if (f->used_bytes + added > BATCH_BYTES || (!joins && batch->count == RING_DEPTH) ||
        (joins && high - last->low > 2 * RANGE_BYTES) ||
        (f->writing && added > 0 && overlaps(batch, batch->count - joins, high - added, high)))
        return FULL;
    if (!joins) {
        last = &batch->ranges[batch->count++];
        *last = (struct page_range){ .low = low, .position = batch->end };
    }
    last->high = high;
    last->size += size;
    last->partial = last->size < last->high - last->low;
    batch->low = min64(batch->low, low);
    batch->high = max64(batch->high, high);
    batch->end += size;
    f->used_bytes += added;
    f->previous_end = end;
    f->sealed = whole_pages;
    return 0;
}

static int take_extent(struct filler *f, int64_t offset, int64_t size)
{
    int64_t end = offset + size, last_page = end & -f->page_bytes;
    int rc = 0;

    while (offset < end && rc == 0) {
        bool large = end - offset >= APART_BYTES && last_page > offset;
        bool aligned = (offset & (f->page_bytes - 1)) == 0;
        int64_t cut = !large     ? end
                      : !aligned ? round_up(offset, f->page_bytes)
                                 : min64(last_page, offset + RANGE_BYTES);

        rc = take(f, offset, cut, cut - offset, large && aligned);
        offset = cut;
    }
    return rc;
}

static int take_run(void *context, const struct run *run)
{
    struct filler *f = context;
    bool close_together = run->stride >= run->size && run->stride < f->page_bytes;
    int rc = 0;

    for (int64_t i = 0, step; i < run->count && rc == 0; i += step) {
        int64_t offset = run->offset + i * run->stride;
        int64_t room = f->page_bytes - (offset & (f->page_bytes - 1)) - run->size;

        /* All the extents of one page at once. */
        step = close_together && room > 0 ? min64(room / run->stride + 1, run->count - i) : 1;
        rc = step > 1 ? take(f, offset, offset + (step - 1) * run->stride + run->size,
                             step * run->size, false)
                      : take_extent(f, offset, run->size);
    }
    return rc;
}

void batch_fill(struct batch *batch, const struct transfer *transfer, int64_t position,
                int64_t page_bytes)
{
    struct selection rest =
        selection_slice(&transfer->file, position, transfer->file.size - position);
    struct filler filler = { .batch = batch,
                             .writing = transfer->direction == DIRECTION_WRITE,
                             .page_bytes = page_bytes };

    batch->count = 0;
    batch->low = INT64_MAX;
    batch->high = 0;
    batch->end = position;
    selection_walk(&rest, take_run, &filler);
}
