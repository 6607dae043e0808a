/* From bytes at any offset to the engine's whole blocks.
 *
 * A call is cut into pieces, so that none keeps the engine long. A piece that covers only part of a
 * block reads it, merges and writes it back, and holds its range alone meanwhile. Other writes and
 * trims hold theirs in common, so that they cannot fall between that read and that write. Reads
 * hold none. Checksums and copies are made outside the engine's lock. */
#include "pool/live/state.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>

#include "common/fail.h"
#include "common/units.h"
#include "pool/live/blank.h"

#define PIECE_BYTES ((int64_t)BOUNCE_MOST_BLOCKS * BLOCK_BYTES)
#define SURVEY_BYTES (64 * MIB) /* for trims and extents, which only walk the map */
#define QUIET_NS (10 * SECOND_NS)

/* Some bytes, and the blocks that they touch. */
struct piece {
    int64_t offset, size;
    int64_t block, blocks;
    int64_t head, tail; /* the other bytes of those blocks, before and after */
    bool continues;     /* it is not the first of its call, which alone counts as an operation */
};

static struct piece first_piece(int64_t offset, int64_t size, int64_t most_bytes)
{
    struct piece piece = { .offset = offset,
                           .block = offset / BLOCK_BYTES,
                           .head = offset % BLOCK_BYTES };

    piece.size = min64(size, most_bytes - piece.head);
    piece.blocks = divide_up(piece.head + piece.size, BLOCK_BYTES);
    piece.tail = piece.blocks * BLOCK_BYTES - piece.head - piece.size;
    return piece;
}

static bool is_within(const struct disk *disk, int64_t size, int64_t offset)
{
    return size >= 0 && offset >= 0 && size <= disk->size_bytes - offset;
}

/* Whether the channels can work on the caller's own buffer. */
static bool fits(const struct disk *disk, const struct piece *piece, const void *bytes)
{
    return !piece->head && !piece->tail &&
           (disk->live->setup.cached || (uintptr_t)bytes % BLOCK_BYTES == 0);
}

/* --- Whole blocks --- */

static int serve(struct disk *disk, struct request *request)
{
    struct reactor *reactor = &disk->live->reactor;

    if (disk_is_view(disk) && request->kind != REQUEST_READ)
        return request->kind == REQUEST_FLUSH ? 0 : -EROFS;
    request->view = disk->view;
    reactor_enter(reactor);
    int rc = reactor_serve(reactor, disk->volume, request);

    reactor_leave(reactor);
    return rc;
}

static int report_corruption(const struct disk *read, int64_t block)
{
    struct disk *disk = read->own;
    struct reactor *reactor = &disk->live->reactor;

    reactor_enter(reactor);
    disk->corrupt_reads++;
    if (reactor->events.now_ns >= disk->quiet_until_ns) {
        disk->quiet_until_ns = reactor->events.now_ns + QUIET_NS;
        live_notice(disk->live,
                    "%s: the block at byte %" PRId64 " is corrupt%s (failed reads so far: %" PRId64
                    ")",
                    volume_settings(disk->volume)->name, block * BLOCK_BYTES,
                    read->view == VIEW_CURRENT ? ", and unreadable until it is overwritten"
                                               : " in a snapshot",
                    disk->corrupt_reads);
    }
    reactor_leave(reactor);
    return -EIO;
}

static int read_blocks(struct disk *disk, char *bytes, int64_t block, int64_t blocks,
                       bool continues)
{
    uint64_t sums[BOUNCE_MOST_BLOCKS];
    struct request request = { .kind = REQUEST_READ,
                               .continues = continues,
                               .block = block,
                               .blocks = blocks,
                               .bytes = bytes,
                               .sums = sums };
    int rc = serve(disk, &request);
    int64_t corrupt = rc == 0 ? request_verify(&request) : -1;

    if (rc == -EIO || corrupt >= 0) {
        request.mends = true;
        if ((rc = serve(disk, &request)) == 0)
            corrupt = request_verify(&request);
    }
    if (corrupt >= 0)
        rc = report_corruption(disk, corrupt);
    /* What failed its check may be another tenant's. */
    if (rc < 0)
        memset(bytes, 0, blocks * BLOCK_BYTES);
    return rc;
}

