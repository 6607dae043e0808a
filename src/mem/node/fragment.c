#include "mem/node/fragment.h"

#include <errno.h>

#include "common/fail.h"
#include "common/scratch.h"
#include "mem/base/codec.h"
#include "mem/node/backing_io.h"
#include "mem/node/dirty.h"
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

int fragment_sum(struct node *node, struct record *record, struct weir_error *err)
{
    struct fragment_record *fragment = &record->fragment;
    char *bytes;
    int rc = 0;

    if (fragment->summed < fragment->length &&
        (rc = node_slot_bytes(node, record, &bytes, err)) == 0) {
        fragment->sum =
            codec_sum(fragment->sum, bytes + fragment->summed, fragment->length - fragment->summed);
        fragment->summed = fragment->length;
    }
    dirty_compact(node, record);
    record_seal(record);
    return rc;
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
        return backing_read_staged(ref->node, ref->file, record, bytes, err);
    }
    high = min64(high, bytes_on_disk(ref, index));
    int rc = low < high ? backing_read(ref->node, ref->file, index, bytes, low, &high, err) : 0;

    *length = (uint32_t)high;
    return rc;
}

/* Gives a fragment a slot for at least `room` bytes, and fills it. */
static int load(struct session_ref *ref, struct record *record, int64_t room, char **bytes,
                struct weir_error *err)
{
    uint32_t index = (uint32_t)record->name, length;
    bool dirty = fragment_is_dirty(record, ref->file);
    int rc = room_take(ref->node, ref->file, record,
                       max64(room, dirty ? record->fragment.length : bytes_on_disk(ref, index)),
                       EVICT_SPILL, bytes, err);

    if (rc < 0 || (rc = fetch(ref, index, record, *bytes, 0, FRAGMENT_BYTES, &length, err)) < 0) {
        room_vacate(ref->node, record);
        return rc;
    }
    if (!dirty)
        record->fragment = (struct fragment_record){ .length = length };
    record->checked = true;
    record->damaged = false;
    return fragment_sum(ref->node, record, err);
}

/* *bytes is NULL unless the fragment is in memory, and sound. */
static int find_resident(struct session_ref *ref, struct record *record, bool check, char **bytes,
                         struct weir_error *err)
{
    int rc;

    *bytes = NULL;
    if (!record || !record->slot)
        return 0;
    if ((rc = node_slot_bytes(ref->node, record, bytes, err)) < 0 || !check ||
        fragment_check(record, *bytes))
        return rc;
    *bytes = NULL;
    if (fragment_is_dirty(record, ref->file) && !record->fragment.staged_round)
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
    if (record && !(flags & PASSING) && load(ref, record, 0, &image->bytes, NULL) == 0) {
        image->length = record->fragment.length;
        return 0;
    }
    if (!(image->bytes = image->scratch = weir_scratch_take(FRAGMENT_BYTES)))
        return weir_fail(err, -ENOMEM, "out of memory");
    return fetch(ref, index, record, image->bytes, low, high, &image->length, err);
}

/* Zeros follow its bytes up to `high`. A small slot has no pages for them. */
static int pad(struct session_ref *ref, struct image *image, int64_t low, int64_t high,
               struct weir_error *err)
{
    if (image->bytes == zeros || high <= image->length)
        return 0;
    if (!image->scratch && image->record &&
        high > table_backed_bytes(&ref->node->table, image->record)) {
        if (!(image->scratch = weir_scratch_take(FRAGMENT_BYTES)))
            return weir_fail(err, -ENOMEM, "out of memory");
        image->bytes = memcpy(image->scratch, image->bytes, image->length);
    }
    memset(image->bytes + max64(low, image->length), 0, high - max64(low, image->length));
    return 0;
}

