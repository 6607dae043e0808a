/* The command line of `weir run`. */
#ifndef WEIR_CMD_RUN_REQUEST_H
#define WEIR_CMD_RUN_REQUEST_H

#include <stdbool.h>

#include <weir/error.h>

#include "common/abi.h"

enum run_action {
    RUN_PROGRAM,
    RUN_PRINT_LIBRARY,
    RUN_PRINT_SETTINGS,
    RUN_PRINT_HELP,
    RUN_PRINT_VERSION,
};

struct run_request {
    enum run_action action;
    bool stats;
    bool json;
    bool required;
    enum abi mpi;                      /* ABI_NONE unless given */
    const char *mem_pattern, *profile; /* or NULL */
    char **command; /* of RUN_PROGRAM: the program and its arguments, then NULL */
};

/* Any failure is wrong usage. */
int run_request_parse(int argc, char **argv, struct run_request *request, struct weir_error *err);

void run_request_print_help(void);

#endif