static int write_blocks(struct disk *disk, const char *bytes, const struct piece *piece)
{
    uint64_t sums[BOUNCE_MOST_BLOCKS];
    struct request request = { .kind = REQUEST_WRITE,
                               .block = piece->block,
                               .blocks = piece->blocks,
                               .continues = piece->continues,
                               .bytes = (char *)bytes,
                               .sums = sums };

    request_seal(&request, disk->id);
    return serve(disk, &request);
}

static int trim_blocks(struct disk *disk, const struct piece *piece)
{
    return serve(disk, &(struct request){ .kind = REQUEST_TRIM,
                                          .block = piece->block,
                                          .blocks = piece->blocks,
                                          .continues = piece->continues });
}

/* --- Pieces --- */

static int read_piece(struct disk *disk, const struct piece *piece, char *bytes)
{
    if (fits(disk, piece, bytes))
        return read_blocks(disk, bytes, piece->block, piece->blocks, piece->continues);
    char *whole = bounce_take(&disk->live->bounce, piece->blocks);
    int rc = read_blocks(disk, whole, piece->block, piece->blocks, piece->continues);

    memcpy(bytes, whole + piece->head, piece->size);
    bounce_return(&disk->live->bounce, whole, piece->blocks);
    return rc;
}

/* Fills in the piece's head and tail. Past the volume's end there is nothing to keep, so a last
 * block that is partial can be replaced even if it is corrupt. */
static int read_margins(struct disk *disk, const struct piece *piece, char *whole)
{
    int64_t last = piece->blocks - 1;
    int rc = piece->head ? read_blocks(disk, whole, piece->block, 1, true) : 0;

    if (rc < 0 || !piece->tail || (piece->head && last == 0))
        return rc;
    if (piece->offset + piece->size < disk->size_bytes)
        return read_blocks(disk, whole + last * BLOCK_BYTES, piece->block + last, 1, true);
    memset(whole + piece->head + piece->size, 0, piece->tail);
    return 0;
}

/* `bytes` is NULL for zeros. */
static int merge_piece(struct disk *disk, const struct piece *piece, const char *bytes)
{
    char *whole = bounce_take(&disk->live->bounce, piece->blocks);
    int rc = read_margins(disk, piece, whole);

    if (bytes)
        memcpy(whole + piece->head, bytes, piece->size);
    else
        memset(whole + piece->head, 0, piece->size);
    if (rc == 0)
        rc = !bytes && blank_bytes(whole, piece->blocks * BLOCK_BYTES)
                 ? trim_blocks(disk, piece)
                 : write_blocks(disk, whole, piece);
    bounce_return(&disk->live->bounce, whole, piece->blocks);
    return rc;
}

static int change_piece(struct disk *disk, const struct piece *piece, const char *bytes)
{
    struct range range = { .block = piece->block,
                           .blocks = piece->blocks,
                           .exclusive = piece->head || piece->tail };
    int rc;

    ranges_lock(&disk->ranges, &range);
    if (!bytes && !range.exclusive)
        rc = trim_blocks(disk, piece);
    else if (fits(disk, piece, bytes))
        rc = write_blocks(disk, bytes, piece);
    else
        rc = merge_piece(disk, piece, bytes);
    ranges_unlock(&disk->ranges, &range);
    return rc;
}

/* --- Calls --- */

int disk_read(struct disk *disk, void *bytes, int64_t size, int64_t offset)
{
    int rc = is_within(disk, size, offset) ? 0 : -EINVAL;

    for (int64_t done = 0; rc == 0 && done < size;) {
        struct piece piece = first_piece(offset + done, size - done, PIECE_BYTES);

        piece.continues = done > 0;
        rc = read_piece(disk, &piece, (char *)bytes + done);
        done += piece.size;
    }
    return rc;
}

int disk_write(struct disk *disk, const void *bytes, int64_t size, int64_t offset)
{
    int rc = is_within(disk, size, offset) ? 0 : -EINVAL;

    for (int64_t done = 0; rc == 0 && done < size;) {
        struct piece piece = first_piece(offset + done, size - done, PIECE_BYTES);

        piece.continues = done > 0;
        rc = change_piece(disk, &piece, (const char *)bytes + done);
        done += piece.size;
    }
    return rc;
}

