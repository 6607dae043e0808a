/* An experiment's gains, as a table, as JSON and as a page. */
#ifndef WEIR_TUNE_REPORT_REPORT_H
#define WEIR_TUNE_REPORT_REPORT_H

#include <weir/error.h>

#include "tune/report/gain.h"

struct report {
    const struct experiment *experiment;
    gain_list gains;
};

void report_print(const struct report *report, bool json);
int report_write_page(const struct report *report, const char *path, struct weir_error *err);

/* Returned by value, so that it can be an argument of printf. */
struct report_text {
    char text[400];
};

/* The file system, safe for a terminal. */
struct report_text report_name(const struct report *report, int series);
const char *report_work_name(int kind);

/* A ratio as a change: "+12%". */
struct report_text report_change(double ratio);
struct report_text report_interval(const struct gain *gain);

/* One sentence on a row. */
struct report_text report_verdict(const struct report *report, const struct gain *gain);

/* Whether it is the row for all of its file system. */
bool report_is_headline(const struct report *report, const struct gain *gain);

#define REPORT_METHOD                                                                              \
    "Throughput is of the time with I/O, against the same client, job and kind of work in the "    \
    "untuned\nperiod of each pair. All intervals hold together with 95% confidence."

#endif
