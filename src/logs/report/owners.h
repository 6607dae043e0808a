/* An owner is an application on a mount: what the page's filter picks, and what loads a file
 * system. A run's load is spread evenly from its start to its end. */
#ifndef WEIR_LOGS_REPORT_OWNERS_H
#define WEIR_LOGS_REPORT_OWNERS_H

#include "common/hash.h"
#include "common/memory.h"
#include "logs/store/db.h"

enum {
    LOAD_SLOTS = 62,
    LOAD_MEASURES = 3 /* bytes, calls, and opens and stats */
};

struct owner {
    int64_t id;       /* in the page; -1 if the selection leaves it out */
    char *app, *user; /* NULL in the one that stands for the rest of its mount */
    char *mount;
    double totals[LOAD_MEASURES];
    float slots[LOAD_MEASURES][LOAD_SLOTS];
};

struct owners {
    WEIR_ARRAY(struct owner) all;
    struct weir_index index;
    double start, step; /* of the slots, in seconds */
    int slot_count;
};

/* Also makes the table `loads`, of all, and the view `owners`, of those with an id. */
struct owners owners_gather(struct db *db);

/* -1 if there is none, or it is left out. `app` may be NULL. */
int64_t owners_id(const struct owners *owners, const char *app, const char *mount);
void owners_release(struct owners *owners);

#endif
