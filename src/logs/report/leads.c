#include "chart/page.h"
#include "common/memory.h"
#include "logs/report/parts.h"

enum {
    LEADS_PRINTED = 8,
    LEADS_IN_PAGE = 300 /* of which it shows the first that fit the filter */
};

/* Each row of the query is a lead. It starts with the cost, the anchor of its row in a table, and
 * its application or else its mount and start. A word in braces stands for the next column. */
static const struct lead {
    const char *headline, *detail, *sql;
} leads[] = {
    { "Incident on {text}{text} from {time} to {time}.",
      "{count} jobs of {count} applications ran {factor} slower than usual.{text}",
      "SELECT core_hours, anchor, NULL::VARCHAR, mount, start_time, mount, "
      "coalesce(', OST ' || target || ',', ''), start_time, end_time, jobs, apps, slowdown, "
      "coalesce((SELECT ' The first suspect is job ' || job_name(jobid) || ' of ' || app || '.' "
      "    FROM suspects s WHERE s.mount = i.mount AND s.start_time = i.start_time "
      "    AND place = 1), '') FROM incident_costs i" },
    { "{text} became {factor} slower on {time}, and {text}.",
      "Its {text}s (behaviour {id}) fell from {rate} to {rate}.",
      "SELECT core_hours, anchor, app, own_mount, NULL, app, slowdown, start_time, if(end_time IS "
      "NULL, 'still is', "
      "'recovered later'), op, cluster, before, after FROM slowdown_costs" },
    { "{text}: {text}, in {count} run{text}.", "In the worst{text}: {text} Fix: {text}",
      "SELECT core_hours, anchor, app, mount, NULL, app, title, runs, if(runs = 1, '', 's'), "
      "coalesce(', on ' || name, ''), evidence, fix FROM finding_costs" },
    { "Job {text} of {text} was slow.",
      "Its {text}s took {factor} as long as usual, and lost {seconds}.",
      "SELECT core_hours, anchor, app, mount, NULL, job_name(jobid), app, op, slowdown, "
      "lost_seconds FROM slow_costs" },
};

/* These have no cost. */
static const struct lead notes[] = {
    { "No behaviour has {count} runs, so no speeds are compared.",
      "--min-runs lowers that. The findings hold all the same.",
      "SELECT min_runs FROM analysis WHERE NOT EXISTS (FROM behaviours)" },
    { "{count} input{text} damaged or no log.",
      "The report and the table runs give the reason for each.",
      "SELECT count(*) AS n, if(n = 1, ' is', 's are') FROM runs WHERE status IN ('damaged', "
      "'not_log') HAVING n > 0" },
};

enum {
    COST,
    ANCHOR,
    APP,
    MOUNT,
    START,
    FIRST_WORD
};

struct written_lead {
    double core_hours;
    char *text;
};

static enum chart_unit unit_called(const char *name)
{
    static const char *const names[] = {
        [UNIT_COUNT] = "count}",     [UNIT_ID] = "id}",         [UNIT_RATE] = "rate}",
        [UNIT_SECONDS] = "seconds}", [UNIT_FACTOR] = "factor}", [UNIT_TIME] = "time}",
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

static char *write_lead(const struct lead *lead, struct rows *rows, bool html)
{
    char *text = NULL;
    size_t length;
    FILE *out = weir_need(open_memstream(&text, &length));
    struct chart_text cost = chart_format(UNIT_CORE_HOURS, rows_real(rows, COST));
    int column = FIRST_WORD;

    if (html) {
        const char *owners = rows_text(rows, rows_width(rows) - 1);

        fprintf(out,
                "<li class='owned' data-owners='%s' data-value='%.11g'><span>%s "
                "core-hours</span><a href='#%s'>",
                owners ? owners : "", rows_real(rows, COST), cost.text, rows_text(rows, ANCHOR));
    } else {
        fprintf(out, "- %s core-hours. ", cost.text);
    }
    put_sentence(out, lead->headline, rows, &column, html);
    fputs(html ? "</a>" : "\n  ", out);
    put_sentence(out, lead->detail, rows, &column, html);
    putc('\n', out);
    return weir_need(fclose(out) == 0 ? text : NULL);
}

static int by_cost(const void *a, const void *b)
{
    const struct written_lead *x = a, *y = b;

    return x->core_hours != y->core_hours ? weir_order(y->core_hours, x->core_hours)
                                          : strcmp(x->text, y->text);
}

static void put_ranked(struct db *db, FILE *out, bool html)
{
    static const char owners[] = ", (SELECT string_agg(id, ',') FROM owners o WHERE o.mount = "
                                 "coalesce(t.m, o.mount) AND (o.app = t.a OR t.a IS NULL AND "
                                 "EXISTS (FROM victims v WHERE v.start_time = t.since::TIMESTAMP "
                                 "AND v.mount = o.mount AND v.app = o.app)))";
    WEIR_ARRAY(struct written_lead) all = { 0 };
    int most = html ? LEADS_IN_PAGE : LEADS_PRINTED;

    for (const struct lead *lead = leads; lead < leads + WEIR_COUNT_OF(leads); lead++)
        for (struct rows *rows = db_query(
                 db,
                 "SELECT * %s FROM (%s ORDER BY 1 DESC, 2 LIMIT %d) t(cost, anchor, a, m, since)",
                 html ? owners : "", lead->sql, most);
             rows_next(rows);)
            *weir_push(&all) =
                (struct written_lead){ rows_real(rows, COST), write_lead(lead, rows, html) };
    weir_sort(&all, by_cost);
    WEIR_EACH (lead, &all) {
        if (lead - all.at < most)
            fputs(lead->text, out);
        free(lead->text);
    }
    if (all.count == 0 && !db_failure(db))
        fprintf(out, "%sNothing stands out: no incident, slow-down, slow run or costly pattern.\n",
                html ? "<li>" : "- ");
    free(all.at);
}

static void put_notes(struct db *db, FILE *out, bool html)
{
    for (const struct lead *note = notes; note < notes + WEIR_COUNT_OF(notes); note++)
        for (struct rows *rows = db_query(db, "%s", note->sql); rows_next(rows);) {
            int column = 0;

            fputs(html ? "<p class='note'>" : "- ", out);
            put_sentence(out, note->headline, rows, &column, html);
            fprintf(out, html ? " %s</p>\n" : "\n  %s\n", note->detail);
        }
}

void report_put_leads(const struct report *r)
{
    fputs("<h2>What to look at first</h2><p class='note'>By the estimated time that the runs lost, "
          "times their ranks. Under a filter an incident keeps the cost of all whom it hit, and "
          "only the 300 costliest items are searched.</p>"
          "<ol class='leads'>",
          r->out);
    put_ranked(r->db, r->out, true);
    fputs("</ol>", r->out);
    put_notes(r->db, r->out, true);
}

void report_print_leads(struct db *db)
{
    put_ranked(db, stdout, false);
    put_notes(db, stdout, false);
}
