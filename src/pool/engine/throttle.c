/* A tenant's way in: its limits on bytes and on operations. A request is paid for after it starts.
 * The wait for a limit is no one else's doing, so it is no part of the latency. */
#include "pool/engine/mirror.h"

#define BURST_NS (50 * MILLISECOND_NS)

static int64_t bytes_limit(const struct volume *volume)
{
    int64_t ceiling = volume->settings.ceiling_bytes_per_s,
            limit = volume->action.limit_bytes_per_s;

    return ceiling && limit > 0 ? min64(ceiling, limit) : max64(ceiling, limit);
}

static int64_t ops_limit(const struct volume *volume, int way)
{
    return way ? volume->settings.write_ops_per_s : volume->settings.read_ops_per_s;
}

/* When the first in that queue may start. */
static int64_t start_ns(const struct volume *volume, int way)
{
    const struct throttle *t = &volume->throttle;
    bool moves_bytes = bytes_limit(volume) && t->waiting[way].first->kind != REQUEST_TRIM;

    return max64(moves_bytes ? t->bytes_free_ns : 0,
                 ops_limit(volume, way) ? t->ops_free_ns[way] : 0) -
           BURST_NS;
}

static void pay(int64_t *free_ns, int64_t now_ns, int64_t amount, int64_t per_s)
{
    *free_ns =
        per_s ? max64(*free_ns, now_ns) + (int64_t)((double)amount / (double)per_s * SECOND_NS) : 0;
}

static void release(struct volume *volume);

static void expired(void *subject)
{
    struct volume *volume = subject;

    volume->events--;
    if (volume->throttle.due_ns <= engine_now_ns(volume->engine))
        volume->throttle.due_ns = 0;
    release(volume);
}

/* The queue whose first is oldest among those that may start; or else -1, and it sets a timer. */
static int next_way(struct volume *volume)
{
    struct throttle *t = &volume->throttle;
    int64_t now_ns = engine_now_ns(volume->engine), due_ns = INT64_MAX;
    int best = -1;

    for (int way = 0; way < 2; way++) {
        if (!t->waiting[way].first)
            continue;
        if (start_ns(volume, way) > now_ns)
            due_ns = min64(due_ns, min64(start_ns(volume, way), now_ns + TICK_NS));
        else if (best < 0 || t->waiting[way].first->serial < t->waiting[best].first->serial)
            best = way;
    }
    if (best < 0 && due_ns < (t->due_ns ? t->due_ns : INT64_MAX)) {
        t->due_ns = due_ns;
        volume->events++;
        events_after(volume->engine->events, due_ns - now_ns, expired, volume);
    }
    return best;
}

static void release(struct volume *volume)
{
    struct throttle *t = &volume->throttle;
    int64_t now_ns = engine_now_ns(volume->engine);

    if (t->is_releasing)
        return;
    t->is_releasing = true;
    for (int way; (way = next_way(volume)) >= 0;) {
        struct request *request = queue_pop(&t->waiting[way]);

        if (request->kind != REQUEST_TRIM)
            pay(&t->bytes_free_ns, now_ns,
                min64(max64(request->blocks, 0), UINT32_MAX) * BLOCK_BYTES, bytes_limit(volume));
        pay(&t->ops_free_ns[way], now_ns, !request->continues, ops_limit(volume, way));
        mirror_submit(volume, request);
    }
    t->is_releasing = false;
}

void engine_submit(struct volume *volume, struct request *request)
{
    struct throttle *t = &volume->throttle;
    int way = request->kind != REQUEST_READ;
    bool is_limited = ops_limit(volume, way) || (request->kind != REQUEST_TRIM &&
                                                 (bytes_limit(volume) || t->waiting[way].first));

    if (request->kind == REQUEST_FLUSH || request->mends || !is_limited) {
        mirror_submit(volume, request);
        return;
    }
    request->serial = t->serial++;
    queue_push(&t->waiting[way], request);
    release(volume);
}
