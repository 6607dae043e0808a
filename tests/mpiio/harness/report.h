/* What Weir says that it did with a file. */
#ifndef WEIR_TESTS_REPORT_H
#define WEIR_TESTS_REPORT_H

#include "harness/harness.h"

#define WITH_REPORT " weir_stats=json"

struct report {
    char json[8 * KIB];
};

/* Closes a file that was opened WITH_REPORT. Every rank gets the report. */
void report_close(const struct test *test, MPI_File *file, struct report *report);

/* The bytes of all ranks that went by `method`; `op` is "read" or "write". */
int64_t report_bytes(const struct report *report, const char *op, const char *method);

/* A number about the whole file, such as "nodes"; -1 if absent. */
int64_t report_number(const struct report *report, const char *key);

#endif
