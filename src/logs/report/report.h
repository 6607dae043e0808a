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

/* Makes incident_costs, slowdown_costs, finding_costs and slow_costs: the rows of the analysis
 * with their `core_hours`, and an `anchor` in the page. report_write does so too. */
void report_make_costs(struct db *db, bool anonymous);

/* What to look at first, as lines of text. Needs those tables. */
void report_print_leads(struct db *db);

#endif
