/* The figures of `darshan-parser --perf` and `--file`, for one module. */
#ifndef WEIR_DARSHAN_TALLY_H
#define WEIR_DARSHAN_TALLY_H

#include "common/hash.h"
#include "common/memory.h"
#include "darshan/schema.h"

struct tally_rank {
    int64_t rank;
    double seconds, meta_seconds, transfer_seconds;
};

struct tally_file {
    int64_t bytes[2], top_offset, users;
    int64_t size_at_open, calls[2]; /* before 3.0 */
};

/* Start from { 0 }. */
struct darshan_tally {
    int64_t bytes;
    double shared_seconds;
    struct weir_index rank_index, file_index;
    WEIR_ARRAY(struct tally_rank) ranks;
    WEIR_ARRAY(struct tally_file) files;
};

enum tally_class {
    TALLY_TOTAL,
    TALLY_READ_ONLY,
    TALLY_WRITE_ONLY,
    TALLY_READ_WRITE,
    TALLY_UNIQUE,
    TALLY_SHARED,
    TALLY_CLASSES
};

struct tally_line {
    int64_t files, bytes, top_offset;
};

void darshan_tally_add(struct darshan_tally *tally, enum darshan_module_id id,
                       const struct darshan_record *record);
void darshan_tally_release(struct darshan_tally *tally);

struct tally_rank darshan_tally_slowest(const struct darshan_tally *tally);
void darshan_tally_classify(const struct darshan_tally *tally,
                            struct tally_line lines[TALLY_CLASSES]);

/* For the tallies of older logs. */
struct tally_rank *tally_rank_of(struct darshan_tally *tally, int64_t rank);
struct tally_file *tally_file_of(struct darshan_tally *tally, uint64_t id);
void tally_line_add(struct tally_line *line, int64_t bytes, int64_t top_offset);

#endif
