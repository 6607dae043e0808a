#include "pool/sim/ageing.h"

#include <errno.h>

#include "common/fail.h"

enum {
    FILL_BLOCKS = 256,
    /* A segment holds 64 of these, which scatters its garbage nearly as single blocks would. */
    OVERWRITE_BLOCKS = 16
};

#define POLL_NS (50 * MILLISECOND_NS)
#define REST_NS SECOND_NS
#define PATIENCE_NS (86400 * SECOND_NS)

static void start_writing(struct client *client, int blocks, bool in_order, int64_t quota)
{
    struct workload writes = { .closed_loop = true,
                               .least_blocks = blocks,
                               .most_blocks = blocks,
                               .phases = {
                                   { .seconds = 1, .load = 100, .sequential_share = in_order } } };

    client_start(
        client,
        &(struct tenant){ .workload = writes, .parts = volume_settings(client->volume)->parts },
        quota);
}

static int await_clients(struct client *clients, int count, int64_t channel_segments,
                         struct weir_error *err)
{
    for (bool busy = true; busy;) {
        events_pass(clients->events, POLL_NS);
        busy = false;
        for (struct client *c = clients; c < clients + count; c++) {
            struct volume_status status;

            volume_status(c->volume, &status);
            if (status.total.erases * CHANNEL_PARTS >= channel_segments * status.parts)
                c->quota = 0;
            busy |= c->quota > 0 || c->in_flight > 0;
            if (c->error)
                return weir_fail_errno(err, c->error, status.settings.name, "age its volume");
        }
        if (clients->events->now_ns > PATIENCE_NS)
            return weir_fail(err, -ETIMEDOUT, "the volumes are not aged after a simulated day");
    }
    return 0;
}

int ageing_run(struct client *clients, int count, int64_t channel_segments, struct weir_error *err)
{
    int rc;

    for (struct client *c = clients; c < clients + count; c++)
        start_writing(c, FILL_BLOCKS, true, divide_up(c->setup.blocks, FILL_BLOCKS));
    if ((rc = await_clients(clients, count, channel_segments, err)) < 0)
        return rc;
    for (struct client *c = clients; c < clients + count; c++)
        start_writing(c, OVERWRITE_BLOCKS, false, INT64_MAX);
    if ((rc = await_clients(clients, count, channel_segments, err)) < 0)
        return rc;
    events_pass(clients->events, REST_NS);
    return 0;
}
