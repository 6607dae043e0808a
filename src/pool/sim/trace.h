/* Block traces, held in memory. docs/pool-sim.md describes the formats. */
#ifndef WEIR_POOL_TRACE_H
#define WEIR_POOL_TRACE_H

#include <stdbool.h>

#include <weir/error.h>

#include "common/memory.h"
#include "common/units.h"

#define TRACE_MOST_FILE_BYTES (2 * GIB) /* after inflating */
#define TRACE_MOST_REQUEST_BYTES (64 * MIB)

enum {
    TRACE_MOST_REQUESTS = 50000000
};

enum trace_format {
    TRACE_AUTO, /* by the file's name, or else by its content */
    TRACE_CSV,
    TRACE_BYTES,
    TRACE_DISKSIM,
    TRACE_BLKPARSE,
    TRACE_VSCSI,
    TRACE_FORMATS
};

/* NULL-terminated. They are also the files' extensions. */
extern const char *const trace_format_names[];

struct access {
    int64_t time_ns, offset_bytes;
    int32_t bytes, device;
    int32_t serial; /* its place in the file, which breaks ties in time */
    bool write;
};

struct trace {
    enum trace_format format;           /* TRACE_AUTO if it was generated */
    WEIR_ARRAY(struct access) accesses; /* at least one; in order of time, from 0 */
    int64_t period_ns;                  /* after which a replay starts again */
    int64_t reads, read_bytes, write_bytes;
    int64_t skipped; /* flushes, discards and other commands that move no data */
};

/* The file may be compressed with gzip, and may be a pipe. */
int trace_load(const char *path, enum trace_format format, struct trace **out,
               struct weir_error *err);

/* The same for a file's inflated bytes. */
int trace_parse(const char *name, enum trace_format format, const char *bytes, int64_t size_bytes,
                struct trace **out, struct weir_error *err);

/* For those who make traces: puts the accesses in order, and fills in the period and the sums. */
void trace_finish(struct trace *trace);

void trace_destroy(struct trace *trace);

#endif
