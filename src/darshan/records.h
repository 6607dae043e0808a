/* The records of a 3.x log. Start a module, call its `next` until that gives false, then ask
 * region_damage. A log has one region, so only one module can be under way. */
#ifndef WEIR_DARSHAN_RECORDS_H
#define WEIR_DARSHAN_RECORDS_H

#include "common/memory.h"
#include "darshan/log.h"

/* For the modules whose records have a fixed size. */
struct darshan_records {
    const struct darshan_log *log;
    enum darshan_module_id id;
    int version, record_bytes;
    /* Fields that are neighbours both as stored and in the record. */
    struct darshan_span {
        int field, count, offset;
    } spans[DARSHAN_MOST_FIELDS];
    int span_count;
    struct darshan_record record;
    uint64_t coming_id; /* of a record that is a few ahead, if that is inflated already */
};

void darshan_records_start(struct darshan_records *records, const struct darshan_log *log,
                           enum darshan_module_id id);
bool darshan_records_next(struct darshan_records *records);

/* After darshan_start_names. The name lasts until the next call. */
struct darshan_name {
    uint64_t id;
    const char *text; /* not terminated */
    int length;
};

enum {
    DARSHAN_LONGEST_NAME = 65536
};

bool darshan_names_next(const struct darshan_log *log, struct darshan_name *name);

struct darshan_component {
    int64_t stripe_bytes, stripe_count, pattern, flags, start, end, mirror;
    char pool[17];
};

/* A Lustre layout, with its used components only. They take the targets in turn.
 * Start from { 0 }; it can be used again, and is then released. */
struct darshan_layout {
    uint64_t id;
    int64_t rank;
    WEIR_ARRAY(struct darshan_component) components;
    WEIR_ARRAY(int64_t) targets;
};

bool darshan_layouts_next(const struct darshan_log *log, struct darshan_layout *layout);
void darshan_layout_release(struct darshan_layout *layout);

struct darshan_bin {
    int64_t bytes[2];
};

/* Start from { 0 }, and free `bins.at`. */
struct darshan_heatmap {
    uint64_t id;
    int64_t rank;
    double bin_seconds;
    WEIR_ARRAY(struct darshan_bin) bins;
    double first_bin_seconds;
    int64_t first_bin_count;
};

bool darshan_heatmaps_next(const struct darshan_log *log, struct darshan_heatmap *heatmap);

/* The head of a DXT record. Its writes follow, then its reads; take all before the next. */
struct darshan_trace {
    uint64_t id;
    int64_t rank, counts[2];
    char host[65];
    bool has_offsets, has_threads;
};

struct darshan_segment {
    int64_t offset, size;
    double start, end;
    uint64_t thread;
};

bool darshan_traces_next(const struct darshan_log *log, enum darshan_module_id id,
                         struct darshan_trace *trace);
bool darshan_segments_next(const struct darshan_log *log, const struct darshan_trace *trace,
                           struct darshan_segment *segment);

#endif
