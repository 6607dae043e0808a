/* A simulated tenant: what it runs, how that is replayed, and what it is promised. */
#ifndef WEIR_POOL_TENANT_H
#define WEIR_POOL_TENANT_H

#include "pool/sim/trace.h"
#include "pool/sim/workload.h"

enum {
    TENANT_MOST_DEPTH = 1024
};

enum tenant_kind {
    TENANT_AUTO,
    TENANT_LATENCY,   /* open loop: requests arrive on time, however the earlier ones fare */
    TENANT_BANDWIDTH, /* closed loop: with `depth` in flight, it waits */
};

/* NULL-terminated. */
extern const char *const tenant_kind_names[];

/* Plain data, whose copies share the trace. Zeros ask for the defaults. */
struct tenant {
    struct trace *trace; /* NULL to generate `workload` */
    struct workload workload;
    double speed; /* multiplies the rate; INFINITY ignores the times */
    int64_t target_ns;
    enum tenant_kind kind;
    int depth; /* the most requests in flight */
    int parts; /* its guarantee, in CHANNEL_PARTS */
    /* A closed loop's phases hold a fixed amount of work, and stretch when storage is slow. */
    bool fixed_work;
    char name[64]; /* safe for a terminal */
};

/* Reads "TRACE|PRESET[,KEY=VALUE...]"; `copies` is the key "count". -EDOM means that the text is
 * wrong, and not a file. The caller destroys `tenant->trace`. */
int tenant_parse(const char *text, struct tenant *tenant, int *copies, struct weir_error *err);

/* Reads "0.25", "25%" or "1/4" as the setting `name`. */
int tenant_parse_real(const char *name, const char *text, double least, double most, double *value,
                      struct weir_error *err);

/* Never TENANT_AUTO. */
enum tenant_kind tenant_kind(const struct tenant *tenant);

/* With kind, speed and depth filled in for its `parts`, which amount to that bandwidth. */
struct tenant tenant_settled(const struct tenant *tenant, int64_t guaranteed_bytes_per_s);

/* How a settled tenant is replayed, in words. The caller frees it. */
char *tenant_describe(const struct tenant *tenant);

#endif
