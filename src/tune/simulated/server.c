#include "tune/simulated/server.h"

#include "common/units.h"

/* Our own guess, since nothing measured shows it: beyond this queue, each doubling adds this share
 * to a service time. */
#define SWAMPING_QUEUE 64.0
#define SWAMPING_SHARE 0.25

static double service_ns(struct server *server, int64_t bytes, int64_t pieces)
{
    const struct server_model *m = &server->model;

    return 1e3 * (m->rpc_us + m->piece_us * (double)pieces + (double)bytes / m->mb_per_s) *
           (1 + m->jitter * (2 * random_uniform(&server->random) - 1));
}

/* The others' RPCs go first, so that no setting can win by starving them. */
static void admit_foreign(struct server *server, int64_t now_ns)
{
    while (server->model.load > 0 &&
           server->next_foreign_ns <= max64(now_ns, server->busy_until_ns)) {
        double service = service_ns(server, MIB, 1);

        server->busy_until_ns =
            max64(server->busy_until_ns, server->next_foreign_ns) + (int64_t)service;
        server->next_foreign_ns +=
            (int64_t)random_exponential(&server->random, service / server->model.load);
    }
}

static double slowdown(struct server *server, int64_t now_ns)
{
    int64_t *finishes = server->finishes.at;

    while (server->served < server->finishes.count && finishes[server->served] <= now_ns)
        server->served++;
    int64_t queued = server->finishes.count - server->served;

    if (server->served > queued) {
        memmove(finishes, finishes + server->served, queued * sizeof(*finishes));
        server->finishes.count = queued;
        server->served = 0;
    }
    return server->model.swamps && (double)queued > SWAMPING_QUEUE
               ? 1 + SWAMPING_SHARE * log2((double)queued / SWAMPING_QUEUE)
               : 1;
}

int64_t server_accept(struct server *server, int64_t now_ns, int64_t bytes, int64_t pieces)
{
    admit_foreign(server, now_ns);
    server->busy_until_ns = max64(server->busy_until_ns, now_ns) +
                            (int64_t)(service_ns(server, bytes, pieces) * slowdown(server, now_ns));
    *weir_push(&server->finishes) = server->busy_until_ns;
    return server->busy_until_ns - now_ns + (int64_t)(1e3 * server->model.latency_us);
}
