#include "pool/serve/check.h"

#include <errno.h>

#include "common/memory.h"
#include "common/progress.h"
#include "common/units.h"
#include "pool/serve/completion.h"
#include "pool/serve/control.h"
#include "pool/serve/report.h"

enum {
    STRIDE_BYTES = 4 * MIB,
    MOST_RANGES = 1000, /* that are listed for a volume; all are counted */
};

struct range {
    int64_t offset, size;
};

struct scan {
    struct weir_progress progress;
    int64_t read_bytes, data_bytes;
    char *buffer;
    /* Of the volume in hand. */
    struct disk *disk;
    int64_t bad_bytes, mendable_bytes;
    WEIR_ARRAY(struct range) bad;
};

static void note_bad(struct scan *scan, int64_t offset, int64_t size)
{
    struct range *last = scan->bad.count ? &scan->bad.at[scan->bad.count - 1] : NULL;

    scan->bad_bytes += size;
    if (last && last->offset + last->size == offset)
        last->size += size;
    else if (scan->bad.count < MOST_RANGES)
        *weir_push(&scan->bad) = (struct range){ offset, size };
}

/* Halves what fails, down to single blocks. */
static void read_run(struct scan *scan, int64_t offset, int64_t size)
{
    int64_t half = round_up(size / 2, BLOCK_BYTES);

    if (disk_read(scan->disk, scan->buffer, size, offset) == 0)
        return;
    if (size <= BLOCK_BYTES) {
        note_bad(scan, offset, size);
        return;
    }
    read_run(scan, offset, half);
    read_run(scan, offset + half, size - half);
}

static void read_volume(struct scan *scan, int64_t volume_bytes)
{
    for (int64_t offset = 0, size; offset < volume_bytes; offset += size) {
        bool holds_data;

        size = disk_extent(scan->disk, min64(volume_bytes - offset, STRIDE_BYTES), offset,
                           &holds_data);
        if (!holds_data)
            continue;
        read_run(scan, offset, size);
        scan->read_bytes += size;
        weir_progress_show(&scan->progress, scan->read_bytes / MIB,
                           (double)scan->read_bytes / (double)scan->data_bytes);
    }
}

/* Adds what it finds to the volume's row of the report. */
static int check_volume(struct scan *scan, struct live *live, const struct volume_status *volume,
                        json_t *row, struct weir_error *err)
{
    scan->bad_bytes = scan->mendable_bytes = scan->bad.count = 0;
    if (volume->health != VOLUME_LOST) {
        struct volume_status after;
        int rc = disk_attach(live, volume->settings.name, &scan->disk, err);

        if (rc < 0)
            return rc;
        read_volume(scan, volume->settings.size_bytes);
        disk_status(scan->disk, &after);
        scan->mendable_bytes = after.mended_bytes - volume->mended_bytes;
        disk_detach(scan->disk);
    }
    json_t *ranges = json_array();

    WEIR_EACH (range, &scan->bad)
        json_array_append_new(ranges, json_pack("{sI sI}", "offset", (json_int_t)range->offset,
                                                "size_bytes", (json_int_t)range->size));
    json_object_update_new(row, json_pack("{sI so sI}", "bad_bytes", (json_int_t)scan->bad_bytes,
                                          "bad_ranges", ranges, "mendable_bytes",
                                          (json_int_t)scan->mendable_bytes));
    return 0;
}

static int examine(struct live *live, json_t *findings, struct weir_error *err)
{
    struct scan scan = { weir_progress_start("MiB"), .buffer = weir_need(malloc(STRIDE_BYTES)) };
    struct live_status *status = live_status(live);
    struct weir_error fault;
    bool consistent = live_audit(live, &fault) == 0, sound = consistent;
    int rc = 0;

    for (int i = 0; i < status->layout.channel_count; i++)
        sound &= !status->channels[i].dead;
    for (int i = 0; i < status->volume_count; i++)
        scan.data_bytes += status->volumes[i].used_bytes;
    for (int i = 0; i < status->volume_count && rc == 0; i++) {
        rc = check_volume(&scan, live, &status->volumes[i],
                          json_array_get(report_field(findings, "volumes"), i), err);
        sound &= status->volumes[i].health == VOLUME_WELL &&
                 scan.bad_bytes + scan.mendable_bytes == 0 &&
                 status->volumes[i].sound_copies > status->volumes[i].settings.mirrored;
    }
    weir_progress_end(&scan.progress);
    json_object_update_new(findings, json_pack("{sb sI so}", "sound", sound, "checked_bytes",
                                               (json_int_t)scan.read_bytes, "audit",
                                               consistent ? json_null() : report_text(fault.text)));
    free(scan.bad.at);
    free(scan.buffer);
    free(status);
    return rc;
}

/* The server names the lost blocks in its log. */
static int scrub(const char *pool, json_t **findings, struct weir_error *err)
{
    const struct order order = order_blank(ORDER_SCRUB);
    int rc = control_ask_server(pool, &order, findings, err);
    json_int_t bytes = 0;
    bool sound = true;
    json_t *row;
    size_t i;

    if (rc < 0)
        return rc;
    if ((rc = completion_await(pool, NULL, WORK_SCRUBBING, findings, err)) < 0) {
        json_decref(*findings);
        return rc;
    }
    json_array_foreach(report_field(*findings, "channels"), i, row) sound &=
        report_number(row, "dead") == 0;
    json_array_foreach(report_field(*findings, "volumes"), i, row)
    {
        sound &= strcmp(report_string(row, "health"), "well") == 0 &&
                 report_number(row, "lost_bytes") == 0;
        bytes +=
            (json_int_t)(report_number(row, "used_bytes") * report_number(row, "sound_copies"));
        json_object_update_new(row, json_pack("{sO s[] si}", "bad_bytes",
                                              report_field(row, "lost_bytes"), "bad_ranges",
                                              "mendable_bytes", 0));
    }
    json_object_update_new(
        *findings, json_pack("{sb sI sn}", "sound", sound, "checked_bytes", bytes, "audit"));
    return 0;
}

int check_pool(const char *pool, json_t **findings, struct weir_error *err)
{
    struct live *live;
    int rc = control_open_pool(pool, (struct live_setup){ .read_only = true }, &live, err);

    if (rc < 0)
        return rc == -EALREADY ? scrub(pool, findings, err) : rc;
    *findings = report_pool(live);
    if ((rc = examine(live, *findings, err)) < 0)
        json_decref(*findings);
    live_close(live, NULL); /* nothing was written */
    return rc;
}
