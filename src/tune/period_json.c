#include "tune/period_json.h"

#include <math.h>

#include "common/units.h"

/* Far above any period's, and low enough to be summed. */
#define LARGEST_COUNT (INT64_C(1) << 56)

static const char *amount_name(enum work_kind kind)
{
    return kind == WORK_METADATA ? "calls" : "bytes";
}

json_t *period_json(const struct period *period)
{
    json_t *kinds = json_object();

    for (int kind = 0; kind < WORK_KINDS; kind++) {
        const struct work *w = &period->work[kind];

        if (w->seconds > 0)
            json_object_set_new(kinds, work_kind_names[kind],
                                json_pack("{sf sI sI sI}", "seconds", w->seconds, amount_name(kind),
                                          (json_int_t)w->amount, "rpcs", (json_int_t)w->rpcs,
                                          "rpc_us", (json_int_t)w->rpc_us));
    }
    return json_pack("{sI sI sb so}", "period", (json_int_t)period->number, "period_ms",
                     (json_int_t)(period->length_ns / MILLISECOND_NS), "tuned", period->tuned,
                     "work", kinds);
}

static bool is_count(json_int_t count)
{
    return count >= 0 && count < LARGEST_COUNT;
}

bool period_from_json(json_t *entry, struct period *period)
{
    json_int_t number, length_ms, amount, rpcs, rpc_us;
    json_t *kinds;
    double seconds;
    int tuned;

    if (json_unpack(entry, "{sI sI sb so}", "period", &number, "period_ms", &length_ms, "tuned",
                    &tuned, "work", &kinds) < 0 ||
        !is_count(number) || length_ms <= 0 || length_ms > INT32_MAX)
        return false;
    *period = (struct period){ number, length_ms * MILLISECOND_NS, .tuned = tuned };
    for (int kind = 0; kind < WORK_KINDS; kind++) {
        json_t *work = json_object_get(kinds, work_kind_names[kind]);

        if (!work)
            continue;
        if (json_unpack(work, "{sF sI sI sI}", "seconds", &seconds, amount_name(kind), &amount,
                        "rpcs", &rpcs, "rpc_us", &rpc_us) < 0 ||
            !(seconds >= 1e-6 && seconds < 1e9) || !is_count(amount) || !is_count(rpcs) ||
            !is_count(rpc_us))
            return false;
        period->work[kind] = (struct work){ seconds, amount, rpcs, rpc_us };
    }
    return true;
}
