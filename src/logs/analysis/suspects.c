/* A suspect is a job that put much of a file system's usual load on it during an incident, and ran
 * at few other times. A job that is always there explains no change. */
#include "logs/analysis/model.h"

static const char SUSPECTS[] =
    "CREATE OR REPLACE TABLE suspects AS WITH "
    "usual AS (SELECT mount, epoch(max(end_time)) - epoch(min(start_time)) + 1 AS span, "
    "    (sum(bytes) + 1) / span AS bytes, (sum(calls) + 1) / span AS calls, "
    "    (sum(meta_calls) + 1) / span AS meta_calls FROM run_mounts "
    "    WHERE mount IN (SELECT mount FROM incidents) GROUP BY mount), "
    "met AS (SELECT r.*, i.start_time AS since, "
    "    epoch(r.end_time) - epoch(r.start_time) + 1 AS seconds, "
    "    epoch(least(r.end_time, i.end_time)) "
    "        - epoch(greatest(r.start_time, i.start_time)) + 1 AS overlap, "
    "    overlap / seconds / (epoch(i.end_time) - epoch(i.start_time) + 1) AS weight "
    "    FROM incidents i JOIN run_mounts r ON r.mount = i.mount "
    "    AND r.start_time <= i.end_time AND r.end_time >= i.start_time "
    "    WHERE i.target IS NULL), "
    "loads AS (SELECT since, mount, jobid, arg_max(app, m.bytes + m.calls) AS app, "
    "    min(\"user\") AS \"user\", sum(overlap) / sum(seconds) AS within, "
    "    sum(m.bytes * weight / u.bytes) AS bytes_load, "
    "    sum(m.calls * weight / u.calls) AS calls_load, "
    "    sum(m.meta_calls * weight / u.meta_calls) AS meta_load "
    "    FROM met m JOIN usual u USING (mount) "
    "    GROUP BY since, mount, jobid, if(jobid > 0, '', file)), "
    "scored AS (SELECT *, greatest(bytes_load, calls_load, meta_load) AS load FROM loads) "
    "SELECT since AS start_time, mount, row_number() OVER (PARTITION BY since, mount "
    "    ORDER BY load * within DESC, jobid) AS place, "
    "    jobid, app, \"user\", "
    "    CASE load WHEN bytes_load THEN 'bytes' WHEN calls_load THEN 'calls' "
    "        ELSE 'opens' END AS measure, load::DOUBLE AS load, within::DOUBLE AS within "
    "    FROM scored WHERE load * within >= 0.05 QUALIFY place <= 5 ORDER BY 1, 2, 3";

static const char NO_SUSPECTS[] =
    "CREATE OR REPLACE TABLE suspects (start_time TIMESTAMP, mount VARCHAR, place BIGINT, "
    "jobid BIGINT, app VARCHAR, \"user\" VARCHAR, measure VARCHAR, load DOUBLE, within DOUBLE)";

void suspects_find(struct db *db)
{
    /* Planning the query takes longer than analysing a small collection. */
    db_run(db, "%s", db_value(db, "SELECT count(*) FROM incidents") > 0 ? SUSPECTS : NO_SUSPECTS);
}
