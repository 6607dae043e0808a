/* The command line of weir logs. */
#ifndef WEIR_CMD_LOGS_REQUEST_H
#define WEIR_CMD_LOGS_REQUEST_H

#include "cmd/grammar.h"
#include "logs/analysis/analysis.h"
#include "logs/demo/demo.h"

enum logs_action {
    LOGS_ANALYZE,
    LOGS_COLLECT,
    LOGS_CLUSTER,
    LOGS_REPORT,
    LOGS_EXPLAIN,
    LOGS_ADVISE,
    LOGS_COMPARE,
    LOGS_QUERY,
    LOGS_DUMP,
    LOGS_DEMO
};

struct logs_request {
    enum logs_action action;
    char **words;
    int word_count;

    const char *output, *page, *zone; /* -o is the page of report and explain */
    int64_t jobs, jobid;              /* 0 and -1 if not given */
    bool csv, json;
    unsigned parts;                    /* enum dump_part */
    struct analysis_settings analysis; /* which points to the next two */
    char user[WEIR_OPTION_TEXT_BYTES], app[WEIR_OPTION_TEXT_BYTES];
    struct demo_settings demo;
    int form; /* enum advice_form */
    bool with_memory;
    int64_t change; /* seconds since 1970; -1 if not given */
};

/* As grammar_parse. Also makes --timezone the process's zone. */
int logs_request_parse(int argc, char **argv, struct logs_request *request);

#endif
