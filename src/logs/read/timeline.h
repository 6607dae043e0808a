/* A job's I/O by rank, time, offset and OST, in grids whose size does not depend on the logs'. */
#ifndef WEIR_LOGS_READ_TIMELINE_H
#define WEIR_LOGS_READ_TIMELINE_H

#include "logs/read/digest.h"

enum {
    TIMELINE_BINS = 200,
    TIMELINE_ROWS = 128,
    TIMELINE_FILES = 3
};

/* From the finest. Without the first two, a record's bytes are spread from its first call to its
 * last. */
enum timeline_source {
    TIMELINE_TRACE,
    TIMELINE_HEAT_MAP,
    TIMELINE_CUT_TRACE,
    TIMELINE_RECORDS,
    TIMELINE_SOURCES
};

/* Bytes, by direction. */
typedef double timeline_grid[2][TIMELINE_ROWS][TIMELINE_BINS];

/* Fill in the first three, and leave the rest zero. The ranks of each log follow those before. */
struct timeline {
    int64_t start, ranks;
    double seconds;
    int64_t ranks_seen, logs[TIMELINE_SOURCES];
    timeline_grid by_rank;
    struct heaviest_rank {
        int32_t rank;
        float bytes;
    } ending[TIMELINE_ROWS]
            [TIMELINE_BINS]; /* of those whose calls end in a cell, or just after it */
    int64_t offset_cells;    /* that segments have been spread over */
    struct traced_file {
        uint64_t id;
        char *name;
        int64_t size, segments;
        timeline_grid by_offset;
    } files[TIMELINE_FILES];
    int file_count;
    struct weir_index target_index;
    WEIR_ARRAY(struct target_load {
        int64_t target;
        double bytes;
    })
    targets;
    const char *damage;
};

static inline int timeline_rows(const struct timeline *timeline)
{
    return (int)max64(1, min64(timeline->ranks, TIMELINE_ROWS));
}

/* If the log is mapped, its pages are given back as they are read. */
void timeline_add_log(struct timeline *timeline, const struct darshan_log *log,
                      const struct digest *digest, bool is_mapped);
void timeline_destroy(struct timeline *timeline);

#endif
