/* What the parts of a report share. Besides the analysis they see two tables:
 *
 *     spans    the behaviours, with `span` in seconds and `way`, which is 1 for writes
 *     shown    those whose runs are drawn, each with its `place`
 */
#ifndef WEIR_LOGS_REPORT_PARTS_H
#define WEIR_LOGS_REPORT_PARTS_H

#include "chart/chart.h"
#include "logs/report/report.h"

struct report {
    struct store *store;
    struct db *db;
    FILE *out;
    bool synthetic;
    int rc; /* the first failure to write a figure */
    struct weir_error *err;
};

/* Into the page, and into figures/NAME.svg. Releases the charts. */
void report_put_figure(struct report *report, const char *name, const char *title, const char *note,
                       struct chart *charts, int count, bool wide);

enum report_tables {
    TABLES_ANSWERS,
    TABLES_INVENTORY,
    TABLES_INPUTS
};

void report_put_tables(const struct report *report, enum report_tables which);
void report_put_statistics(struct report *report);

/* Makes `shown`, and removes the figures of an earlier report's. */
void report_choose_histories(const struct report *report);
void report_put_timeline(struct report *report);
void report_put_histories(struct report *report);

#endif
