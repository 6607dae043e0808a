#include "cmd/pool/views.h"

#include <limits.h>
#include <stdarg.h>

#include "cmd/pool/table.h"
#include "common/memory.h"
#include "common/text.h"
#include "common/units.h"
#include "pool/serve/report.h"

#define EACH_ROW(row, object, field)                                                               \
    for (size_t row##_index = 0;                                                                   \
         ((row) = json_array_get(report_field(object, field), row##_index)); row##_index++)

enum {
    SHOWN_RANGES = 10
};

static const struct column CHANNELS[] = {
    { "channel", "index", CELL_COUNT },
    { "state", "state", CELL_TEXT },
    { "size", "size_bytes", CELL_SIZE },
    { "used", "used_bytes", CELL_SIZE },
    { "speed", "bytes_per_s", CELL_RATE },
    { "granted", "granted_share", CELL_SHARE },
    { "segments", "segments", CELL_COUNT },
    { "free", "free_segments", CELL_COUNT },
    { "erases", "erases", CELL_COUNT },
    { "path", "path", CELL_TEXT },
    { 0 },
};

static const struct column SETTINGS[] = {
    { "volume", "name", CELL_TEXT },
    { "size", "size_bytes", CELL_SIZE },
    { "used", "used_bytes", CELL_SIZE },
    { "channels", "channels", CELL_REAL },
    { "auto", "automatic", CELL_FLAG },
    { "copies", "copies", CELL_COUNT },
    { "target", "target_us", CELL_MICROSECONDS },
    { "ceiling", "ceiling_bytes_per_s", CELL_RATE },
    { "reads/s", "read_ops_per_s", CELL_COUNT },
    { "writes/s", "write_ops_per_s", CELL_COUNT },
    { "lend", "lend", CELL_FLAG },
    { "borrow", "borrow", CELL_FLAG },
    { "owner", "owner_uid", CELL_USER },
    { 0 },
};

static const struct column SNAPSHOTS[] = {
    { "snapshot", "export", CELL_TEXT },
    { "taken", "taken", CELL_TEXT },
    { "size", "size_bytes", CELL_SIZE },
    { "written", "written_bytes", CELL_SIZE },
    { 0 },
};

static const struct column STATES[] = {
    { "volume", "name", CELL_TEXT },
    { "health", "health", CELL_TEXT },
    { "size", "size_bytes", CELL_SIZE },
    { "used", "used_bytes", CELL_SIZE },
    { "away", "away_bytes", CELL_SIZE },
    { "guaranteed", "guaranteed_bytes_per_s", CELL_RATE },
    { "home", "home_channels", CELL_CHANNELS },
    { "lent", "lent_channels", CELL_CHANNELS },
    { "borrowed", "borrowed_channels", CELL_CHANNELS },
    { "erases", "erases", CELL_COUNT },
    { "clients", "connections", CELL_COUNT },
    { 0 },
};

static const struct column TRAFFIC[] = {
    { "volume", "name", CELL_TEXT },
    { "read", "last.read_bytes_per_s", CELL_RATE },
    { "write", "last.write_bytes_per_s", CELL_RATE },
    { "IOPS", "last.requests_per_s", CELL_COUNT },
    { "P99", "last.p99_us", CELL_MICROSECONDS },
    { "target", "target_us", CELL_MICROSECONDS },
    { "missed", "last.violation_share", CELL_SHARE },
    { "WA", "total.write_amplification", CELL_REAL },
    { 0 },
};

static const struct column LOANS[] = {
    { "volume", "name", CELL_TEXT },
    { "offer", "action.offer_bytes_per_s", CELL_RATE },
    { "harvest", "action.harvest_bytes_per_s", CELL_RATE },
    { "pace", "action.pace_bytes_per_s", CELL_RATE },
    { "vacate", "action.vacate", CELL_COUNT },
    { "traded", "action.traded_channels", CELL_COUNT },
    { "priority", "action.priority", CELL_TEXT },
    { "lent", "last.lent_bytes_per_s", CELL_RATE },
    { "borrowed", "last.borrowed_bytes_per_s", CELL_RATE },
    { "cuts", "total.cuts", CELL_COUNT },
    { 0 },
};

/* One line, in which users' text stays text. */
__attribute__((format(printf, 1, 2))) static void say(const char *format, ...)
{
    char line[2 * PATH_MAX];
    va_list args;

    va_start(args, format);
    vsnprintf(line, sizeof(line), format, args);
    va_end(args);
    weir_text_defuse(line);
    puts(line);
}

static struct weir_size_text size_of(const json_t *object, const char *field)
{
    return weir_size_format((int64_t)report_number(object, field));
}

static void print_heading(const char *pool, const json_t *report)
{
    double slowdown = report_number(report, "slowdown");

    if (report_number(report, "served") > 0)
        say("%s: served for %.0f s, policy %s", pool, report_number(report, "uptime_seconds"),
            report_string(report, "policy"));
    else
        say("%s: not served", pool);
    if (slowdown > 1)
        say("Times and rates are those of emulated NAND, slowed %.0f times.", slowdown);
    else if (slowdown > 0)
        say("Times and rates are those of emulated NAND.");
}

static void print_table(const struct column *columns, const json_t *report, const char *field)
{
    putchar('\n');
    table_print(columns, report_field(report, field));
}

/* A blank line goes before the first. */
#define REMARK(...) (fputs(before, stdout), before = "", say(__VA_ARGS__))

/* Dead channels, work under way, and what the engine and the SLO monitor have to say. */
static void print_remarks(const json_t *report, const char *before)
{
    const json_t *row;

    EACH_ROW (row, report, "channels") {
        double index = report_number(row, "index");

        if (report_number(row, "dead") > 0)
            REMARK("channel %.0f (%s) is dead: %s", index, report_string(row, "path"),
                   report_string(row, "error"));
        else if (*report_string(row, "discard_error"))
            REMARK("channel %.0f refuses discards, so its drive is never trimmed: %s", index,
                   report_string(row, "discard_error"));
    }
    EACH_ROW (row, report, "volumes") {
        const char *name = report_string(row, "name");

        if (*report_string(row, "remark"))
            REMARK("volume '%s': %s", name, report_string(row, "remark"));
        if (json_is_number(report_field(row, "rebuilt_share")) &&
            report_number(report, "served") > 0)
            REMARK("volume '%s': its copies are being made equal, %.0f%% done", name,
                   100 * report_number(row, "rebuilt_share"));
        if (json_is_number(report_field(row, "cloned_share")))
            REMARK("volume '%s': it is being cloned, %.0f%% done", name,
                   100 * report_number(row, "cloned_share"));
        if (report_number(row, "merging_bytes") > 0)
            REMARK("volume '%s': removed snapshots are being freed, %s to go", name,
                   size_of(row, "merging_bytes").text);
        if (json_is_number(report_field(row, "scrubbed_share")))
            REMARK("volume '%s': a scrub is %.0f%% done", name,
                   100 * report_number(row, "scrubbed_share"));
    }
}

/* The size is also given as --size takes it, since the short form may be rounded up. */
static void print_room(const json_t *report)
{
    int64_t bytes = (int64_t)report_number(report, "largest_new_volume_bytes");
    int64_t unit = bytes < MIB ? KIB : MIB;

    /* An owner is not told. */
    if (!report_field(report, "unowned_channels"))
        return;
    printf("\nUnowned channels: %.3g of %zu. ", report_number(report, "unowned_channels"),
           json_array_size(report_field(report, "channels")));
    if (bytes > 0)
        say("Largest new volume: %s (--size %lld%c).",
            weir_size_format(round_down(bytes, unit)).text, (long long)(bytes / unit),
            unit == MIB ? 'M' : 'K');
    else
        say("There is no room for a new volume.");
}

void view_channels(const char *pool, const json_t *report)
{
    print_heading(pool, report);
    if (json_array_size(report_field(report, "channels")) > 0)
        print_table(CHANNELS, report, "channels");
}

void view_volumes(const char *pool, const json_t *report)
{
    json_t *snapshots = json_array();
    const json_t *volume;

    (void)pool;
    table_print(SETTINGS, report_field(report, "volumes"));
    EACH_ROW (volume, report, "volumes")
        json_array_extend(snapshots, report_field(volume, "snapshots"));
    if (json_array_size(snapshots) > 0) {
        putchar('\n');
        table_print(SNAPSHOTS, snapshots);
    }
    json_decref(snapshots);
}

void view_status(const char *pool, const json_t *report)
{
    view_channels(pool, report);
    if (json_array_size(report_field(report, "volumes")) > 0)
        print_table(STATES, report, "volumes");
    print_room(report);
    print_remarks(report, "\n");
}

void view_top(const char *pool, const json_t *report)
{
    print_heading(pool, report);
    print_table(TRAFFIC, report, "volumes");
    print_table(LOANS, report, "volumes");
    print_remarks(report, "\n");
}

/* Takes a snapshot too. */
static void print_volume_findings(const json_t *volume, const char *name)
{
    double unlisted = report_number(volume, "bad_bytes");
    const json_t *range;

    EACH_ROW (range, volume, "bad_ranges") {
        if (range_index == SHOWN_RANGES)
            break;
        unlisted -= report_number(range, "size_bytes");
        say("volume '%s': %s at byte %.0f are %s", name, size_of(range, "size_bytes").text,
            report_number(range, "offset"),
            report_number(volume, "unreadable_bytes") > 0 ? "unreadable" : "corrupt");
    }
    if (report_number(volume, "mendable_bytes") > 0)
        say("volume '%s': %s are bad in one copy; serve the pool and check again to mend them",
            name, size_of(volume, "mendable_bytes").text);
    if (report_number(volume, "mended_bytes") > 0)
        say("volume '%s': %s were mended from the other copy", name,
            size_of(volume, "mended_bytes").text);
    if (report_number(volume, "lost_bytes") > 0 &&
        json_array_size(report_field(volume, "bad_ranges")) == 0)
        say("volume '%s': %s have no sound copy; the server's log says where", name,
            size_of(volume, "lost_bytes").text);
    else if (unlisted > 0)
        say("volume '%s': and %s more, %s in all; --json lists more of them", name,
            weir_size_format((int64_t)unlisted).text, size_of(volume, "bad_bytes").text);
    if (report_number(volume, "repaired_log_blocks") > 0)
        say("volume '%s': %.0f blocks of its log were repaired from their other copy", name,
            report_number(volume, "repaired_log_blocks"));
}

void view_findings(const char *pool, const json_t *report)
{
    const json_t *volume, *snapshot;

    print_remarks(report, "");
    if (*report_string(report, "audit"))
        say("the pool's counts disagree: %s", report_string(report, "audit"));
    EACH_ROW (volume, report, "volumes") {
        print_volume_findings(volume, report_string(volume, "name"));
        EACH_ROW (snapshot, volume, "snapshots")
            print_volume_findings(snapshot, report_string(snapshot, "export"));
    }
    say("%s: %s, after reading %s", pool, report_number(report, "sound") > 0 ? "sound" : "DAMAGED",
        size_of(report, "checked_bytes").text);
}
