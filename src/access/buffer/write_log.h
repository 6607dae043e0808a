/* Writes that are held: their bytes in the order they came, and their exact extents as strided
 * runs. Not thread-safe. */
#ifndef WEIR_ACCESS_BUFFER_WRITE_LOG_H
#define WEIR_ACCESS_BUFFER_WRITE_LOG_H

#include "access/transfer.h"

/* No log is larger. */
#define WRITE_LOG_BYTES (28 * MIB)

/* Start from { 0 }, and set `data`. */
struct write_log {
    char *data;
    int64_t size, extents;
    int64_t low, high;
    bool unordered; /* an extent starts below the end of an earlier one */

    struct run *runs;
    int64_t run_count, run_capacity;
    int64_t index_bytes; /* what the runs and their layout take at most, while it is ordered */

    struct weir_layout *in_file, *in_data; /* made on demand */
};

/* The memory that the log, and writing it out, would take with one more write. */
int64_t write_log_bytes_with(const struct write_log *log, const struct selection *in_file,
                             const struct pattern *pattern);

/* False, with nothing changed, if memory is short. */
bool write_log_add(struct write_log *log, const struct transfer *transfer,
                   const struct pattern *pattern);

/* All of a log that is not empty, as one ordered transfer in which the last write of each byte
 * counts. It is good until the log changes. False if memory is short. */
bool write_log_transfer(struct write_log *log, struct transfer *transfer);

/* After a signal has cut `write_log_add` short for good: leaves the writes before that one. */
void write_log_repair(struct write_log *log);

/* Leaves only `data`. */
void write_log_clear(struct write_log *log);

#endif
