#include "mem/job/turn.h"

#include <errno.h>

#include "mem/base/patience.h"

int turn_run(struct cluster *cluster, uint64_t key,
             int (*step)(struct turn *turn, void *context, struct weir_error *err), void *context,
             struct weir_error *err)
{
    for (int64_t since_ns = 0;; patience_pause(&since_ns)) {
        struct turn turn;
        int rc = turn_take(cluster, key, &turn, err);

        if (rc < 0)
            return rc;
        rc = step(&turn, context, err);
        turn_give(cluster, key, &turn);
        if (rc != -EAGAIN)
            return rc;
    }
}

int turn_settle(struct cluster *cluster, uint64_t key, struct turn *turn, struct weir_error *err)
{
    struct request request = { VERB_LEAVE, .file = key, .session = turn->session };

    request.number = turn->writers    ? ROLE_WRITING
                     : turn->flushing ? ROLE_FLUSHING
                     : turn->readers  ? ROLE_READING
                                      : ROLE_NONE;
    if (request.number == ROLE_NONE)
        *turn = (struct turn){ 0 };
    return cluster_ask_all(cluster, request, NULL, NULL, err);
}
