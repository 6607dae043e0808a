/* Several policies on one scenario, beside hardware isolation, and the reports of that. */
#ifndef WEIR_POOL_COMPARISON_H
#define WEIR_POOL_COMPARISON_H

#include <stdio.h>

#include "pool/sim/simulation.h"

struct entrant {
    struct policy *policy;
    struct outcome *outcome;
};

/* Start from zeros and a scenario. */
struct comparison {
    struct scenario scenario; /* the run completes it, and sets its targets */
    const char *model_folder;
    WEIR_ARRAY(struct entrant) entrants;
    struct outcome *isolated; /* under `hardware`, which runs whether it was entered or not */
};

/* Enters the policy of that name, unless it is there already. */
int comparison_enter(struct comparison *comparison, const char *name, struct weir_error *err);

/* Shows its progress on a terminal. */
int comparison_run(struct comparison *comparison, struct weir_error *err);
void comparison_release(struct comparison *comparison);

void comparison_print_tables(const struct comparison *comparison, FILE *out);
void comparison_print_json(const struct comparison *comparison, FILE *out);
void comparison_print_page(const struct comparison *comparison, FILE *out);

#endif
