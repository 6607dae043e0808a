/* The command line of weir pool. */
#ifndef WEIR_CMD_POOL_REQUEST_H
#define WEIR_CMD_POOL_REQUEST_H

#include "cmd/grammar.h"
#include "pool/live/live.h"
#include "pool/serve/launch.h"
#include "pool/serve/order.h"

enum pool_form {
    FORM_CREATE,
    FORM_ADD,
    FORM_LS,
    FORM_SET,
    FORM_RM,
    FORM_TOKEN,
    FORM_SNAPSHOT,
    FORM_ROLLBACK,
    FORM_CLONE,
    FORM_SERVE,
    FORM_STATUS,
    FORM_TOP,
    FORM_CHECK,
    FORM_ADD_CHANNEL,
    FORM_DRAIN,
    FORM_RM_CHANNEL,
    FORM_REPLACE
};

struct pool_request {
    enum pool_form form;
    const char *pool;
    struct live_recipe recipe; /* its paths are within argv */
    struct order order;
    struct launch launch;
    int64_t interval_ns, frames;
    bool json, waits;
};

/* As grammar_parse. */
int pool_request_parse(int argc, char **argv, struct pool_request *request);

#endif
