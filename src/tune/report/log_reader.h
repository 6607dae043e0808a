/* The periods in a daemon's log. */
#ifndef WEIR_TUNE_REPORT_LOG_READER_H
#define WEIR_TUNE_REPORT_LOG_READER_H

#include <weir/error.h>

#include "tune/report/experiment.h"

/* Takes a plain or gzipped file, or "-". What a journal or pdsh has put before an entry is ignored,
 * as are other entries. Adds the periods that do not parse to `damaged`. */
int log_reader_add(struct experiment *experiment, const char *path, int64_t *damaged,
                   struct weir_error *err);

#endif
