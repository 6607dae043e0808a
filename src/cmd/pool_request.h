/* The command line of weir pool. */
#ifndef WEIR_CMD_POOL_REQUEST_H
#define WEIR_CMD_POOL_REQUEST_H

#include "cmd/grammar.h"

struct pool_request {
    struct command_line line;
};

/* As grammar_parse. */
int pool_request_parse(int argc, char **argv, struct pool_request *request);

#endif
