#include "mem/node/fragment.h"

#include <errno.h>

#include "common/fail.h"
#include "common/scratch.h"
#include "mem/base/codec.h"
#include "mem/node/backing_io.h"
#include "mem/node/room.h"

/* Summed while it is still in the processor's cache. */
#define STRIP_BYTES (32 * KIB)

/* Never written, so it takes no memory. */
static char zeros[FRAGMENT_BYTES];

bool fragment_check(struct record *record, const char *bytes)
{
    bool parity = record->kind == RECORD_PARITY;

    if (!record->checked)
        record->damaged =
            codec_sum(0, bytes, parity ? record->parity.length : record->fragment.summed) !=
            (parity ? record->parity.sum : record->fragment.sum);
    record->checked = true;
    return !record->damaged;
}

static int fail_damaged(const struct session_ref *ref, struct weir_error *err)
{
    return weir_fail(err, -EBADMSG, "%.240s: cannot use a fragment: it fails its checksum",
                     ref->node->options.folder);
}

static int64_t bytes_on_disk(const struct session_ref *ref, uint32_t index)
{
    return fragment_bytes_below(index, ref->file->file.head.base_bytes);
}

/* Fills `bytes` for a fragment that is not in memory; of a clean one, only from low to high. */
static int fetch(struct session_ref *ref, uint32_t index, struct record *record, char *bytes,
                 int64_t low, int64_t high, uint32_t *length, struct weir_error *err)
{
    if (record && fragment_is_dirty(record, ref->file)) {
        *length = record->fragment.length;
        return backing_read_spilled(ref->node, ref->file, record, bytes, err);
    }
    *length = (uint32_t)bytes_on_disk(ref, index);
    high = min64(high, *length);
    return low < high ? backing_read_home(ref->node, ref->file, bytes + low, high - low,
                                          fragment_start(index) + low, err)
                      : 0;
}

static int load(struct session_ref *ref, struct record *record, char *bytes, struct weir_error *err)
{
    uint32_t length;
    bool dirty = fragment_is_dirty(record, ref->file);
    int rc = fetch(ref, (uint32_t)record->name, record, bytes, 0, FRAGMENT_BYTES, &length, err);

    if (rc < 0) {
        room_vacate(ref->node, record);
        return rc;
    }
    if (!dirty)
        record->fragment = (struct fragment_record){ .length = length };
    record->checked = true;
    record->damaged = false;
    room_sum(record, bytes);
    return 0;
}

/* *bytes is NULL unless the fragment is in memory, and sound. */
static int find_resident(struct session_ref *ref, struct record *record, bool check, char **bytes,
                         struct weir_error *err)
{
    int rc;

    *bytes = NULL;
    if (!record || !record->slot)
        return 0;
    if ((rc = room_bytes(ref->node, record, bytes, err)) < 0 || !check ||
        fragment_check(record, *bytes))
        return rc;
    *bytes = NULL;
    if (fragment_is_dirty(record, ref->file) && !record->fragment.spill_round)
        return fail_damaged(ref, err);
    room_vacate(ref->node, record);
    return 0;
}

static int bring_in(struct session_ref *ref, uint32_t index, int64_t low, int64_t high,
                    unsigned flags, struct image *image, struct weir_error *err)
{
    struct record *record = image->record;

    if (!(record && fragment_is_dirty(record, ref->file)) && bytes_on_disk(ref, index) == 0) {
        image->bytes = zeros;
        return 0;
    }
    /* A read needs no room: without any, its bytes only pass through. */
    if (record && !(flags & PASSING) &&
        room_take(ref->node, record, EVICT_SPILL, &image->bytes, NULL) == 0) {
        int rc = load(ref, record, image->bytes, err);

        image->length = record->fragment.length;
        return rc;
    }
    if (!(image->bytes = image->scratch = weir_scratch_take(FRAGMENT_BYTES)))
        return weir_fail(err, -ENOMEM, "out of memory");
    return fetch(ref, index, record, image->bytes, low, high, &image->length, err);
}

int fragment_open(struct session_ref *ref, uint32_t index, int64_t low, int64_t high,
                  unsigned flags, struct image *image, struct weir_error *err)
{
    bool keeps = !(flags & PASSING) && bytes_on_disk(ref, index) > 0;

    *image = (struct image){ 0 };
    int rc = session_ref_lock(ref, RECORD_FRAGMENT, index, keeps, &image->record, err);
    struct record *record = image->record;

    /* What goes on to the disk or into a parity must be sound now, not just at its first use. */
    if (record && flags & PASSING && low == 0)
        record->checked = false;
    image->unchecked = flags & UNCHECKED && record && record->slot && !record->checked &&
                       low == 0 && high >= record->fragment.length &&
                       record->fragment.summed == record->fragment.length;
    if (rc == 0 || (rc == -ENOSPC && session_ref_check(ref, err) == 0))
        rc = find_resident(ref, record, !image->unchecked, &image->bytes, err);
    if (rc == 0 && image->bytes && record) {
        image->length = record->fragment.length;
        image->sum = record->fragment.sum;
    } else if (rc == 0) {
        rc = bring_in(ref, index, low, high, flags, image, err);
    }
    if (rc < 0)
        fragment_close(image);
    else if (image->bytes != zeros && high > image->length)
        memset(image->bytes + max64(low, image->length), 0, high - max64(low, image->length));
    return rc;
}

void fragment_close(struct image *image)
{
    if (image->record)
        record_unlock(image->record);
    weir_scratch_return(image->scratch, FRAGMENT_BYTES);
    image->record = NULL;
    image->scratch = NULL;
}

