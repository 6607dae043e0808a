/* Logs before Darshan 3.0: a job, then records of one kind, DARSHAN_LEGACY, for all interfaces. */
#ifndef WEIR_DARSHAN_LEGACY_H
#define WEIR_DARSHAN_LEGACY_H

#include "darshan/log.h"
#include "darshan/tally.h"

struct darshan_legacy {
    struct darshan_job job;
    struct darshan_bytes rest;
    int version; /* times 100 */
    int record_bytes;
    bool big_endian;
    const char *damage; /* NULL if there is none */

    struct darshan_record record;
    char name_end[16];
    const struct darshan_mount *mount; /* NULL if unknown */
};

/* For DARSHAN_FORM_LEGACY. The sentence of an error does not name the file. */
int darshan_legacy_open(struct darshan_legacy *log, struct darshan_bytes bytes,
                        struct weir_error *err);
bool darshan_legacy_next(struct darshan_legacy *log);

/* As a record of DARSHAN_POSIX, with the stream calls counted in, or of DARSHAN_MPIIO. */
void darshan_legacy_convert(const struct darshan_record *from, enum darshan_module_id id,
                            struct darshan_record *to);

/* What the last darshan-parser for these logs sums up, quirks included. Start from { 0 }. */
struct legacy_tally {
    struct darshan_tally common;
    union darshan_value totals[DARSHAN_MOST_FIELDS];
    double shared_io_seconds, shared_meta_seconds; /* summed over the ranks */
    double open_to_close_seconds, open_to_last_io_seconds;
};

void legacy_tally_add(struct legacy_tally *tally, const struct darshan_record *record);
void legacy_tally_classify(const struct legacy_tally *tally,
                           struct tally_line lines[TALLY_CLASSES]);

#endif
