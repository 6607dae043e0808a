/* report.html and figures/, from the tables of an analysis. Times are in the process's zone. */
#ifndef WEIR_LOGS_REPORT_REPORT_H
#define WEIR_LOGS_REPORT_REPORT_H

#include <stdio.h>

#include "logs/store/store.h"

int report_write(struct store *store, const char *zone, struct weir_error *err);

/* What to look at first, as a list in HTML or as lines of text. */
void report_put_leads(struct db *db, FILE *out, bool html);

struct report {
    struct store *store;
    struct db *db;
    FILE *out;
    bool synthetic;
    int rc; /* the first failure to write a figure */
    struct weir_error *err;
};

void report_put_figures(struct report *report);
void report_put_histories(struct report *report);

#endif
