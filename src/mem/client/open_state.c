#include "mem/client/open_state.h"

#include <errno.h>

#include "mem/base/backoff.h"

int open_state_run(struct cluster *cluster, uint64_t key,
                   int (*step)(struct open_state *opens, void *context, struct weir_error *err),
                   void *context, struct weir_error *err)
{
    for (int64_t since_ns = 0;; backoff_pause(&since_ns)) {
        struct open_state opens;
        int rc = open_state_take(cluster, key, &opens, err);

        if (rc < 0)
            return rc;
        rc = step(&opens, context, err);
        open_state_give(cluster, key, &opens);
        if (rc != -EAGAIN)
            return rc;
    }
}

int open_state_settle(struct cluster *cluster, uint64_t key, struct open_state *opens,
                      struct weir_error *err)
{
    struct request request = { OP_LEAVE, .file = key, .session = opens->session };

    request.number = opens->writers    ? ROLE_WRITING
                     : opens->flushing ? ROLE_FLUSHING
                     : opens->readers  ? ROLE_READING
                                       : ROLE_NONE;
    if (request.number == ROLE_NONE)
        *opens = (struct open_state){ 0 };
    return cluster_ask_all(cluster, request, NULL, NULL, err);
}
