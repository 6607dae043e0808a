#include "tune/simulated/server.h"

#include "common/units.h"

static double service_ns(struct server *server, const struct server_request *r)
{
    const struct server_model *m = &server->model;
    bool follows = r->object && r->object == server->last.object && r->offset == server->last.end;

    server->last = *r;
    return 1e3 *
           (m->rpc_us + m->piece_us * (double)r->pieces + (double)r->bytes / m->mb_per_s +
            (follows ? 0 : m->seek_us)) *
           (1 + m->jitter * (2 * random_uniform(&server->random) - 1));
}

/* The others' RPCs go first, so that no setting can win by starving them. */
static void admit_foreign(struct server *server, int64_t now_ns)
{
    while (server->model.load > 0 &&
           server->next_foreign_ns <= max64(now_ns, server->busy_until_ns)) {
        double service = service_ns(server, &(struct server_request){ .bytes = MIB, .pieces = 1 });

        server->busy_until_ns =
            max64(server->busy_until_ns, server->next_foreign_ns) + (int64_t)service;
        server->next_foreign_ns +=
            (int64_t)random_exponential(&server->random, service / server->model.load);
    }
}

int64_t server_accept(struct server *server, int64_t now_ns, const struct server_request *request)
{
    admit_foreign(server, now_ns);
    server->busy_until_ns =
        max64(server->busy_until_ns, now_ns) + (int64_t)service_ns(server, request);
    return server->busy_until_ns - now_ns + (int64_t)(1e3 * server->model.latency_us);
}
