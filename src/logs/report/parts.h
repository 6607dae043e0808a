/* What the parts of a report share. Besides the analysis they see these tables:
 *
 *     spans    the behaviours, with `span` in seconds and `way`, which is 1 for writes
 *     shown    those whose runs are drawn, each with its `place`
 *
 * and those of owners_gather and report_make_costs. The macro job_name spells a job's id.
 */
#ifndef WEIR_LOGS_REPORT_PARTS_H
#define WEIR_LOGS_REPORT_PARTS_H

#include "chart/chart.h"
#include "logs/report/owners.h"
#include "logs/report/report.h"

struct report {
    struct store *store;
    struct db *db;
    FILE *out;
    const struct report_target *target;
    const char *label; /* for titles: "", " (synthetic)" and so on */
    int rc;            /* the first failure to write a figure */
    struct weir_error *err;
    struct owners owners;
};

void report_put_leads(const struct report *report);

struct live_row {
    int owner, series;
    double x, value;
};

/* A panel of a live figure, which the page draws anew from rows: see chart/live.js. */
struct live_panel {
    const char *reduce, *by; /* the latter may be NULL */
    const char *sql;         /* gives app, mount, series, x and value; or NULL */
    const char *series[2];
    double from, to, step;            /* in x, for "medians" and "load" */
    WEIR_ARRAY(struct live_row) rows; /* if it has no query */
};

struct figure_head {
    const char *name, *title, *note;
    const char *owners; /* of a figure that the filter hides instead; or NULL */
    bool wide;
};

/* Into the page, and into figures/NAME.svg. `live` is NULL or has a panel for each chart. Releases
 * the charts. */
void report_put_figure(struct report *report, const struct figure_head *head, struct chart *charts,
                       const struct live_panel *live, int count);

void report_put_owners(const struct report *report);
void report_put_live(const struct report *report, const struct chart *charts,
                     const struct live_panel *panels, int count);

enum report_tables {
    TABLES_ANSWERS,
    TABLES_LOAD,
    TABLES_INVENTORY,
    TABLES_INPUTS
};

void report_put_tables(const struct report *report, enum report_tables which);
void report_put_statistics(struct report *report);
void report_put_load(struct report *report);

/* Makes `shown`, and removes the figures of an earlier report's. */
void report_choose_histories(const struct report *report);
void report_put_timeline(struct report *report);
void report_put_histories(struct report *report);

#endif