int fragment_open(struct session_ref *ref, uint32_t index, int64_t low, int64_t high,
                  unsigned flags, struct image *image, struct weir_error *err)
{
    bool keeps = !(flags & PASSING) && bytes_on_disk(ref, index) > 0;

    *image = (struct image){ 0 };
    int rc = session_ref_lock(ref, RECORD_FRAGMENT, index, keeps, &image->record, err);
    struct record *record = image->record;

    if (record && flags & RECHECKED)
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
    if (rc < 0 || (rc = pad(ref, image, low, high, err)) < 0)
        fragment_close(image);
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

/* For `room` bytes. With `replaced`, nothing that the fragment held is needed. */
static int make_resident(struct session_ref *ref, struct record *record, int64_t room,
                         bool replaced, char **bytes, struct weir_error *err)
{
    int rc = find_resident(ref, record, !replaced, bytes, err);

    if (rc == 0)
        rc = *bytes || replaced
                 ? room_take(ref->node, ref->file, record, room, EVICT_SPILL, bytes, err)
                 : load(ref, record, room, bytes, err);
    if (rc == 0 && replaced) {
        dirty_clear(ref->node, record);
        record->fragment = (struct fragment_record){ 0 };
        record->checked = true;
        record->damaged = false;
    }
    return rc;
}

static void note_change(struct record *record, uint32_t round, int64_t low)
{
    struct fragment_record *fragment = &record->fragment;

    fragment->round = round;
    fragment->staged_round = 0;
    if (low < fragment->summed)
        fragment->summed = fragment->sum = 0;
}

static int note_dirty(struct session_ref *ref, struct range range, bool dense, struct image *image,
                      struct weir_error *err)
{
    struct node *node = ref->node;
    struct record *fragment = image->record, *bitmap;
    char *bits;

    if (dirty_add_range(node, ref->file, fragment, range, dense))
        return 0;
    if (!(bitmap = dirty_bitmap_of(node, fragment))) {
        table_lock(&node->table);
        bitmap = table_add(&node->table, RECORD_BITMAP, fragment->scope, fragment->name, fragment);
        table_unlock(&node->table);
    }
    int64_t bytes = table_backed_bytes(&node->table, fragment);
    int rc = bitmap ? room_take(node, ref->file, bitmap, bytes / 8, EVICT_SPILL, &bits, err)
                    : node_fail_table(node, err);

    if (rc == 0 && bitmap) {
        image->written = (struct coverage){ (uint64_t *)bits, 0, bytes };
        dirty_use_bitmap(ref->file, fragment, bitmap, range, &image->written);
    } else if (bitmap && bitmap->bitmap_bytes == 0) {
        dirty_clear(node, fragment);
    }
    return rc;
}

int fragment_open_to_write(struct session_ref *ref, uint32_t index, int64_t low, int64_t high,
                           bool dense, struct image *image, struct weir_error *err)
{
    const struct session_record *session = &ref->session->session;
    bool could_spill = session->may_spill;

    *image = (struct image){ 0 };
    int rc = session_ref_lock(ref, RECORD_FRAGMENT, index, true, &image->record, err);

    if (rc < 0 || !image->record)
        return rc;
    struct fragment_record *fragment = &image->record->fragment;
    bool replaced = dense && low == 0 && high >= max64(fragment->length, bytes_on_disk(ref, index));
    uint32_t round = session_ref_touch(ref);

    if ((rc = make_resident(ref, image->record, high, replaced, &image->bytes, err)) < 0 ||
        (rc = note_dirty(ref, (struct range){ (uint32_t)low, (uint32_t)high }, dense, image, err)) <
            0) {
        fragment_close(image);
        return rc == -ENOSPC && session->writes_back && !(could_spill && session->may_spill)
                   ? -EAGAIN
                   : rc;
    }
    note_change(image->record, round, low);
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
    if (image.written.words) {
        struct selection within = part->file;

        within.origin -= start;
        selection_walk(&within, coverage_mark, &image.written);
    }
    fragment_close(&image);
    return 0;
}

int fragment_length(struct session_ref *ref, uint32_t index, int64_t *length,
                    struct weir_error *err)
{
    struct record *record;
    int rc = session_ref_lock(ref, RECORD_FRAGMENT, index, false, &record, err);

    *length = max64(record ? record->fragment.length : 0,
                    fragment_bytes_below(index, ref->session->session.size));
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
               (rc = make_resident(ref, record, 0, false, &bytes, err)) == 0) {
        note_change(record, session_ref_touch(ref), length);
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
    if ((rc = make_resident(ref, record, length, true, &slot, err)) == 0) {
        memcpy(slot, bytes, length);
        record->fragment.length = length;
        record->fragment.round = ref->file->file.head.flushed_round + 1;
        rc = fragment_sum(ref->node, record, err);
    }
    record_unlock(record);
    return rc;
}

static int sum_one(struct node *node, struct record *file, struct record *record, void *unused)
{
    (void)file, (void)unused;
    if (record->kind == RECORD_FRAGMENT && record->slot &&
        record->fragment.summed < record->fragment.length)
        fragment_sum(node, record, NULL);
    return 0;
}

void fragment_sum_all(struct session_ref *ref, double share)
{
    records_each(ref->node, ref->file, &(struct record_walk){ sum_one, NULL, true, share }, NULL);
}
