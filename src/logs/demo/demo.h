/* A synthetic centre, as real binary logs, with troubles planted at known places. */
#ifndef WEIR_LOGS_DEMO_DEMO_H
#define WEIR_LOGS_DEMO_DEMO_H

#include <stdint.h>

#include <weir/error.h>

#define DEMO_LOGS "synthetic-logs"

struct demo_settings {
    int64_t runs, days, seed;
    int64_t distinct; /* further runs, of one application, that all differ in their I/O */
};

/* Writes a tar file for each day into FOLDER/DEMO_LOGS, and FOLDER/planted.csv. */
int demo_generate(const char *folder, const struct demo_settings *settings, struct weir_error *err);

#endif
