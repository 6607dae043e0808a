#include <math.h>

#include "chart/page.h"
#include "common/memory.h"
#include "logs/report/report.h"

/* In a sentence, %t stands for the next column as text and %0 to %9 for it in that chart_unit. */
static const struct lead {
    const char *sentence, *sql;
} leads[] = {
    { "Incident on %t%t from %9 to %9: %2 jobs of %2 applications ran %8 slower than usual.",
      "SELECT mount, coalesce(', OST ' || target || ',', ''), start_time, end_time, jobs, apps, "
      "slowdown "
      "FROM incidents ORDER BY jobs * (slowdown - 1) DESC, start_time LIMIT 3" },
    { "The %ts of %t (behaviour %3) became %8 slower on %9, from %5 to %5, and %t.",
      "SELECT op, app, cluster, slowdown, start_time, before, after, "
      "if(end_time IS NULL, 'still are', 'recovered later') FROM slowdowns ORDER BY lost_seconds "
      "DESC, 2, 1 LIMIT 3" },
    { "%t cost %t an estimated %6 (runs affected: %2). %t %t",
      "SELECT title, app, seconds, runs, evidence, fix FROM findings ORDER BY seconds DESC, 2 "
      "LIMIT 4" },
    { "Runs that took at least 1.8 times as long as their peers: %2. The worst, job %3 of %t, was "
      "%8 slower.",
      "SELECT count(DISTINCT file), arg_max(jobid, slowdown), arg_max(app, slowdown), "
      "max(slowdown) "
      "FROM members WHERE slow HAVING count(*) > 0" },
    { "The %ts of %t (behaviour %3) vary most: a CoV of %7 over %2 runs.",
      "SELECT op, app, cluster, cov, runs FROM behaviours WHERE cov >= 15 ORDER BY cov DESC, 2, 1 "
      "LIMIT 1" },
    { "No behaviour has %2 runs, so no speeds are compared; --min-runs lowers that. The findings "
      "hold all the same.",
      "SELECT min_runs FROM analysis WHERE NOT EXISTS (FROM behaviours)" },
    { "Inputs that are damaged or are no logs: %2. The table runs gives the reason for each.",
      "SELECT count(*) FROM runs WHERE status IN ('damaged', 'not_log') HAVING count(*) > 0" },
};

_Static_assert(UNIT_COUNT == 2 && UNIT_RATE == 5 && UNIT_TIME == 9,
               "the sentences number the units");

static void put_sentence(FILE *out, const char *sentence, struct rows *rows, bool html)
{
    for (int column = 0; *sentence; sentence++) {
        if (*sentence != '%')
            putc(*sentence, out);
        else if (*++sentence == 't' && html)
            page_put_text(out, rows_text(rows, column++));
        else if (*sentence == 't')
            fputs(rows_text(rows, column++), out);
        else if (html)
            page_put_value(out, *sentence - '0', rows_real(rows, column++));
        else
            fputs(chart_format(*sentence - '0', rows_real(rows, column++)).text, out);
    }
}

void report_put_leads(struct db *db, FILE *out, bool html)
{
    int count = 0;

    for (int i = 0; i < WEIR_COUNT_OF(leads); i++)
        for (struct rows *rows = db_query(db, "%s", leads[i].sql); rows_next(rows); count++) {
            fputs(html ? "<li>" : "- ", out);
            put_sentence(out, leads[i].sentence, rows, html);
            putc('\n', out);
        }
    if (count == 0 && !db_failure(db))
        fprintf(out, "%sNothing stands out: no incident, slow-down, slow run or costly pattern.\n",
                html ? "<li>" : "- ");
}
