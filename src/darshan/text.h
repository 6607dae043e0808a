/* The text of `darshan-parser --total`, from any release. Lines are found by their keys. */
#ifndef WEIR_DARSHAN_TEXT_H
#define WEIR_DARSHAN_TEXT_H

#include "darshan/log.h"

struct text_module {
    bool listed;  /* among the log's regions */
    bool partial; /* the parser warned of it, or stopped at it */
    int fields_seen;
    bool timed;                   /* its totals reach as far as the timers */
    struct darshan_record totals; /* a field that the text lacks is 0 */
    double slowest_seconds;       /* from --perf; -1 without it */
};

struct darshan_text {
    struct darshan_job job;
    struct text_module modules[DARSHAN_MODULES + 1];
    bool has_records; /* lines of --base */
};

/* For DARSHAN_FORM_TEXT. The sentence of an error does not name the file. */
int darshan_text_read(struct darshan_text *text, struct darshan_bytes bytes,
                      struct weir_error *err);

#endif
