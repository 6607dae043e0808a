/* The rows that a run holds packed: its costliest files, its findings and its mounts.
 * docs/logs-tables.md describes the columns. */
#ifndef WEIR_LOGS_RUN_PARTS_H
#define WEIR_LOGS_RUN_PARTS_H

#include "logs/store/packed.h"

/* Between the names in a finding's `names`. */
#define FINDING_NAME_SEPARATOR "\x1f"

/* Pairs are by direction. */
struct run_file {
    int64_t place;
    char *name;
    const char *layer;
    double seconds, waited_seconds;
    int64_t bytes[2], calls[2], opens, syncs, size, ranks, slowest_rank, stripes;
    double longest_call_seconds;
};

struct finding {
    const char *kind;
    double seconds, file_seconds;
    int64_t files, rank, ranks;
    char *names, *dataset;
    char *evidence, *fix; /* which hold no name */
};

struct run_mount {
    char *mount;
    int64_t bytes, calls, meta_calls;
};

extern const struct column run_file_columns[], finding_columns[], run_mount_columns[];

void run_file_pack(FILE *out, struct run_file file);

/* As packed_take. */
bool run_file_take(char **text, struct run_file *file);

/* Makes the views `files` and `run_findings`, of the view `runs`. */
void run_parts_view(struct db *db);

/* Makes the view `run_mounts`, of the view `population`. */
void run_parts_view_mounts(struct db *db);

#endif
