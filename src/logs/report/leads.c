#include "chart/page.h"
#include "common/memory.h"
#include "logs/analysis/analysis.h"
#include "logs/report/report.h"

/* Each row of the query is a lead. A word in braces stands for its next column. */
static const struct lead {
    const char *table, *headline, *detail, *sql;
} leads[] = {
    { "incidents", "Incident on {text}{text} from {time} to {time}.",
      "{count} jobs of {count} applications ran {factor} slower than usual.",
      "SELECT mount, coalesce(', OST ' || target || ',', ''), start_time, end_time, jobs, apps, "
      "slowdown FROM incidents ORDER BY jobs * (slowdown - 1) DESC, start_time LIMIT 3" },
    { "slowdowns", "{text} became {factor} slower on {time}, and {text}.",
      "Its {text}s (behaviour {id}) fell from {rate} to {rate}, which has cost {seconds}.",
      "SELECT app, slowdown, start_time, if(end_time IS NULL, 'still is', 'recovered later'), op, "
      "cluster, before, after, lost_seconds FROM slowdowns QUALIFY row_number() OVER "
      "(PARTITION BY app ORDER BY lost_seconds DESC, op, cluster) = 1 "
      "ORDER BY lost_seconds DESC, app LIMIT 3" },
    { "findings", "{text} cost {text} an estimated {seconds} in {count} run{text}.",
      "In the worst: {text} Fix: {text}",
      "SELECT title, app, seconds, runs, if(runs = 1, '', 's'), evidence, fix FROM findings "
      "ORDER BY seconds DESC, 2, 1 LIMIT 4" },
    { "candidates", "{text} lost an estimated {seconds} of core time in fine-grained MPI-IO.",
      "That is {percent} of its time in {count} runs ({text}). Fix: start it with weir run.",
      "SELECT * REPLACE (lost * 3600 AS lost) FROM (" ANALYSIS_CANDIDATES("app") " LIMIT 1)" },
    { "slow", "{count} run{text} far slower than the others of the same behaviour.",
      "The costliest, job {id} of {text}, took {factor} as long and lost {seconds}.",
      "SELECT n, if(n = 1, ' was', 's were'), jobid, app, slowdown, "
      "bytes / perf * (1 - 1 / slowdown) AS lost FROM members, "
      "(SELECT count(DISTINCT (file, start_time)) AS n FROM members WHERE slow) "
      "WHERE slow ORDER BY lost DESC, file LIMIT 1" },
    { "behaviours", "The {text}s of {text} vary most for equal work.",
      "Behaviour {id} has a CoV of {percent} over {count} runs.",
      "SELECT op, app, cluster, cov, runs FROM behaviours WHERE cov >= 15 "
      "AND lost_seconds >= 10 "
      "ORDER BY cov DESC, 2, 1, 3 LIMIT 1" },
    { "loners", "No behaviour has {count} runs, so no speeds are compared.",
      "--min-runs lowers that. The findings hold all the same.",
      "SELECT min_runs FROM analysis WHERE NOT EXISTS (FROM behaviours)" },
    { "remarks", "{count} input{text} damaged or no log.",
      "The report and the table runs give the reason for each.",
      "SELECT count(*) AS n, if(n = 1, ' is', 's are') FROM runs "
      "WHERE status IN ('damaged', 'not_log') HAVING n > 0" },
};

static enum chart_unit unit_called(const char *name)
{
    static const char *const names[] = {
        [UNIT_COUNT] = "count}",     [UNIT_ID] = "id}",           [UNIT_RATE] = "rate}",
        [UNIT_SECONDS] = "seconds}", [UNIT_PERCENT] = "percent}", [UNIT_FACTOR] = "factor}",
        [UNIT_TIME] = "time}",
    };

    for (int unit = 0; unit < WEIR_COUNT_OF(names); unit++)
        if (names[unit] && strncmp(name, names[unit], strlen(names[unit])) == 0)
            return unit;
    return UNIT_TEXT;
}

static void put_sentence(FILE *out, const char *sentence, struct rows *rows, int *column, bool html)
{
    for (; *sentence; sentence++) {
        if (*sentence != '{') {
            putc(*sentence, out);
            continue;
        }
        enum chart_unit unit = unit_called(sentence + 1);
        const char *text = rows_text(rows, *column);
        double value = rows_real(rows, (*column)++);

        if (!html)
            fputs(text ? text : CHART_TEXT(unit, value), out);
        else if (text)
            page_put_text(out, text);
        else
            page_put_value(out, unit, value);
        sentence = strchr(sentence, '}');
    }
}

void report_put_leads(struct db *db, FILE *out, bool html)
{
    int count = 0;

    for (const struct lead *lead = leads; lead < leads + WEIR_COUNT_OF(leads); lead++)
        for (struct rows *rows = db_query(db, "%s", lead->sql); rows_next(rows); count++) {
            int column = 0;

            fprintf(out, html ? "<li><a href='#%s'>" : "- ", lead->table);
            put_sentence(out, lead->headline, rows, &column, html);
            fputs(html ? "</a>" : "\n  ", out);
            put_sentence(out, lead->detail, rows, &column, html);
            putc('\n', out);
        }
    if (count == 0 && !db_failure(db))
        fprintf(out, "%sNothing stands out: no incident, slow-down, slow run or costly pattern.\n",
                html ? "<li>" : "- ");
}
