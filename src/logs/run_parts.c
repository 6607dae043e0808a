#include "logs/run_parts.h"

#include "logs/run.h"

#define OF_THE_RUN "file, path, app, \"user\", jobid, nprocs, start_time"

#define OF_FILE(field) TABLE_COLUMN(struct run_file, field)
#define OF_FINDING(field) TABLE_COLUMN(struct finding, field)
#define OF_MOUNT(field) TABLE_COLUMN(struct run_mount, field)

/* clang-format off */
const struct column run_file_columns[] = {
    OF_FILE(place), OF_FILE(files), OF_FILE(name), OF_FILE(layer), OF_FILE(seconds),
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

void run_parts_view(struct db *db)
{
    packed_view(db, "files", run_file_columns, "packed_files", OF_THE_RUN,
                "FROM runs WHERE " RUN_IS_SOUND);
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
