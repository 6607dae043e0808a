/* The cost of all that a report ranks, in one unit: the time that the ranks of a run lost together.
 */
#include "logs/report/parts.h"

static const char COSTS[] =
    "CREATE OR REPLACE VIEW widths AS "
    "    SELECT app, op, cluster, nprocs, mount AS own_mount FROM behaviours;"
    "CREATE OR REPLACE TABLE incident_costs AS SELECT *, 'i' || hash(start_time, mount) AS anchor, "
    "    coalesce((SELECT sum(m.bytes / m.perf * nprocs) FROM members m "
    "    JOIN widths USING (app, op, cluster) WHERE m.mount = i.mount "
    "    AND m.start_time BETWEEN i.start_time AND i.end_time), 0) "
    "    * greatest(1 - 1 / slowdown, 0) / 3600 AS core_hours FROM incidents i;"
    "CREATE OR REPLACE TABLE slowdown_costs AS SELECT *, "
    "    'd' || hash(app, op, cluster, start_time) AS anchor, "
    "    lost_seconds * nprocs / 3600 AS core_hours "
    "    FROM slowdowns LEFT JOIN widths USING (app, op, cluster);"
    "CREATE OR REPLACE TABLE finding_costs AS SELECT *, 'f' || hash(app, kind) AS anchor, "
    "    core_seconds / 3600 AS core_hours FROM findings LEFT JOIN (SELECT app, kind, mount "
    "    FROM costliest_runs WHERE place = 1) USING (app, kind);"
    "CREATE OR REPLACE TABLE slow_costs AS SELECT *, 's' || hash(file, start_time, op) AS anchor, "
    "    bytes / perf * (1 - 1 / slowdown) AS lost_seconds, "
    "    lost_seconds * nprocs / 3600 AS core_hours "
    "    FROM members LEFT JOIN widths USING (app, op, cluster) WHERE slow";

void report_make_costs(struct db *db, bool anonymous)
{
    db_run(db, "CREATE OR REPLACE MACRO job_name(id) AS '%s' || id", anonymous ? "anon-" : "");
    db_run(db, "%s", COSTS);
}
