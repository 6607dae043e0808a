/* The command line of weir tune. */
#ifndef WEIR_CMD_TUNE_REQUEST_H
#define WEIR_CMD_TUNE_REQUEST_H

#include <limits.h>

#include "cmd/grammar.h"
#include "tune/daemon/daemon.h"
#include "tune/learn/collect.h"

enum tune_form {
    TUNE_STATUS,
    TUNE_RUN,
    TUNE_RESTORE,
    TUNE_COLLECT,
    TUNE_TRAIN,
    TUNE_EVAL,
    TUNE_SIM
};

struct tune_request {
    struct command_line line;
    struct daemon_config daemon;
    struct fio_plan plan;
    struct sampler_floor floor;
    struct weir_option_list bounds, scenarios;
    const char *output, *floor_text;
    int64_t page_bytes, duration_ns, jobs;
    bool json, watch, live, simulated;
    char default_model[PATH_MAX], default_samples[2][PATH_MAX];
};

/* As grammar_parse. */
int tune_request_parse(int argc, char **argv, struct tune_request *request);

/* Those that the command line names, or else the default model's. */
int tune_request_load_samples(const struct tune_request *request, sample_list *samples,
                              struct weir_error *err);

#endif
