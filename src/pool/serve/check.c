#include "pool/serve/check.h"

#include <errno.h>
#include <math.h>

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
    bool is_sound;
    /* Of the export in hand. */
    struct disk *disk;
    struct volume_status after;
    int64_t bad_bytes;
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

/* Reads what holds data. With `later`, only where that export says that it has changed since. */
static void read_disk(struct scan *scan, struct disk *later)
{
    for (int64_t offset = 0, size, end = disk_size_bytes(scan->disk); offset < end;
         offset += size) {
        bool is_wanted = true;

        size = min64(end - offset, STRIDE_BYTES);
        if (later)
            size = disk_changes(later, size, offset, &is_wanted);
        if (is_wanted)
            size = disk_extent(scan->disk, size, offset, &is_wanted);
        if (!is_wanted)
            continue;
        read_run(scan, offset, size);
        scan->read_bytes += size;
        weir_progress_show(&scan->progress, scan->read_bytes / MIB,
                           (double)scan->read_bytes / (double)scan->data_bytes);
    }
}

/* `later` may be NULL. Adds what it finds to the row of the report. */
static int check_export(struct scan *scan, struct live *live, const char *name, const char *later,
                        json_t *row, struct weir_error *err)
{
    struct disk *changes = NULL;
    int rc = disk_attach(live, name, &scan->disk, err);

    if (rc < 0)
        return rc;
    scan->bad_bytes = scan->bad.count = 0;
    if (!later || (rc = disk_attach(live, later, &changes, err)) == 0)
        read_disk(scan, changes);
    disk_detach(changes);
    disk_status(scan->disk, &scan->after);
    disk_detach(scan->disk);
    json_t *ranges = json_array();

    WEIR_EACH (range, &scan->bad)
        json_array_append_new(ranges, json_pack("{sI sI}", "offset", (json_int_t)range->offset,
                                                "size_bytes", (json_int_t)range->size));
    json_object_update_new(
        row, json_pack("{sI so}", "bad_bytes", (json_int_t)scan->bad_bytes, "bad_ranges", ranges));
    scan->is_sound &= scan->bad_bytes == 0;
    return rc;
}

/* Each block is read once, in the newest state that has it. */
static int check_volume(struct scan *scan, struct live *live, const struct volume_status *volume,
                        json_t *row, struct weir_error *err)
{
    bool is_served = volume->health != VOLUME_LOST && isnan(volume->cloned_share);
    int rc = 0;

    scan->after = *volume;
    json_object_update_new(row, json_pack("{si s[]}", "bad_bytes", 0, "bad_ranges"));
    if (is_served)
        rc = check_export(scan, live, volume->settings.name, NULL, row, err);
    for (int i = 0; i < volume->snapshot_count && is_served && rc == 0; i++) {
        json_t *snapshot = json_array_get(report_field(row, "snapshots"), i);
        const char *name = report_string(snapshot, "export");
        char *later = weir_print(
            "%s" SNAPSHOT_RANGE "%s", name,
            i + 1 < volume->snapshot_count ? volume->snapshots[i + 1].snapshot.name : "");

        rc = check_export(scan, live, name, later, snapshot, err);
        free(later);
    }
    int64_t mendable_bytes = scan->after.mended_bytes - volume->mended_bytes;

    json_object_set_new(row, "mendable_bytes", json_integer(mendable_bytes));
    scan->is_sound &= mendable_bytes == 0 && volume->health == VOLUME_WELL &&
                      volume->sound_copies > volume->settings.mirrored;
    return rc;
}

static int examine(struct live *live, json_t *findings, struct weir_error *err)
{
    struct scan scan = { weir_progress_start("MiB"), .buffer = weir_need(malloc(STRIDE_BYTES)) };
    struct live_status *status = live_status(live);
    struct weir_error fault;
    bool consistent = live_audit(live, &fault) == 0;
    int rc = 0;

    scan.is_sound = consistent;
    for (int i = 0; i < status->layout.channel_count; i++)
        scan.is_sound &= !status->channels[i].dead;
    for (int i = 0; i < status->volume_count; i++)
        scan.data_bytes += status->volumes[i].used_bytes;
    for (int i = 0; i < status->volume_count && rc == 0; i++)
        rc = check_volume(&scan, live, &status->volumes[i],
                          json_array_get(report_field(findings, "volumes"), i), err);
    weir_progress_end(&scan.progress);
    json_object_update_new(findings,
                           json_pack("{sb sI so}", "sound", scan.is_sound, "checked_bytes",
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
    if ((rc = completion_await(pool, NULL, WORK_SCRUBBING, "", findings, err)) < 0) {
        json_decref(*findings);
        return rc;
    }
    json_array_foreach (report_field(*findings, "channels"), i, row)
        sound &= report_number(row, "dead") == 0;
    json_array_foreach (report_field(*findings, "volumes"), i, row) {
        sound &= (strcmp(report_string(row, "health"), "well") == 0 ||
                  strcmp(report_string(row, "health"), "cloning") == 0) &&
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
