#include "pool/sim/client.h"

static void submit_due(void *subject);

static void finish(struct request *request)
{
    struct flight *flight = (struct flight *)request;
    struct client *client = request->owner;

    if (client->source.tenant.workload.flushes && request->kind == REQUEST_WRITE &&
        !request->error) {
        *request = (struct request){ REQUEST_FLUSH, .done = finish, .owner = client };
        engine_submit(client->volume, request);
        return;
    }
    histogram_add(&client->latency[request->collecting],
                  client->events->now_ns - flight->arrival_ns);
    if (request->error) {
        client->error = request->error;
        client->quota = 0;
    }
    client->in_flight--;
    client->spares[client->spare_count++] = flight;
    submit_due(client);
}

static void submit(struct client *c)
{
    /* Without a spare, every flight that was ever used is under way. */
    struct flight *flight =
        c->spare_count ? c->spares[--c->spare_count] : &c->flights[c->in_flight];

    *flight = (struct flight){ { c->next.write ? REQUEST_WRITE : REQUEST_READ, c->next.block,
                                 c->next.blocks, .done = finish, .owner = c },
                               c->next.time_ns };
    if (c->source.tenant.kind == TENANT_BANDWIDTH) {
        flight->arrival_ns = c->events->now_ns;
        source_hold(&c->source, c->events->now_ns);
    }
    c->next = source_next(&c->source);
    c->in_flight++;
    c->quota--;
    engine_submit(c->volume, &flight->request);
}

/* It is harmless at any time, so an alarm that has gone stale need not be cancelled. */
static void submit_due(void *subject)
{
    struct client *c = subject;

    if (c->submitting)
        return;
    c->submitting = true;
    while (c->quota > 0 && c->in_flight < c->source.tenant.depth) {
        if (c->next.time_ns <= c->events->now_ns) {
            submit(c);
            continue;
        }
        if (c->alarm_ns != c->next.time_ns)
            events_after(c->events, c->next.time_ns - c->events->now_ns, submit_due, c);
        c->alarm_ns = c->next.time_ns;
        break;
    }
    c->submitting = false;
}

void client_start(struct client *client, const struct tenant *tenant, int64_t quota)
{
    struct tenant settled = tenant_settled(tenant, client->setup.guaranteed_bytes_per_s);

    client->setup.seed = weir_hash_text(client->setup.seed, "start");
    source_start(&client->source, &settled, &client->setup, client->events->now_ns);
    client->next = source_next(&client->source);
    client->quota = quota;
    submit_due(client);
}

int64_t client_backlog_ns(const struct client *client)
{
    return client->source.tenant.kind == TENANT_LATENCY
               ? max64(0, client->events->now_ns - client->next.time_ns)
               : 0;
}
