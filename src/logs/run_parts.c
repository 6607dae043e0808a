#include "logs/run_parts.h"

#include <math.h>

#include "logs/run.h"

#define OF_THE_RUN "file, path, app, \"user\", jobid, nprocs, start_time"

#define OF_FILE(field) TABLE_COLUMN(struct run_file, field)
#define OF_FINDING(field) TABLE_COLUMN(struct finding, field)
#define OF_MOUNT(field) TABLE_COLUMN(struct run_mount, field)

/* clang-format off */
const struct column run_file_columns[] = {
    OF_FILE(place), OF_FILE(name), OF_FILE(layer), OF_FILE(seconds),
    OF_FILE(waited_seconds), TABLE_PAIR(struct run_file, bytes), TABLE_PAIR(struct run_file, calls),
    OF_FILE(opens), OF_FILE(syncs), OF_FILE(size), OF_FILE(ranks), OF_FILE(slowest_rank),
    OF_FILE(stripes), OF_FILE(longest_call_seconds), { .name = "" },
};
const struct column finding_columns[] = {
    OF_FINDING(kind), OF_FINDING(seconds), OF_FINDING(file_seconds), OF_FINDING(files),
    OF_FINDING(rank), OF_FINDING(ranks), OF_FINDING(names), OF_FINDING(dataset),
    OF_FINDING(evidence), OF_FINDING(fix), { .name = "" },
};
const struct column run_mount_columns[] = {
    OF_MOUNT(mount), OF_MOUNT(bytes), OF_MOUNT(calls), OF_MOUNT(meta_calls), { .name = "" },
};
/* clang-format on */

/* The files are much of a collection's size, so the wait is stored only where it differs. */
void run_file_pack(FILE *out, struct run_file file)
{
    if (fabs(file.waited_seconds - file.seconds) <= 1e-3 * file.seconds)
        file.waited_seconds = NAN;
    packed_put(out, run_file_columns, &file, 3);
}

bool run_file_take(char **text, struct run_file *file)
{
    if (!packed_take(text, run_file_columns, file))
        return false;
    file->waited_seconds = isnan(file->waited_seconds) ? file->seconds : file->waited_seconds;
    return true;
}

#define REST(of) ", greatest(min(r." of ") - sum(f." of "), 0)::BIGINT AS " of " "

/* clang-format off */
static const char FILES[] =
    "CREATE OR REPLACE VIEW files AS WITH "
    "f AS (SELECT * REPLACE (coalesce(waited_seconds, seconds) AS waited_seconds) FROM named_files) "
    "SELECT *, 1::BIGINT AS files FROM f UNION ALL BY NAME "
    "SELECT " OF_THE_RUN ", min(r.files) - count(*) AS files, "
    "    greatest(min(r.waited_seconds) - sum(f.waited_seconds), 0) AS waited_seconds, "
    "    greatest(min(r.waited_seconds) - sum(f.waited_seconds), 0) AS seconds "
    REST("read_bytes") REST("write_bytes") REST("read_calls") REST("write_calls")
    REST("opens") REST("syncs")
    "    FROM f JOIN (FROM runs WHERE " RUN_IS_SOUND ") r USING (" OF_THE_RUN ") "
    "    GROUP BY " OF_THE_RUN " HAVING min(r.files) > count(*)";
/* clang-format on */

void run_parts_view(struct db *db)
{
    packed_view(db, "named_files", run_file_columns, "packed_files", OF_THE_RUN,
                "FROM runs WHERE " RUN_IS_SOUND);
    db_run(db, "%s", FILES);
    packed_view(db, "run_findings", finding_columns, "packed_findings", OF_THE_RUN,
                "FROM runs WHERE " RUN_IS_SOUND);
}

/* A run that used one mount has none packed. */
void run_parts_view_mounts(struct db *db)
{
    packed_view(db, "several_mounts", run_mount_columns, "packed_mounts", OF_THE_RUN ", end_time",
                "FROM population WHERE " RUN_IS_SOUND);
    db_run(db, "CREATE OR REPLACE VIEW run_mounts AS "
               "SELECT * REPLACE (mount_name(mount) AS mount) FROM several_mounts UNION ALL "
               "SELECT " OF_THE_RUN ", end_time, coalesce(mount, 'unknown'), "
               "    read_bytes + write_bytes, read_calls + write_calls, meta_calls FROM population "
               "    WHERE packed_mounts IS NULL AND " RUN_IS_SOUND);
}