/* With `replaced`, nothing that the fragment held is needed. */
static int make_resident(struct session_ref *ref, struct record *record, bool replaced,
                         char **bytes, struct weir_error *err)
{
    int rc = find_resident(ref, record, !replaced, bytes, err);

    if (rc == 0 && !*bytes && (rc = room_take(ref->node, record, EVICT_PARITY, bytes, err)) == 0 &&
        !replaced)
        rc = load(ref, record, *bytes, err);
    if (rc == 0 && replaced) {
        record->fragment = (struct fragment_record){ 0 };
        record->checked = true;
        record->damaged = false;
    }
    return rc;
}

static void note_change(struct session_ref *ref, struct record *record, int64_t low)
{
    struct fragment_record *fragment = &record->fragment;

    fragment->round = ref->file->file.head.round;
    fragment->spill_round = 0;
    if (low < fragment->summed)
        fragment->summed = fragment->sum = 0;
}

int fragment_open_to_write(struct session_ref *ref, uint32_t index, int64_t low, int64_t high,
                           bool dense, struct image *image, struct weir_error *err)
{
    *image = (struct image){ 0 };
    int rc = session_ref_lock(ref, RECORD_FRAGMENT, index, true, &image->record, err);

    if (rc < 0 || !image->record)
        return rc;
    struct fragment_record *fragment = &image->record->fragment;
    bool replaced = dense && low == 0 && high >= max64(fragment->length, bytes_on_disk(ref, index));

    session_ref_touch(ref);
    if ((rc = make_resident(ref, image->record, replaced, &image->bytes, err)) < 0) {
        fragment_close(image);
        return rc;
    }
    note_change(ref, image->record, low);
    if ((dense ? low : high) > fragment->length)
        memset(image->bytes + fragment->length, 0, (dense ? low : high) - fragment->length);
    fragment->length = (uint32_t)max64(fragment->length, high);
    return 0;
}

/* For a write that goes on where the checksum ends. */
static void write_and_sum(const struct image *image, const struct transfer *part, int64_t start,
                          enum repack_aim aim)
{
    struct fragment_record *fragment = &image->record->fragment;
    bool packed = selection_is_block(&part->memory);

    for (int64_t done = 0; done < part->file.size; done += STRIP_BYTES) {
        struct transfer strip =
            transfer_slice(part, done, min64(STRIP_BYTES, part->file.size - done));
        const char *cached = packed ? (const char *)selection_block_offset(&strip.memory)
                                    : image->bytes + fragment->summed;

        transfer_on_image(&strip, image->bytes, start, packed ? aim : INTO_CACHE);
        fragment->sum = codec_sum(fragment->sum, cached, strip.file.size);
        fragment->summed += strip.file.size;
    }
}

int fragment_transfer(struct session_ref *ref, uint32_t index, const struct transfer *part,
                      unsigned flags, struct weir_error *err)
{
    struct pattern pattern = selection_pattern(&part->file);
    int64_t start = fragment_start(index), low = pattern.low - start, high = pattern.high - start;
    enum repack_aim aim = flags & LARGE ? PAST_CACHE : INTO_CACHE;
    bool writes = part->direction == DIRECTION_WRITE, dense = pattern.size == high - low;
    struct image image;
    int rc = writes ? fragment_open_to_write(ref, index, low, high, dense, &image, err)
                    : fragment_open(ref, index, low, high, flags & PASSING, &image, err);

    if (rc < 0)
        return rc;
    if (writes && dense && image.record && low == image.record->fragment.summed)
        write_and_sum(&image, part, start, aim);
    else
        transfer_on_image(part, image.bytes, start, aim);
    fragment_close(&image);
    return 0;
}

int fragment_length(struct session_ref *ref, uint32_t index, int64_t *length,
                    struct weir_error *err)
{
    struct record *record;
    int rc = session_ref_lock(ref, RECORD_FRAGMENT, index, false, &record, err);

    *length = record ? record->fragment.length : 0;
    if (record)
        record_unlock(record);
    return rc;
}

int fragment_shorten(struct session_ref *ref, uint32_t index, int64_t length,
                     struct weir_error *err)
{
    struct record *record;
    char *bytes;
    int rc = session_ref_lock(ref, RECORD_FRAGMENT, index, false, &record, err);

    if (!record)
        return rc;
    if (!fragment_is_dirty(record, ref->file)) {
        room_drop(ref->node, record);
    } else if (record->fragment.length > length &&
               (rc = make_resident(ref, record, false, &bytes, err)) == 0) {
        note_change(ref, record, length);
        record->fragment.length = (uint32_t)length;
    }
    record_unlock(record);
    return rc;
}

int fragment_restore(struct session_ref *ref, uint32_t index, const char *bytes, uint32_t length,
                     struct weir_error *err)
{
    struct record *record;
    char *slot;
    int rc = session_ref_lock(ref, RECORD_FRAGMENT, index, true, &record, err);

    if (!record)
        return rc;
    if ((rc = make_resident(ref, record, true, &slot, err)) == 0) {
        memcpy(slot, bytes, length);
        record->fragment.length = length;
        record->fragment.round = ref->file->file.head.flushed_round + 1;
        room_sum(record, slot);
    }
    record_unlock(record);
    return rc;
}

static int sum_one(struct node *node, struct record *file, struct record *record, void *unused)
{
    char *bytes;

    (void)file, (void)unused;
    if (record->kind == RECORD_FRAGMENT && record->slot &&
        record->fragment.summed < record->fragment.length &&
        room_bytes(node, record, &bytes, NULL) == 0)
        room_sum(record, bytes);
    return 0;
}

void fragment_sum_all(struct session_ref *ref, double share)
{
    records_each(ref->node, ref->file, &(struct record_walk){ sum_one, NULL, true, share }, NULL);
}
