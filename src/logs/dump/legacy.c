/* The lines of darshan-parser 2.3.1. */
#include "darshan/legacy.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

#include "common/fail.h"
#include "logs/dump/dump.h"
#include "logs/dump/lines.h"

static void put_preamble(struct darshan_job *job)
{
    /* The sizes are the parser's own, whatever the log's. */
    printf("# darshan log version: %s\n# size of file statistics: 1328 bytes\n"
           "# size of job statistics: 1080 bytes\n",
           job->version);
    lines_put_job(job, 0);
    printf("\n# mounted file systems (device, mount point, and fs type)\n" RULE);
    for (const struct darshan_mount *m = job->mounts; m < job->mounts + job->mount_count; m++)
        printf("# mount entry: %" PRId64 "\t%s\t%s\n", m->device, m->point, m->type);
}

static void put_record(struct darshan_legacy *log)
{
    const struct darshan_module *module = darshan_module(DARSHAN_LEGACY);

    for (int i = 0; i < module->field_count; i++) {
        printf("%" PRId64 "\t%" PRIu64 "\t%s%s\t", log->record.rank, log->record.id, module->prefix,
               module->fields[i].name);
        lines_put_value(&module->fields[i], log->record.values[i]);
        printf("\t...%s\t%s\t%s\n", lines_defuse(log->name_end),
               log->mount ? log->mount->point : "UNKNOWN",
               log->mount ? log->mount->type : "UNKNOWN");
    }
}

static void put_performance(const struct legacy_tally *tally, int64_t nprocs)
{
    struct tally_rank slowest = darshan_tally_slowest(&tally->common);
    const char *const ways[] = { "cumul", "open", "open_lastio", "slowest" };
    double shared[] = { tally->shared_io_seconds / (double)nprocs, tally->open_to_close_seconds,
                        tally->open_to_last_io_seconds, tally->common.shared_seconds };

    printf("\n# performance\n# -----------\n"
           "# total_bytes: %" PRId64 "\n"
           "# unique files: slowest_rank_io_time: %f\n"
           "# unique files: slowest_rank_meta_time: %f\n"
           "# unique files: slowest rank: %" PRId64 "\n"
           "# shared files: time_by_cumul_io_only: %f\n"
           "# shared files: time_by_cumul_meta_only: %f\n",
           tally->common.bytes, slowest.seconds, slowest.meta_seconds, slowest.rank, shared[0],
           tally->shared_meta_seconds / (double)nprocs);
    for (int i = 1; i < WEIR_COUNT_OF(ways); i++)
        printf("# shared files: time_by_%s: %f\n", ways[i], shared[i]);
    for (int i = 0; i < WEIR_COUNT_OF(ways); i++)
        printf("# agg_perf_by_%s: %f\n", ways[i],
               lines_mib_per_second(tally->common.bytes, slowest.seconds + shared[i]));
}

static int put_records(struct darshan_legacy *log, unsigned parts, struct weir_error *err)
{
    struct legacy_tally tally = { 0 };
    struct tally_line lines[TALLY_CLASSES];

    if (log->rest.size == 0) {
        printf("# no files opened.\n");
        return 0;
    }
    if (parts & DUMP_BASE)
        printf("\n#<rank>\t<file>\t<counter>\t<value>\t<name suffix>\t<mount pt>\t<fs type>\n");
    while (darshan_legacy_next(log) && !ferror(stdout)) {
        if (parts & DUMP_BASE)
            put_record(log);
        if (parts & ~DUMP_BASE)
            legacy_tally_add(&tally, &log->record);
    }
    parts &= log->damage ? 0 : ~0U;
    if (parts & DUMP_TOTAL)
        lines_put_totals(DARSHAN_LEGACY, tally.totals);
    if (parts & DUMP_PERF)
        put_performance(&tally, log->job.nprocs);
    if (parts & DUMP_FILE) {
        printf("\n# files\n# -----\n");
        legacy_tally_classify(&tally, lines);
        lines_put_files(lines);
    }
    darshan_tally_release(&tally.common);
    return log->damage ? weir_fail(err, -EBADMSG, "the records: %s", log->damage) : 0;
}

int dump_legacy(struct darshan_bytes bytes, unsigned parts, struct weir_error *err)
{
    struct darshan_legacy *log = weir_new(struct darshan_legacy, 1);
    int rc = darshan_legacy_open(log, bytes, err);

    if (rc == 0) {
        put_preamble(&log->job);
        rc = put_records(log, parts, err);
    }
    free(log);
    return rc;
}
