/* The centre's page and figures/, from the tables of an analysis. Times are in the process's zone.
 */
#ifndef WEIR_LOGS_REPORT_REPORT_H
#define WEIR_LOGS_REPORT_REPORT_H

#include <stdio.h>

#include "logs/run.h"

struct report_target {
    const char *path, *zone;
    bool with_figures; /* only the collection's own report has that folder */
    bool anonymous;
};

int report_write(struct store *store, const struct report_target *target, struct weir_error *err);

/* What to look at first, as lines of text. */
void report_print_leads(struct db *db, bool anonymous);

#endif
