#include "pool/serve/metrics.h"

#include <errno.h>
#include <sys/stat.h>
#include <time.h>

#include "common/fail.h"
#include "common/memory.h"
#include "common/replace.h"
#include "pool/serve/report.h"

#define HEADING "# HELP "

struct family {
    const char *name;  /* a counter's ends in _total */
    const char *field; /* of the report */
    double scale;
    const char *help;
};

/* clang-format off */
static const struct family OF_POOL[] = {
    { "up", "up", 1, "0 once the server has stopped." },
    { "written_timestamp_seconds", "now", 1, "When this was written." },
    { "emulated", "emulated", 1, "1 if every time and rate here is that of emulated NAND." },
    { "load_seconds", "load_seconds", 1, "The time that recovery took." },
    { 0 },
};

static const struct family OF_CHANNELS[] = {
    { "channel_dead", "dead", 1, "1 if the channel has failed." },
    { "channel_used_bytes", "used_bytes", 1, "Data held, which a drain must move." },
    { "channel_granted_ratio", "granted_share", 1, "The part that is guaranteed to volumes." },
    { "channel_segments", "segments", 1, "Segments in all." },
    { "channel_free_segments", "free_segments", 1, "Segments that hold nothing." },
    { "channel_erases_total", "erases", 1, "Erases in the channel's life." },
    { "channel_read_bytes_total", "read_bytes", 1, "Bytes read." },
    { "channel_write_bytes_total", "write_bytes", 1, "Bytes written." },
    { 0 },
};

static const struct family OF_VOLUMES[] = {
    { "volume_health", "health", 1, "Always 1; the label says well, cloning, degraded, read-only or lost." },
    { "volume_size_bytes", "size_bytes", 1, "The size that tenants see." },
    { "volume_used_bytes", "used_bytes", 1, "Data held." },
    { "volume_snapshot_bytes", "snapshot_bytes", 1, "Data in snapshots, which counts against the guarantee." },
    { "volume_away_bytes", "away_bytes", 1, "Data on other volumes' channels." },
    { "volume_unreadable_bytes", "unreadable_bytes", 1, "Data on dead channels." },
    { "volume_copies", "copies", 1, "The copies that it should have." },
    { "volume_sound_copies", "sound_copies", 1, "Those that are whole and readable." },
    { "volume_mended_bytes", "mended_bytes", 1, "Mended from the other copy since the last scrub began." },
    { "volume_lost_bytes", "lost_bytes", 1, "Found with no sound copy since then." },
    { "volume_guaranteed_bytes_per_second", "guaranteed_bytes_per_s", 1, "The speed of its own channels." },
    { "volume_connections", "connections", 1, "NBD connections." },
    { "volume_target_seconds", "target_us", 1e-6, "The target for the 99th percentile of latency." },
    { "volume_p99_seconds", "last.p99_us", 1e-6, "That percentile in the last window." },
    { "volume_guarded", "last.guarded", 1, "1 while the SLO monitor bars its loans." },
    { "volume_requests_total", "total.requests", 1, "Reads and writes." },
    { "volume_violations_total", "total.violations", 1, "Requests slower than the target." },
    { "volume_latency_seconds_total", "total.latency_seconds", 1, "The sum of the requests' latencies." },
    { "volume_read_bytes_total", "total.read_bytes", 1, "Bytes read by the tenant." },
    { "volume_write_bytes_total", "total.write_bytes", 1, "Bytes written by the tenant." },
    { "volume_flash_bytes_total", "total.flash_bytes", 1, "Bytes written to channels." },
    { "volume_borrowed_bytes_total", "total.borrowed_bytes", 1, "Its traffic on others' channels." },
    { "volume_lent_bytes_total", "total.lent_bytes", 1, "Others' traffic on its channels." },
    { "volume_cuts_total", "total.cuts", 1, "Times that the SLO monitor cut its loans." },
    { "volume_erases_total", "erases", 1, "Erases of segments that it wrote, in its life." },
    { "volume_corrupt_reads_total", "corrupt_reads", 1, "Reads that failed a checksum." },
    { 0 },
};
/* clang-format on */

struct page {
    FILE *out;
    const char *pool;
    const char *label, *label_field; /* what tells the rows apart; NULL for the pool itself */
};

static void put_label(FILE *out, char before, const char *label, const char *value)
{
    fprintf(out, "%c%s=\"", before, label);
    for (; *value; value++)
        fprintf(out, "%s%c", *value == '"' || *value == '\\' ? "\\" : "", *value);
    fputc('"', out);
}

/* `label` is optional. */
static void put_sample(const struct page *page, const struct family *family, const json_t *row,
                       const char *label, const char *label_value, double value)
{
    fprintf(page->out, "weir_pool_%s", family->name);
    put_label(page->out, '{', "pool", page->pool);
    if (page->label)
        put_label(page->out, ',', page->label, report_string(row, page->label_field));
    if (label)
        put_label(page->out, ',', label, label_value);
    fprintf(page->out, "} %.15g\n", value * family->scale);
}

static void put_row(const struct page *page, const struct family *family, const json_t *row)
{
    json_t *value = report_field(row, family->field), *part;
    const char *cause;

    if (json_is_object(value)) {
        json_object_foreach (value, cause, part)
            put_sample(page, family, row, "cause", cause, json_number_value(part));
    } else if (json_is_string(value)) {
        put_sample(page, family, row, family->field, json_string_value(value), 1);
    } else if (!json_is_null(value)) {
        put_sample(page, family, row, NULL, NULL, report_number(row, family->field));
    }
}

static void put_families(const struct page *page, const struct family *family, const json_t *rows)
{
    for (; family->name; family++) {
        fprintf(page->out, HEADING "weir_pool_%s %s\n# TYPE weir_pool_%s %s\n", family->name,
                family->help, family->name, strstr(family->name, "_total") ? "counter" : "gauge");
        if (!page->label)
            put_row(page, family, rows);
        for (size_t i = 0; i < json_array_size(rows); i++)
            put_row(page, family, json_array_get(rows, i));
    }
}

int metrics_save(const char *path, const char *pool, struct live *live, bool up,
                 struct weir_error *err)
{
    struct weir_replacement file;
    int rc = weir_replace_begin_public(&file, path, err);

    if (rc < 0)
        return rc;
    json_t *report = report_pool(live), *label = report_text(pool);

    pool = json_string_value(label);
    json_object_update_new(report, json_pack("{sb sI}", "up", up, "now", (json_int_t)time(NULL)));
    put_families(&(struct page){ file.stream, pool, NULL, NULL }, OF_POOL, report);
    put_families(&(struct page){ file.stream, pool, "channel", "path" }, OF_CHANNELS,
                 report_field(report, "channels"));
    put_families(&(struct page){ file.stream, pool, "volume", "name" }, OF_VOLUMES,
                 report_field(report, "volumes"));
    json_decref(label);
    json_decref(report);
    return weir_replace_commit(&file, false, err);
}

static bool begins_as_metrics(const char *path)
{
    char start[sizeof(HEADING)] = "";
    FILE *in = fopen(path, "re");

    if (!in)
        return false;
    size_t length = fread(start, 1, strlen(HEADING), in);

    fclose(in);
    return length == 0 || strcmp(start, HEADING) == 0;
}

int metrics_check_path(const char *path, struct weir_error *err)
{
    struct stat status;

    if (stat(path, &status) < 0 || (S_ISREG(status.st_mode) && begins_as_metrics(path)))
        return 0;
    return weir_fail(err, -EEXIST, "%.200s: not a file of metrics, so it is left alone", path);
}
