/* The lines that logs of all ages share. */
#ifndef WEIR_LOGS_DUMP_LINES_H
#define WEIR_LOGS_DUMP_LINES_H

#include "darshan/records.h"
#include "darshan/tally.h"

#define RULE "# -------------------------------------------------------\n"

/* Replaces control characters, which could forge lines. Other bytes stay as they are. */
char *lines_defuse(char *text);

/* Defuses the job's texts first. */
void lines_put_job(struct darshan_job *job, int run_time_decimals);
void lines_put_value(const struct darshan_field *field, union darshan_value value);
void lines_put_totals(enum darshan_module_id id, const union darshan_value *values);
void lines_put_files(const struct tally_line lines[TALLY_CLASSES]);
double lines_mib_per_second(int64_t bytes, double seconds);

/* A 3.x log with its names. */
struct named_log {
    struct darshan_log log;
    struct weir_index index;
    WEIR_ARRAY(char *) names;
};

struct place {
    const char *name, *point, *type;
};

struct place lines_place_of(const struct named_log *named, uint64_t id);

/* Each leaves any damage in the log's region. */
void dump_records(const struct named_log *named, enum darshan_module_id id, unsigned parts);
void dump_layouts(const struct named_log *named);
void dump_heatmaps(const struct named_log *named);
void dump_traces(const struct named_log *named, enum darshan_module_id id);

int dump_legacy(struct darshan_bytes bytes, unsigned parts, struct weir_error *err);

#endif
