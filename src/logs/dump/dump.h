/* A log as the data lines of darshan-parser and darshan-dxt-parser, on standard output. */
#ifndef WEIR_LOGS_DUMP_DUMP_H
#define WEIR_LOGS_DUMP_DUMP_H

#include <weir/error.h>

enum dump_part {
    DUMP_BASE = 1,
    DUMP_TOTAL = 2,
    DUMP_PERF = 4,
    DUMP_FILE = 8,
    DUMP_DXT = 16
};

/* Prints what is sound even if it then fails. */
int dump_log(const char *path, unsigned parts, struct weir_error *err);

#endif