int disk_zero(struct disk *disk, int64_t size, int64_t offset)
{
    int rc = is_within(disk, size, offset) ? 0 : -EINVAL;

    for (bool continues = false; rc == 0 && size > 0; continues = true) {
        /* Either part of one block, or only whole ones. */
        bool partial = offset % BLOCK_BYTES != 0 || size < BLOCK_BYTES;
        struct piece piece = partial
                                 ? first_piece(offset, size, BLOCK_BYTES)
                                 : first_piece(offset, round_down(size, BLOCK_BYTES), SURVEY_BYTES);

        piece.continues = continues;
        rc = change_piece(disk, &piece, NULL);
        offset += piece.size;
        size -= piece.size;
    }
    return rc;
}

int disk_flush(struct disk *disk)
{
    return serve(disk, &(struct request){ .kind = REQUEST_FLUSH });
}

static int64_t survey(struct disk *disk, int64_t size, int64_t offset, uint32_t since, bool *found)
{
    int64_t length = -EINVAL;

    reactor_enter(&disk->live->reactor);
    if (size > 0 && is_within(disk, size, offset)) {
        struct piece piece = first_piece(offset, size, SURVEY_BYTES);
        int64_t blocks =
            since == VIEW_CURRENT
                ? volume_extent(disk->volume, disk->view, piece.block, piece.blocks, found)
                : volume_changes(disk->volume, since, disk->view, piece.block, piece.blocks, found);

        length = min64(piece.size, blocks * BLOCK_BYTES - piece.head);
    }
    reactor_leave(&disk->live->reactor);
    return length;
}

int64_t disk_extent(struct disk *disk, int64_t size, int64_t offset, bool *holds_data)
{
    return survey(disk, size, offset, VIEW_CURRENT, holds_data);
}

int64_t disk_changes(struct disk *disk, int64_t size, int64_t offset, bool *is_changed)
{
    return survey(disk, size, offset, disk->since, is_changed);
}

bool disk_is_view(const struct disk *disk)
{
    return disk->own != disk;
}

int64_t disk_size_bytes(const struct disk *disk)
{
    return disk->size_bytes;
}

void disk_status(struct disk *disk, struct volume_status *status)
{
    reactor_enter(&disk->live->reactor);
    volume_status(disk->volume, status);
    reactor_leave(&disk->live->reactor);
}

static struct disk *disk_create(struct live *live, struct export export)
{
    struct disk *disk = weir_new(struct disk, 1);

    *disk = (struct disk){ .live = live,
                           .volume = export.volume,
                           .own = disk,
                           .id = volume_id(export.volume),
                           .view = export.view,
                           .since = export.since,
                           .size_bytes = volume_view_bytes(export.volume, export.view),
                           .ranges = RANGES_INITIALIZER };
    return disk;
}

static int attach(struct live *live, struct export export, struct disk **out,
                  struct weir_error *err)
{
    struct disk **link = live_disk_link(live, export.volume);
    struct volume_status status;

    volume_status(export.volume, &status);
    if (!isnan(status.cloned_share))
        return weir_fail(err, -EBUSY, "%s: still being cloned", status.settings.name);
    if (!*link)
        *link = disk_create(live, (struct export){ export.volume, VIEW_CURRENT, VIEW_CURRENT });
    *out = *link;
    if (export.view != VIEW_CURRENT || export.since != VIEW_CURRENT) {
        *out = disk_create(live, export);
        (*out)->own = *link;
        (*out)->next = live->views;
        live->views = *out;
    }
    (*out)->attachments++;
    return 0;
}

int disk_attach(struct live *live, const char *name, struct disk **out, struct weir_error *err)
{
    struct export export;

    reactor_enter(&live->reactor);
    int rc = export_find(live, name, &export, err);

    if (rc == 0)
        rc = attach(live, export, out, err);
    reactor_leave(&live->reactor);
    return rc;
}

void disk_detach(struct disk *disk)
{
    if (!disk)
        return;
    struct reactor *reactor = &disk->live->reactor;

    reactor_enter(reactor);
    disk->attachments--;
    if (disk_is_view(disk)) {
        struct disk **link = &disk->live->views;

        while (*link != disk)
            link = &(*link)->next;
        *link = disk->next;
        free(disk);
    }
    reactor_leave(reactor);
}
