#include "logs/explain/peers.h"

#include <inttypes.h>
#include <math.h>

#include "chart/format.h"
#include "common/memory.h"
#include "logs/run.h"

#define SECONDS(value) CHART_TEXT(UNIT_SECONDS, value)

/* A job of many runs has few kinds of them, and each kind is set against at most 2,000 others.
 * DuckDB 0.10 loses rows in a join with DISTINCT ON. */
static const char STANDING[] =
    "WITH timed AS (SELECT app, jobid, nprocs, read_bytes, write_bytes, meta_calls, meta_seconds, "
    "    io_seconds, mean_times, start_time, path, " RUN_IS_OLD " AS is_old, "
    "    coalesce(waited_seconds, least(run_seconds, "
    "        greatest(io_seconds, read_mpiio_seconds + write_mpiio_seconds))) AS seconds, "
    "    hash(app, nprocs, round(16 * ln(read_bytes + 1e6)), round(16 * ln(write_bytes + 1e6)), "
    "        round(8 * ln(meta_calls + 20)), is_old) AS kind "
    "    FROM runs WHERE " RUN_IS_SOUND " AND bad_timers IS NULL AND io_seconds IS NOT NULL), "
    "own AS (FROM timed SEMI JOIN own_runs USING (path, jobid, start_time)), "
    "kinds AS (FROM own QUALIFY row_number() OVER (PARTITION BY kind "
    "    ORDER BY read_bytes, write_bytes, meta_calls) = 1), "
    /* Format 2 lacks the higher layers, so only the time in the file system compares with it. */
    "near AS (SELECT o.kind, p.meta_seconds, if(o.is_old = p.is_old OR o.io_seconds = 0, "
    "    p.seconds, p.io_seconds * o.seconds / o.io_seconds) AS seconds "
    "    FROM kinds o JOIN timed p USING (app, nprocs, mean_times) WHERE p.jobid <> o.jobid "
    "    AND abs(o.read_bytes - p.read_bytes) <= 0.1 * o.read_bytes + 1e6 "
    "    AND abs(o.write_bytes - p.write_bytes) <= 0.1 * o.write_bytes + 1e6 "
    "    AND abs(o.meta_calls - p.meta_calls) <= 0.25 * o.meta_calls + 20 "
    "    QUALIFY row_number() OVER (PARTITION BY o.kind "
    "        ORDER BY abs(epoch(p.start_time) - epoch(o.start_time)), p.seconds) <= 2000), "
    "usual AS (SELECT kind, count(*) AS peers, median(seconds) AS usual, "
    "    median(meta_seconds) AS usual_meta, quantile_cont(seconds, 0.95) AS high, "
    "    min(seconds) AS low FROM near GROUP BY kind), "
    "judged AS (SELECT *, "
    "    seconds > 1.5 * usual AND seconds > high AND seconds - usual >= 0.5 AS slow "
    "    FROM own LEFT JOIN usual USING (kind)) "
    "SELECT sum(seconds) FILTER (peers > 0), sum(usual), sum(high), sum(low), "
    "    sum(meta_seconds) FILTER (peers > 0), sum(usual_meta), "
    "    (SELECT sum(peers) FROM usual)::BIGINT, sum(seconds), count(*), count(*) FILTER (slow), "
    "    sum(seconds - usual) FILTER (slow) FROM judged";

enum {
    JUDGED,
    USUAL,
    HIGH,
    LOW,
    META,
    USUAL_META,
    PEERS,
    ALL,
    RUNS,
    SLOW_RUNS,
    LOST,
    COLUMNS
};

static void put_details(FILE *out, const double *v, bool slow)
{
    if (slow && v[META] - v[USUAL_META] > (v[JUDGED] - v[USUAL]) / 2)
        fprintf(out, " The time went to metadata: %s against %s.", SECONDS(v[META]),
                SECONDS(v[USUAL_META]));
    if (v[RUNS] > 1 && v[SLOW_RUNS] > 0)
        fprintf(out, " %s of its %s runs %s slow, and lost %s.", CHART_COUNT(v[SLOW_RUNS]),
                CHART_COUNT(v[RUNS]), v[SLOW_RUNS] > 1 ? "were" : "was", SECONDS(v[LOST]));
    if (v[JUDGED] < 0.95 * v[ALL])
        fprintf(out, " Its other runs, with %s in I/O, have no peers.",
                SECONDS(v[ALL] - v[JUDGED]));
}

struct standing peers_judge(struct db *db, int64_t jobid)
{
    char *text = NULL;
    double v[COLUMNS] = { 0 };
    size_t length;
    FILE *out = weir_need(open_memstream(&text, &length));

    for (struct rows *rows = db_query(db, "%s", STANDING); rows_next(rows);)
        for (int i = 0; i < COLUMNS; i++)
            v[i] = rows_real(rows, i);
    bool has_peers = v[PEERS] > 0 && v[JUDGED] >= 0.1 * v[ALL];
    bool slow = has_peers && v[JUDGED] - v[USUAL] >= 0.5 &&
                (v[JUDGED] > 1.5 * v[USUAL] ||
                 (v[JUDGED] > 1.2 * v[USUAL] && v[JUDGED] > v[HIGH] && v[PEERS] >= 5));

    fprintf(out, "Job %" PRId64 " ", jobid);
    if (!(v[RUNS] > 0)) {
        fputs("has no sound times to set against other jobs'.", out);
    } else if (!has_peers) {
        fputs("has no peers: no other job in the collection did the same I/O.", out);
    } else {
        fprintf(out,
                "%s: it waited %s for I/O, where the median of %s like run%s of other jobs gives "
                "%s, and the fastest %s.",
                slow                 ? "was slow"
                : v[JUDGED] < v[LOW] ? "was faster than its peers"
                                     : "was within the usual spread of its peers",
                SECONDS(v[JUDGED]), CHART_COUNT(v[PEERS]), v[PEERS] > 1 ? "s" : "",
                SECONDS(v[USUAL]), SECONDS(v[LOW]));
        put_details(out, v, slow);
    }
    weir_need(fclose(out) == 0 ? text : NULL);
    return (struct standing){ !has_peers ? "no_peers"
                              : slow     ? "slow"
                                         : "usual",
                              has_peers ? v[JUDGED] : NAN, has_peers ? v[USUAL] : NAN,
                              has_peers ? (int64_t)v[PEERS] : 0, text };
}
