/* The command line of weir logs. */
#ifndef WEIR_CMD_LOGS_REQUEST_H
#define WEIR_CMD_LOGS_REQUEST_H

#include "logs/analysis/analysis.h"
#include "logs/demo/demo.h"

enum logs_action {
    LOGS_ANALYZE,
    LOGS_COLLECT,
    LOGS_CLUSTER,
    LOGS_REPORT,
    LOGS_DUMP,
    LOGS_QUERY,
    LOGS_EXPLAIN,
    LOGS_DEMO,
    LOGS_ACTIONS
};

struct logs_request {
    enum logs_action action;
    bool help, version;
    char **words;
    int word_count;

    const char *output, *zone;
    int64_t jobs, jobid; /* 0 and -1 if not given */
    bool csv, json;
    unsigned parts; /* enum dump_part */
    struct analysis_settings analysis;
    struct demo_settings demo;
};

/* Also makes --timezone the process's zone. Free `words` whatever the result. */
int logs_request_parse(int argc, char **argv, struct logs_request *request, struct weir_error *err);
void logs_request_print_help(void);

#endif
