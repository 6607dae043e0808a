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
    TUNE_PAUSE,
    TUNE_RESUME,
    TUNE_JOB_START,
    TUNE_JOB_END,
    TUNE_REPORT,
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
    const char *output, *floor_text, *config_path, *job;
    int64_t page_bytes, duration_ns, jobs, random_scenarios;
    bool json, watch, live, simulated;
    char default_model[PATH_MAX], default_samples[2][PATH_MAX];
};

enum {
    IN_FILE = 1 /* the scope of an option that the configuration file may set */
};

extern const struct grammar_option tune_options[];

/* Whether the command line has the option. */
bool tune_request_has(const struct tune_request *request, const char *name);

/* Puts --bound on top of the settings, and checks them against each other. */
int tune_request_settle(struct tune_request *request, struct weir_error *err);

/* As grammar_parse. */
int tune_request_parse(int argc, char **argv, struct tune_request *request);

/* Those that the command line names, or else the default model's. */
int tune_request_load_samples(const struct tune_request *request, sample_list *samples,
                              struct weir_error *err);

#endif
