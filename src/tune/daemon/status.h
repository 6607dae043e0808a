/* Each device's settings and traffic. It only reads, and shows what is missing as such. */
#ifndef WEIR_TUNE_DAEMON_STATUS_H
#define WEIR_TUNE_DAEMON_STATUS_H

#include "document/document.h"
#include "tune/client/reading.h"
#include "tune/daemon/jobs.h"

struct status_row {
    struct device device;
    struct reading reading;
    bool garbled;
};

struct snapshot {
    int64_t time_ns;
    WEIR_ARRAY(struct status_row) rows;
};

/* Warns of a garbled device, unless it was so in `earlier`. Free `rows.at`. */
struct snapshot status_take(const struct node *node, const struct snapshot *earlier);

/* Rates are since `earlier`, which may be empty. */
void status_print(const struct node *node, const char *root, const struct snapshot *earlier,
                  const struct snapshot *now, bool json);

/* A new object. */
json_t *status_describe_jobs(const struct jobs *jobs);
void status_print_pause(const struct jobs *jobs);

#endif
