/* Darshan's modules, and the fields of those whose records have a fixed size. */
#ifndef WEIR_DARSHAN_SCHEMA_H
#define WEIR_DARSHAN_SCHEMA_H

#include <stdbool.h>
#include <stdint.h>

/* In the order of the newest logs' slots. */
enum darshan_module_id {
    DARSHAN_POSIX,
    DARSHAN_MPIIO,
    DARSHAN_H5F,
    DARSHAN_H5D,
    DARSHAN_PNETCDF_FILE,
    DARSHAN_PNETCDF_VAR,
    DARSHAN_BGQ,
    DARSHAN_LUSTRE,
    DARSHAN_STDIO,
    DARSHAN_DXT_POSIX,
    DARSHAN_DXT_MPIIO,
    DARSHAN_MDHIM,
    DARSHAN_APXC,
    DARSHAN_APMPI,
    DARSHAN_HEATMAP,
    DARSHAN_DFS,
    DARSHAN_DAOS,
    DARSHAN_MODULES,
    DARSHAN_LEGACY = DARSHAN_MODULES /* the one kind of record in logs before 3.0 */
};

enum {
    DARSHAN_READ,
    DARSHAN_WRITE,
    DARSHAN_BINS = 10,
    DARSHAN_MOST_FIELDS = 162,
    DARSHAN_ALL_RANKS = -1
};

/* How darshan-parser folds a field into its totals. */
enum darshan_rule {
    RULE_SUM,
    RULE_COUNT, /* a sum that stops at -1, which means "not measured" */
    RULE_LAST,
    RULE_MAX,
    RULE_EARLIEST,
    RULE_ZERO,
    RULE_GROUP, /* together with its neighbours */
    RULE_ID     /* an unsigned record id; otherwise as RULE_LAST */
};

struct darshan_field {
    char name[32];
    enum darshan_rule rule;
    int since; /* the first version of the module that has it */
    bool real;
};

/* Where the fields that several modules have lie in each; -1 if absent. Pairs are by direction. */
struct darshan_roles {
    int bytes[2], calls[2], sequential[2], bins[2], top_offset[2], time[2];
    int longest_time[2], longest_size[2];
    int meta_time, strides, accesses;
    int fastest_rank, slowest_rank; /* each is followed by that rank's bytes */
    int fastest_time, slowest_time;
};

struct darshan_module {
    const char *name, *prefix;
    int newest; /* 0: its records are not decoded */
    bool has_totals;
    int field_count; /* 0 if its records vary in size */
    struct darshan_field fields[DARSHAN_MOST_FIELDS];
    struct darshan_roles roles;
};

union darshan_value {
    int64_t number;
    double real;
};

/* The values are in the order of the module's fields, whatever version was stored. */
struct darshan_record {
    uint64_t id;
    int64_t rank;
    union darshan_value values[DARSHAN_MOST_FIELDS];
    unsigned char pool[16], container[16]; /* DFS and DAOS */
    uint64_t object[2];                    /* DAOS */
};

const struct darshan_module *darshan_module(enum darshan_module_id id);

/* `name` is without the module's prefix. -1 if there is no such field. */
int darshan_field_index(const struct darshan_module *module, const char *name);

/* Which of the DARSHAN_BINS counts a call of this size. */
int darshan_bin_of(int64_t call_bytes);

#endif
