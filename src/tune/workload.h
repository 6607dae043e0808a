/* Steady streams of I/O, as fio or the simulator makes them. */
#ifndef WEIR_TUNE_WORKLOAD_H
#define WEIR_TUNE_WORKLOAD_H

#include "tune/client/reading.h"

struct workload {
    enum way way;
    bool random, direct;
    int64_t request_bytes;
    int threads;
    bool shared; /* one file, instead of one for each thread */
};

/* What `collect` runs. The count is no multiple of 5, or the same ones would always be held out. */
enum {
    BUNDLED_WORKLOADS = 26
};

extern const struct workload bundled_workloads[BUNDLED_WORKLOADS];

struct workload_name {
    char text[64];
};

/* "randread-8k-direct-32x32": threads, then files. */
struct workload_name workload_name(const struct workload *workload);

/* As fio calls it. */
const char *workload_pattern(const struct workload *workload);

#endif
