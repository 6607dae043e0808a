/* report.html and figures/, from the tables of an analysis. Times are in the process's zone. */
#ifndef WEIR_LOGS_REPORT_REPORT_H
#define WEIR_LOGS_REPORT_REPORT_H

#include <stdio.h>

#include "logs/store/store.h"

int report_write(struct store *store, const char *zone, struct weir_error *err);

/* What to look at first, as items of a list in HTML or as lines of text. */
void report_put_leads(struct db *db, FILE *out, bool html);

#endif
